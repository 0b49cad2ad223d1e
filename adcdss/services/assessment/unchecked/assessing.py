"""Running the live models over a patient's visits, and keeping what they say."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import pandas as pd
from sqlmodel import Session, col, select

from adcdss.domain.clinic.flags import DECLINE_TESTS, Signals
from adcdss.domain.clinic.settings import Clinic
from adcdss.domain.measures.change import repeated_scores
from adcdss.domain.measures.measure import Catalogue
from adcdss.domain.modelling.cohort import same_assay
from adcdss.domain.plain import to_plain
from adcdss.domain.results.base import Result, Withheld
from adcdss.services.admin.measures import catalogue_in
from adcdss.services.core.faults import log_fault
from adcdss.services.core.store import Store
from adcdss.services.core.stored_settings import load_setting
from adcdss.services.governance.unchecked.live_models import (
    basis_of,
    live_activations,
    live_versions,
    load_model,
)
from adcdss.services.records.unchecked.history import Row, visit_rows, visit_table
from adcdss.services.worklist.unchecked.flagging import flag_visits
from db.records import Assessment, Finding, Patient


def reassess(store: Store, session: Session, patient: Patient, since: date, force: bool = False) -> None:
    """Assess each visit from `since` whose inputs changed, then bring the patient's flags up to date.

    An earlier assessment stays as it was issued. `force` also renews one that older models made.
    """
    catalogue = catalogue_in(session)
    rows = visit_rows(session, catalogue, col(Patient.id) == patient.id)
    history, current = list(rows.values()), list[Assessment]()
    first_current = _last_tested(history, catalogue)
    for place, (visit_id, row) in enumerate(rows.items()):
        if row["visit_date"] >= since.isoformat() or place >= first_current:
            latest, inputs = latest_assessment(session, visit_id), history[: place + 1]
            renew = force and row["visit_date"] >= since.isoformat()
            if not latest or latest.inputs != inputs or (renew and is_outdated(session, latest)):
                latest = _assess(store, session, visit_id, inputs)
            if place >= first_current:
                current.insert(0, latest)
    flag_visits(store, session, patient, current, list(rows)[:first_current])


def _last_tested(history: list[Row], catalogue: Catalogue) -> int:
    """The place of the last visit with a cognitive test: a later scan or phone call does not supersede it."""
    tests = {key for key, measure in catalogue.items() if measure.modality == "cognitive"}
    return max((place for place, row in enumerate(history) if tests & row.keys()), default=len(history) - 1)


def latest_assessment(session: Session, visit_id: int) -> Assessment | None:
    newest_first = (
        select(Assessment).where(Assessment.visit_id == visit_id).order_by(col(Assessment.id).desc())
    )
    return session.exec(newest_first.limit(1)).first()


def is_outdated(session: Session, assessment: Assessment) -> bool:
    used = select(Finding.method, Finding.version_id).where(Finding.assessment_id == assessment.id)
    return dict(session.exec(used).all()) != live_versions(session)


def usable_history(
    store: Store, session: Session, version_id: int, history: pd.DataFrame, csf_assay: str | None
) -> pd.DataFrame:
    """What of this history that version may see."""
    if same_assay(csf_assay, basis_of(store, session, version_id).csf_assay):
        return history
    return history.drop(columns=catalogue_in(session).csf_keys, errors="ignore")


def run_version(
    store: Store, session: Session, version_id: int, history: pd.DataFrame, csf_assay: str | None
) -> Result | Withheld:
    usable = usable_history(store, session, version_id, history, csf_assay)
    return load_model(store, session, version_id).assess(usable)


def signals_of(results: Mapping[str, Any], history: pd.DataFrame, risk_may_flag: bool) -> Signals:
    severity, boundary, dsi, risk = (results.get(name) for name in ("severity", "boundary", "dsi", "risk"))
    diagnoses = history["diagnosis"].dropna().tolist() if "diagnosis" in history else []
    return Signals(
        severity=severity and severity.estimate,
        scale=severity and severity.scale,
        dtb=boundary and boundary.dtb,
        dsi=dsi and dsi.progression,
        risk_3y=risk and risk.risks.get(3),
        risk_may_flag=risk_may_flag,
        has_dementia=diagnoses[-1:] == ["dementia"],
        scores=repeated_scores(history, list(DECLINE_TESTS)),
    )


def _assess(store: Store, session: Session, visit_id: int, rows: list[Row]) -> Assessment:
    clinic, live, history = load_setting(session, Clinic), live_activations(session), visit_table(rows)
    assessment = Assessment(visit_id=visit_id, inputs=rows, csf_assay=clinic.csf_assay)
    session.add(assessment)
    session.flush()
    results = {}
    for method, activation in live.items():
        finding = Finding(assessment_id=assessment.id, method=method, version_id=activation.version_id)
        outcome = _guarded(store, session, activation.version_id, history, clinic.csf_assay)
        if isinstance(outcome, Withheld):
            finding.withheld = outcome.reason
        else:
            finding.result, results[method] = to_plain(outcome), outcome
        session.add(finding)
    bases = {method: basis_of(store, session, row.version_id) for method, row in live.items()}
    foreign = "risk" in live and bases["risk"].setting != clinic.setting
    signals = signals_of(results, history, not foreign or live["risk"].other_setting_accepted)
    assessment.signals = to_plain(replace(signals, synthetic=tuple(m for m in bases if bases[m].synthetic)))
    return assessment


def _guarded(
    store: Store, session: Session, version_id: int, history: pd.DataFrame, csf_assay: str | None
) -> Result | Withheld:
    """A fault in one model must not cost the clinician the visit that they typed."""
    try:
        return run_version(store, session, version_id, history, csf_assay)
    except Exception as fault:
        return Withheld(f"The model failed on this visit. Give your admin the reference {log_fault(fault)}.")
