def count_confirmed(clinic):
    return ("admin",)
