"""The coordinator's worklist, a clinician's way onto it, and the cases that a clinician owns."""

import math
import statistics
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import Any

from sqlalchemy import exists, func
from sqlmodel import Session, col, select

from adcdss.domain.clinic.cases import ACTIONS, NOTES, CaseFilter, CaseStep, CaseView, HistoryLine, Worklist
from adcdss.domain.clinic.flags import DAYS_TO_ACT, URGENT, Reason
from adcdss.domain.clinic.permissions import PERMISSIONS
from adcdss.domain.errors import Conflict, InvalidInput, refuse
from adcdss.domain.text import PARAGRAPHS, day, text_problems
from adcdss.services.access.unchecked.accounts import user_names
from adcdss.services.core.operation import Context, Operation, read_operation, write_operation
from adcdss.services.records.unchecked.patient_access import open_case, open_patient
from adcdss.services.worklist.unchecked.case_views import case_views
from adcdss.services.worklist.unchecked.flagging import log_event, set_reasons
from db.access import User
from db.base import now
from db.cases import Case, CaseEvent, CaseReason
from db.records import Patient

PAGE = 15
#: The time to close is the median over this many of the latest closed cases.
RECENTLY_CLOSED = 100
_OPEN = col(Case.closed_at).is_(None)


def list_cases(ctx: Context, wanted: CaseFilter, page: int = 1) -> Worklist:
    """Return one page of the worklist: open cases most urgent first, or closed ones latest first."""
    with read_operation(ctx, "case.read") as op:
        session = op.session
        everything = _count(session, _OPEN)
        matching = everything if wanted == CaseFilter() else _count(session, *_conditions(wanted))
        cases, pages = _page_of(op, wanted, matching, page)
        overdue = _count(session, *_conditions(CaseFilter(overdue=True)))
        return Worklist(cases, pages, matching, everything, overdue, _days_to_close(session), _staff(session))


def list_own_cases(ctx: Context, page: int = 1) -> tuple[list[tuple[CaseView, list[HistoryLine]]], int]:
    """Return one page of the caller's open cases, each with its history, and the number of pages."""
    with read_operation(ctx, "case.read_own") as op:
        wanted = CaseFilter(owner_id=op.user.id)
        names = user_names(op.session)
        cases, pages = _page_of(op, wanted, _count(op.session, *_conditions(wanted)), page)
        return [(case, _history(op.session, case.id, names)) for case in cases], pages


def read_case(ctx: Context, case_id: int) -> tuple[CaseView, list[HistoryLine], dict[int, str]]:
    """Return the case, its history, and who may own it."""
    with read_operation(ctx, "case.read") as op:
        case = op.get(Case, case_id)
        names = user_names(op.session)
        op.patients.add(case.patient_id)
        op.detail = f"case {case.id}"
        view = case_views(op.session, [(case, op.get(Patient, case.patient_id))], names)[0]
        return view, _history(op.session, case.id, names), _staff(op.session)


def work_case(ctx: Context, case_id: int, revision: int, step: CaseStep) -> None:
    """Take a step on a case.

    `revision` is the one on screen, so that nobody closes a case on a reason that they have not seen.
    """
    with write_operation(ctx, "case.work") as op:
        case = op.get(Case, case_id)
        op.patients.add(case.patient_id)
        allowed, status = ACTIONS.get(step.action, ((), None))
        if case.revision != revision or case.status not in allowed:
            raise Conflict("This case changed meanwhile. Nothing was saved: look at it again first.")
        refuse(text_problems(NOTES.get(step.action, "The note"), step.note, PARAGRAPHS, step.action in NOTES))
        op.detail = f"case {case.id}: {step.action}"
        note = " ".join(filter(None, [_apply(op.session, case, step), step.note.strip()]))
        case.status = status or case.status
        log_event(op.session, case, step.action, note, op.user.id)


