from adcdss.services.governance.training import start_training


def list_jobs(clinic):
    return ("admin",)


def cancel_job(clinic):
    return "admin", start_training(clinic.admin, 1, ["severity"])
