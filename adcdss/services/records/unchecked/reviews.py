"""When a patient's next review is due."""

from datetime import date

from sqlmodel import Session, col, select

from adcdss.services.records.unchecked.visit_rows import (
    latest_opinion,
    values_of,
)
from adcdss.services.worklist.unchecked.flagging import review_source, set_reasons
from db.records import Patient, Visit


def plan_review(session: Session, patient: Patient) -> None:
    due = _review_due(session, patient)
    if due != patient.next_review:
        if patient.next_review:
            set_reasons(session, patient.id, review_source(patient), [])
        patient.next_review = patient.watched_review = due


def _review_due(session: Session, patient: Patient) -> date | None:
    """Find the review date set last, unless a visit with a result or a diagnosis has met it.

    A visit in the first half of the wait, as for a scan, does not meet it.
    """
    standing = select(Visit).where(Visit.patient_id == patient.id, ~col(Visit.voided))
    seen = None
    for visit in session.exec(standing.order_by(col(Visit.visit_date).desc())).all():
        opinion = latest_opinion(session, visit.id)
        if opinion and (due := opinion.next_review):
            return None if seen and seen - visit.visit_date >= due - seen else due
        if not seen and ((opinion and opinion.diagnosis) or values_of(session, visit)):
            seen = visit.visit_date
    return None
