from tests.clinic import details


def search_patients(clinic):
    return "clinician", "test"


def find_duplicates(clinic):
    return "clinician", details()


def register_patient(clinic):
    return "clinician", details()


def update_patient(clinic):
    return "clinician", clinic.patient(), 1, details(), "A typo"
