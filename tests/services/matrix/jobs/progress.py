from adcdss.services.jobs import progress as jobs


def start_training(clinic):
    return "admin", 1, ["severity"]


def start_study(clinic):
    return "admin", 1, "severity"


def list_jobs(clinic):
    return ("admin",)


def cancel_job(clinic):
    return "admin", jobs.start_training(clinic.admin, 1, ["severity"])
