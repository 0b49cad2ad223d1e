"""Whom a job learns from, and whom a version has already seen."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from sqlmodel import Session, col, select

from adcdss.cohorts.pooling import Part, pool
from adcdss.domain.clinic.settings import Clinic
from adcdss.domain.errors import InvalidInput
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.text import match_key
from adcdss.services.core.operation import Operation
from adcdss.services.core.stored_settings import load_setting
from adcdss.services.governance.unchecked.clinic_cohort import PREFIX, confirmed_part
from adcdss.services.governance.unchecked.cohort_store import cohort_rows, load_cohort
from db.learning import Blob, Job, StoredCohort
from db.records import Patient

_SOURCES = "sources"


def is_assembled(provenance: Mapping[str, Any]) -> bool:
    """Whether a training put this cohort together, as opposed to an admin uploading it."""
    return _SOURCES in provenance


def assemble(session: Session, job: Job) -> tuple[Cohort, StoredCohort, Blob | None]:
    """Gather a job's cohort and its row. If a blob comes too, the row and the blob are still to be stored."""
    rows = [session.get_one(StoredCohort, cohort_id) for cohort_id in job.request["cohorts"]]
    parts = uploaded_parts(session, rows)
    own = job.request.get("own_visits", False)
    opted_out = sum(row.people for row in rows) - sum(part.cohort.people for part in parts)
    if len(rows) == 1 and not own and not opted_out:
        return parts[0].cohort, rows[0], None
    if own:
        parts.insert(0, confirmed_part(session))
        if not parts[0].cohort.people:
            raise InvalidInput("No visit of this clinic has a CDR or a diagnosis yet.")
    pooled = pool(parts, load_setting(session, Clinic).csf_assay)
    remarks = list(pooled.remarks)
    if opted_out:
        remarks.append(
            f"People left out, as their ids are record numbers of patients who opted out: {opted_out:,}."
        )
    provenance = {
        _SOURCES: [part.prefix for part in parts],
        "layout": "Assembled for a training",
        "remarks": remarks,
    }
    row, blob = cohort_rows(pooled.cohort, pooled.care_setting, pooled.csf_assay, provenance, job.user_id)
    return pooled.cohort, row, blob


def uploaded_parts(session: Session, rows: Sequence[StoredCohort]) -> list[Part]:
    """Load cohorts without anyone whose id is the record number of a patient who opted out.

    A cohort may be the clinic's own spreadsheet.
    """
    refusing = set(map(_loosely, session.exec(select(Patient.number).where(col(Patient.opted_out)))))
    parts = [Part(str(row.id), load_cohort(session, row), row.care_setting, row.csf_assay) for row in rows]
    if not refusing:
        return parts
    return [
        part.without({id_ for id_ in part.cohort.visits["person_id"].unique() if _loosely(id_) in refusing})
        for part in parts
    ]


class TrainingPeople:
    """The people of a cohort that a version trained on."""

    def __init__(self, session: Session, cohort_id: int) -> None:
        row = session.get_one(StoredCohort, cohort_id)
        visits = load_cohort(session, row).visits
        self._sources = dict(_split(visits)) if is_assembled(row.provenance) else {str(row.id): visits}
        self._numbers: dict[str, str] = {}
        if PREFIX in self._sources:
            numbers = session.exec(select(Patient.id, Patient.number))
            self._numbers = {str(patient_id): number for patient_id, number in numbers}

    def among(self, part: Part) -> set[str]:
        """Find this part's people who may have been trained on, under their id there or under another."""
        seen: set[str] = set()
        for prefix, visits in self._sources.items():
            if prefix == part.prefix:
                seen |= set(visits["person_id"])
            else:
                ids = visits["person_id"].map(self._numbers) if prefix == PREFIX else visits["person_id"]
                seen |= part.people_in(visits.assign(person_id=ids), doubtful=True)
        return seen


def _loosely(number: str) -> str:
    """Return a record number's match key without its leading zeros, which a spreadsheet drops."""
    return match_key(number).lstrip("0")


def _split(visits: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each source of an assembled cohort, whose ids read `source:id`, with its own ids back."""
    ids = visits["person_id"].str.partition(":")
    for prefix, source in visits.assign(person_id=ids[2]).groupby(ids[0]):
        yield str(prefix), source


def uploaded_cohort(op: Operation, cohort_id: int) -> StoredCohort:
    """Fetch a cohort to train on, refusing an earlier training's snapshot.

    That may hold someone who has since opted out, or a rating that was since corrected.
    """
    row = op.get(StoredCohort, cohort_id)
    if is_assembled(row.provenance):
        raise InvalidInput(f"{row.name} is the record of an earlier training. Choose its sources instead.")
    return row
