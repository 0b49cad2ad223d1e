"""Assessing imported patients in a worker, a few at a time, so that the clinic can go on writing."""

import time
from collections.abc import Callable
from datetime import date

from sqlmodel import Session

from adcdss.models.method import Progress
from adcdss.services.assessment.unchecked.assessing import reassess
from adcdss.services.assessment.warm_up import warm_models
from adcdss.services.core import audit_chain
from adcdss.services.core.store import Store
from adcdss.services.records.unchecked.reviews import plan_review
from db.learning import Job
from db.records import Patient

KIND = "assess"
#: A turn ends with the patient during whom this time runs out.
TURN_SECONDS = 0.15
#: A writer in another process looks for SQLite's lock every tenth of a second.
PAUSE_SECONDS = 0.11


def run_assessing_job(store: Store, job: Job, progress: Progress) -> Callable[[Session, Job], str]:
    """Assess the job's patients in short turns, each of which commits.

    If the job is stopped, importing the file again queues the patients who are left.
    """
    patients = job.request["patients"]
    done = 0
    warm_models(store)
    while done < len(patients):
        if done:
            time.sleep(PAUSE_SECONDS)
        progress(done / len(patients), f"Assessed {done:,} of {len(patients):,} patients")
        with store.write_transaction() as session:
            first = done
            until = time.monotonic() + TURN_SECONDS
            while done == first or (done < len(patients) and time.monotonic() < until):
                patient = session.get_one(Patient, patients[done])
                reassess(store, session, patient, date.min)
                plan_review(session, patient)
                done += 1
            audit_chain.append(session, audit_chain.SYSTEM, "assessment.make", patients=patients[first:done])
    return lambda session, job: f"Patients assessed: {len(patients):,}."
