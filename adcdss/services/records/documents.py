"""A patient's documents and exports. Each is gathered in one audited read, and made after it."""

from dataclasses import dataclass, replace

import pandas as pd
from sqlmodel import col, select

from adcdss.cohorts.writer import to_spreadsheet_csv
from adcdss.domain.clinic.documents import Dossier, Download, LetterText, SheetChoices
from adcdss.domain.clinic.settings import Clinic
from adcdss.domain.errors import Conflict, refuse
from adcdss.domain.plain import from_plain, to_plain
from adcdss.reporting.documents.blocks import Document, as_text
from adcdss.reporting.documents.letter import letter
from adcdss.reporting.documents.patient_sheet import patient_sheet
from adcdss.reporting.documents.pdf import typeset
from adcdss.reporting.documents.report import report
from adcdss.reporting.fhir import bundle
from adcdss.services.access.unchecked.accounts import user_names
from adcdss.services.assessment.unchecked.issued import assessment_view
from adcdss.services.core.operation import Context, Operation, read_operation, write_operation
from adcdss.services.core.stored_settings import load_setting
from adcdss.services.records.unchecked.patient_access import open_patient, open_visit
from adcdss.services.records.unchecked.record_view import record_of
from db.records import Letter

_PDF = "application/pdf"


@dataclass(frozen=True)
class LetterView:
    #: None until one is saved.
    id: int | None
    words: LetterText
    #: The whole letter, to paste into another system.
    text: str


def issue_report(ctx: Context, visit_id: int) -> Download:
    with read_operation(ctx, "document.issue") as op:
        dossier = _dossier(op, visit_id, "report")
    return Download(f"report-{visit_id}.pdf", _PDF, typeset(report(dossier)))


def issue_letter(ctx: Context, visit_id: int) -> Download:
    with read_operation(ctx, "document.issue") as op:
        dossier = _dossier(op, visit_id, "letter")
        written = _letter(op, _standing_letter(op, visit_id), dossier)
    return Download(f"letter-{visit_id}.pdf", _PDF, typeset(written))


def issue_patient_sheet(ctx: Context, visit_id: int, choices: SheetChoices) -> Download:
    with read_operation(ctx, "document.issue") as op:
        what = "patient sheet"
        if choices.risk:
            what += " with risk"
        if choices.apoe:
            what += " with APOE"
        dossier = _dossier(op, visit_id, what)
    return Download(f"patient-sheet-{visit_id}.pdf", _PDF, typeset(patient_sheet(dossier, choices)))


def read_letter(ctx: Context, visit_id: int) -> LetterView:
    with read_operation(ctx, "document.issue") as op:
        dossier = _dossier(op, visit_id, "letter text")
        row = _standing_letter(op, visit_id)
        return LetterView(row.id if row else None, _words(row, dossier), as_text(_letter(op, row, dossier)))


def save_letter(ctx: Context, visit_id: int, replaces: int | None, words: LetterText) -> None:
    """Store a letter's words. `replaces` is the letter that the clinician was looking at, which is kept."""
    with write_operation(ctx, "letter.write") as op:
        open_visit(op, visit_id)
        refuse(words.problems())
        standing = _standing_letter(op, visit_id)
        if standing and standing.content == to_plain(words):
            return
        if (standing.id if standing else None) != replaces:
            raise Conflict(
                "Someone else changed this letter meanwhile. Nothing was saved: read theirs first."
            )
        op.add(Letter(visit_id=visit_id, content=to_plain(words), user_id=op.user.id))


def export_fhir(ctx: Context, patient_id: int) -> Download:
    with read_operation(ctx, "patient.export") as op:
        record = record_of(op, open_patient(op, patient_id))
        clinic = load_setting(op.session, Clinic)
        assessments = {
            v.id: assessment_view(op, v.assessments[-1].id) for v in record.visits if v.assessments
        }
        op.detail = "FHIR bundle"
    return Download(
        f"patient-{patient_id}.json", "application/fhir+json", bundle(clinic, record, assessments)
    )


def export_visits(ctx: Context, patient_id: int) -> Download:
    """Write a patient's visits as CSV in the template's columns, with each visit's note."""
    with read_operation(ctx, "patient.export") as op:
        record = record_of(op, open_patient(op, patient_id))
        demo = load_setting(op.session, Clinic).demo
        op.detail = "spreadsheet"
    details = record.patient.details
    person: dict[str, object] = {"person_id": details.number, "sex": details.sex}
    person["education_years"] = details.education_years
    rows = [
        person
        | {"visit_date": visit.current.visit_date, "age": details.age_on(visit.current.visit_date)}
        | {"diagnosis": visit.diagnosis, "note": visit.current.note, **visit.current.values}
        | ({"synthetic": 1} if demo else {})
        for visit in record.visits
    ]
    table = pd.DataFrame(rows or [person])
    columns = [
        key for key in ("person_id", "synthetic", "visit_date", *record.catalogue, "note") if key in table
    ]
    return Download(f"visits-{patient_id}.csv", "text/csv", to_spreadsheet_csv(table[columns]))


def _dossier(op: Operation, visit_id: int, what: str) -> Dossier:
    """Gather the record up to a visit, with that visit's latest assessment. `what` goes in the audit row."""
    patient, _ = open_visit(op, visit_id)
    record = record_of(op, patient)
    ids = [visit.id for visit in record.visits]
    if visit_id not in ids:
        raise Conflict("This visit was voided.")
    record = replace(record, all_visits=tuple(record.visits[: ids.index(visit_id) + 1]))
    if not (issued := record.visits[-1].assessments):
        raise Conflict("This visit is waiting to be assessed. Try again in a moment.")
    assessment = assessment_view(op, issued[-1].id)
    op.detail = f"{what}, visit {visit_id}"
    return Dossier(load_setting(op.session, Clinic), record, assessment, op.user.name)


def _standing_letter(op: Operation, visit_id: int) -> Letter | None:
    newest_first = select(Letter).where(Letter.visit_id == visit_id).order_by(col(Letter.id).desc())
    return op.session.exec(newest_first).first()


def _letter(op: Operation, row: Letter | None, dossier: Dossier) -> Document:
    """Build the letter, signed by whoever wrote it and not by whoever prints it."""
    author = user_names(op.session)[row.user_id] if row else dossier.author
    return letter(replace(dossier, author=author), _words(row, dossier))


def _words(row: Letter | None, dossier: Dossier) -> LetterText:
    if row:
        return from_plain(LetterText, row.content)
    return LetterText(recipient=dossier.record.patient.details.background.gp)
