"""The clinic's records as the visit table that every model reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from adcdss.domain.measures.measure import BACKGROUND, Catalogue
from adcdss.services.records.unchecked.patient_access import details_of
from db.records import Opinion, Patient, Visit, VisitValue

Row = dict[str, Any]
_TEXT = ("person_id", "sex", "diagnosis")


def visit_rows(session: Session, catalogue: Catalogue, whom: ColumnElement[bool]) -> dict[int, Row]:
    """Return the standing visits of the patients who match, by visit id, in order of person and then time.

    A row holds JSON values and no missing ones. Lasting facts, such as APOE, carry forward.
    """
    standing = whom & ~col(Visit.voided)
    recorded = _recorded(session, standing)
    visits = select(Patient, col(Visit.id), col(Visit.visit_date)).join(Visit).where(standing)
    rows: dict[int, Row] = {}
    person, lasting = None, Row()
    for patient, visit_id, day in session.exec(visits.order_by(col(Patient.id), col(Visit.visit_date))):
        if patient is not person:
            person, details, first = patient, details_of(patient), day
            lasting = {"person_id": str(patient.id), "sex": details.sex}
            lasting["education_years"] = details.education_years
        values = recorded.get(visit_id, {})
        lasting |= {key: value for key, value in values.items() if catalogue[key].modality in BACKGROUND}
        timing = {"visit_date": day.isoformat(), "years": (day - first).days / 365.25}
        row = {**lasting, **timing, "age": details.age_on(day), **values}
        rows[visit_id] = {key: value for key, value in row.items() if value is not None}
    return rows


def visit_table(rows: Sequence[Row]) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for key in dict.fromkeys(key for row in rows for key in row):
        cells = [row.get(key) for row in rows]
        kind = "datetime64[us]" if key == "visit_date" else float
        columns[key] = pd.array(cells, dtype="str") if key in _TEXT else np.array(cells, dtype=kind)
    return pd.DataFrame(columns)


def _recorded(session: Session, visits: ColumnElement[bool]) -> dict[int, Row]:
    values = (
        select(VisitValue.visit_id, VisitValue.measure, VisitValue.value)
        .join(Visit)
        .join(Patient)
        .where(visits, VisitValue.revision == Visit.revision)
    )
    opinions = select(Opinion.visit_id, Opinion.diagnosis).join(Visit).join(Patient).where(visits)
    recorded: dict[int, Row] = {}
    for visit_id, measure, value in session.exec(values):
        recorded.setdefault(visit_id, {})[measure] = value
    for visit_id, diagnosis in session.exec(opinions.order_by(col(Opinion.id))):
        recorded.setdefault(visit_id, {})["diagnosis"] = diagnosis
    return recorded
