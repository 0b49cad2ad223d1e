from adcdss.domain.clinic.flags import Thresholds
from adcdss.domain.clinic.settings import Clinic


def read_settings(clinic):
    return ("admin",)


def change_clinic(clinic):
    return "admin", Clinic("Test clinic")


def change_thresholds(clinic):
    return "admin", Thresholds(risk_3y=0.5)


def preview_thresholds(clinic):
    return "admin", Thresholds(risk_3y=0.5)