def raise_concern(ctx: Context, patient_id: int, concern: str) -> None:
    with write_operation(ctx, "case.raise") as op:
        patient = open_patient(op, patient_id)
        refuse(text_problems("The concern", concern, PARAGRAPHS, required=True))
        case = open_case(op.session, patient.id)
        said = select(CaseReason).where(CaseReason.text == concern.strip())
        if not (case and op.session.exec(said.where(CaseReason.case_id == case.id)).first()):
            reason = Reason("concern", concern.strip())
            set_reasons(op.session, patient.id, f"concern {now().isoformat()}", [reason], op.user.id)


def _apply(session: Session, case: Case, step: CaseStep) -> str:
    """Make the step's own changes, and say what they were."""
    if (step.day and step.day < date.today()) or (step.action == "book" and not step.day):
        raise InvalidInput("Choose a date from today on.")
    if step.action == "assign":
        if step.owner_id not in (staff := _staff(session)):
            raise InvalidInput("Choose who will own the case.")
        case.owner_id, case.due_date = step.owner_id, step.day or case.due_date
        return f"To {staff[step.owner_id]}, due {day(case.due_date)}."
    if step.action == "book" and step.day:
        case.appointment = case.due_date = step.day
        return f"For {day(step.day)}."
    if step.action == "escalate":
        case.urgency = URGENT
        case.due_date = min(case.due_date, date.today() + timedelta(days=DAYS_TO_ACT[URGENT]))
    if step.action == "close":
        case.closed_at = now()
    return ""


def _page_of(op: Operation, wanted: CaseFilter, matching: int, page: int) -> tuple[tuple[CaseView, ...], int]:
    pages = max(math.ceil(matching / PAGE), 1)
    closed = wanted.status == "closed"
    order: list[Any] = [col(Case.closed_at).desc()] if closed else [Case.urgency, Case.due_date, Case.id]
    found = select(Case, Patient).join(Patient).where(*_conditions(wanted)).order_by(*order)
    rows = op.session.exec(found.offset((min(max(page, 1), pages) - 1) * PAGE).limit(PAGE)).all()
    op.patients.update(patient.id for _, patient in rows)
    return tuple(case_views(op.session, rows, user_names(op.session))), pages


def _history(session: Session, case_id: int, names: Mapping[int | None, str]) -> list[HistoryLine]:
    events = session.exec(select(CaseEvent).where(CaseEvent.case_id == case_id).order_by(col(CaseEvent.id)))
    return [HistoryLine(event.at, names[event.user_id], event.action, event.note) for event in events]


def _conditions(wanted: CaseFilter) -> Iterator[Any]:
    yield ~_OPEN if wanted.status == "closed" else _OPEN
    if wanted.status:
        yield Case.status == wanted.status
    if wanted.urgency is not None:
        yield Case.urgency == wanted.urgency
    if wanted.owner_id or wanted.unassigned:
        yield Case.owner_id == wanted.owner_id
    if wanted.overdue:
        yield Case.due_date < date.today()
    if wanted.kind:
        standing = (col(CaseReason.case_id) == Case.id) & ~col(CaseReason.withdrawn)
        yield exists().where(standing, col(CaseReason.kind) == wanted.kind)


def _count(session: Session, *conditions: Any) -> int:
    return session.exec(select(func.count()).select_from(Case).where(*conditions)).one()


def _days_to_close(session: Session) -> float | None:
    closed = select(Case.opened_at, Case.closed_at).where(~_OPEN).order_by(col(Case.closed_at).desc())
    days = [
        (end - start) / timedelta(days=1) for start, end in session.exec(closed.limit(RECENTLY_CLOSED)) if end
    ]
    return statistics.median(days) if days else None


def _staff(session: Session) -> dict[int, str]:
    users = session.exec(select(User).where(User.active).order_by(col(User.name)))
    return {user.id: user.name for user in users if PERMISSIONS["record.read"] & set(user.roles)}
