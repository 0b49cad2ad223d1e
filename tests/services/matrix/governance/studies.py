from adcdss.domain.modelling.card import CHOSEN_MEASURES, Table
from adcdss.domain.plain import to_plain
from adcdss.services.governance import studies
from db.learning import Job


def finished_study(clinic):
    """Its result is put in place, as a real study is slow."""
    job_id = studies.start_study(clinic.admin, 1, "severity")
    chosen = Table("Chosen measures", ["Key"], [["mmse"], ["faq"]], key=CHOSEN_MEASURES)
    with clinic.store.write_transaction() as session:
        job = session.get_one(Job, job_id)
        job.status, job.result = "done", {"tables": [to_plain(chosen)]}
    return job_id


def read_study(clinic):
    return "admin", finished_study(clinic)


def read_adopted(clinic):
    return ("admin",)


def adopt_measures(clinic):
    return "admin", finished_study(clinic)


def drop_measures(clinic):
    studies.adopt_measures(clinic.admin, finished_study(clinic))
    return "admin", "severity"


def start_study(clinic):
    return "admin", 1, "severity"
