def list_users(clinic):
    return ("admin",)


def create_user(clinic):
    return "admin", "new", "Test user", ["clinician"]


def change_user(clinic):
    return "admin", 2, ["clinician"], False


def reset_access(clinic):
    return "admin", 2
