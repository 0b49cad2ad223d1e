def start_monitoring(clinic):
    return ("admin",)


def read_monitoring(clinic):
    return ("admin",)
