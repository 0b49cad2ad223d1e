"""How the coordinators' list would differ under another version. No case is touched."""

import pandas as pd
from sqlalchemy import func
from sqlmodel import Session, col, select

from adcdss.domain.clinic.flags import KINDS, Signals, Thresholds, reasons
from adcdss.domain.clinic.settings import Clinic
from adcdss.domain.modelling.comparison import FlagChange
from adcdss.services.assessment.unchecked.assessing import usable_history
from adcdss.services.core.store import Store
from adcdss.services.core.stored_settings import load_setting
from adcdss.services.governance.unchecked.clinic_cohort import clinic_part
from adcdss.services.governance.unchecked.live_models import basis_of, live_activations, load_model
from adcdss.services.worklist.unchecked.flagging import visit_source
from db.cases import Case, CaseReason
from db.records import Patient, Visit

#: Beside those with an open flag, this many of the patients who were seen last are tried.
MOST_PATIENTS = 5000
#: The field of Signals that each of `adcdss score`'s columns fills.
SIGNALS = {
    "severity": "severity",
    "severity_scale": "scale",
    "dtb": "dtb",
    "dsi_progression": "dsi",
    "risk_3y": "risk_3y",
}


def flag_change(
    store: Store, session: Session, method: str, candidate_id: int, live_id: int
) -> FlagChange | None:
    """A candidate's risks from another setting are counted as if an admin had accepted them."""
    if method not in KINDS:
        return None
    standing = CaseReason.kind == method, ~col(CaseReason.withdrawn), col(Case.closed_at).is_(None)
    sources = session.exec(select(CaseReason.source).join(Case).where(*standing)).all()
    flagged = select(CaseReason.patient_id).join(Case).where(*standing)
    last_seen = (
        select(Visit.patient_id).group_by(col(Visit.patient_id)).order_by(func.max(Visit.visit_date).desc())
    )
    whom = col(Patient.id).in_(flagged) | col(Patient.id).in_(last_seen.limit(MOST_PATIENTS).correlate(None))
    visits = clinic_part(session, whom).cohort.visits
    if visits.empty:
        return FlagChange(0, 0, 0, 0)
    candidate, live = (_flagged(store, session, method, id_, visits) for id_ in (candidate_id, live_id))
    if method == "risk" and _raises_no_flag(store, session, live_id):
        live = set()
    latest = set(visits.drop_duplicates("person_id", keep="last").index)
    dropped = set(sources) - {visit_source(visit_id) for visit_id in candidate}
    added = {visit_source(visit_id) for visit_id in (candidate - live) & latest} - set(sources)
    return FlagChange(len(sources), len(dropped), len(added), len(latest))


def _raises_no_flag(store: Store, session: Session, risk_id: int) -> bool:
    foreign = basis_of(store, session, risk_id).setting != load_setting(session, Clinic).setting
    return foreign and not live_activations(session)["risk"].other_setting_accepted


def _flagged(store: Store, session: Session, method: str, version_id: int, visits: pd.DataFrame) -> set[int]:
    usable = usable_history(store, session, version_id, visits, load_setting(session, Clinic).csf_assay)
    numbers = load_model(store, session, version_id).score(usable).filter(SIGNALS).rename(columns=SIGNALS)
    diagnosis = visits.reindex(columns=["diagnosis"])["diagnosis"].groupby(visits["person_id"]).ffill()
    table = numbers.astype(object).where(numbers.notna(), None).assign(has_dementia=diagnosis == "dementia")
    thresholds = load_setting(session, Thresholds)
    rows = zip(visits.index, table.to_dict("records"), strict=True)
    return {visit_id for visit_id, signals in rows if reasons(Signals(**signals), thresholds, {})}
