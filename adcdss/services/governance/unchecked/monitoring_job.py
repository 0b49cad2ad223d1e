"""The work of a monitoring job: drift, predictions against outcomes, and clinicians' disagreement."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date, timedelta
from functools import cache

import numpy as np
import pandas as pd
from sqlalchemy import func
from sqlmodel import Session, col, select

from adcdss.cohorts.pooling import Part
from adcdss.domain.clinic.settings import Clinic
from adcdss.domain.measures.catalogue import DIAGNOSES
from adcdss.domain.modelling.monitoring import RECENT_DAYS, Agreement, CohortDrift, Monitoring, Performance
from adcdss.domain.plain import to_plain
from adcdss.models.evaluation.drift import drift
from adcdss.models.evaluation.judging import checks
from adcdss.models.method import Progress
from adcdss.models.registry import model_class
from adcdss.models.scoring import SCORING_METHODS
from adcdss.services.assessment.unchecked.assessing import usable_history
from adcdss.services.core.store import Store
from adcdss.services.core.stored_settings import load_setting
from adcdss.services.governance.unchecked.clinic_cohort import NOT_OPTED_OUT, clinic_part
from adcdss.services.governance.unchecked.cohort_store import load_cohort
from adcdss.services.governance.unchecked.live_models import basis_of, live_versions
from adcdss.services.governance.unchecked.training_data import TrainingPeople
from db.learning import Job, ModelVersion, StoredCohort
from db.records import Assessment, Finding, Opinion, Patient, Visit

#: Outcomes take years to arrive, so earlier versions are followed too: this many of each method.
_VERSIONS = 5
_QUARTERS = 8


def run_monitoring_job(store: Store, job: Job, progress: Progress) -> Callable[[Session, Job], str]:
    with store.read_transaction() as session:
        progress(0, "Reading the clinic's visits")
        live = live_versions(session)
        clinic = clinic_part(session, NOT_OPTED_OUT)
        visits = clinic.cohort.visits
        recent = visits[visits["visit_date"] >= pd.Timestamp(date.today() - timedelta(days=RECENT_DAYS))]
        progress(0.4, "Setting recent patients beside the cohorts")
        drifts = list(_drifts(store, session, live, recent))
        progress(0.6, "Setting predictions beside outcomes")
        performance = list(_performance(session, clinic))
        answers = _answers(session)
        synthetic = [basis_of(store, session, version_id).synthetic for version_id in live.values()]
        report = Monitoring(
            versions=live,
            synthetic=load_setting(session, Clinic).demo or any(synthetic),
            recent_people=recent["person_id"].nunique(),
            drift=drifts,
            performance=performance,
            by_quarter=_agreement(answers, "quarter")[-_QUARTERS:],
            by_diagnosis=_agreement(answers, "diagnosis"),
        )

    def finish(_: Session, job: Job) -> str:
        job.result = to_plain(report)
        return "Finished."

    return finish


def _drifts(
    store: Store, session: Session, live: Mapping[str, int], recent: pd.DataFrame
) -> Iterator[CohortDrift]:
    by_cohort: dict[int, list[ModelVersion]] = {}
    for version_id in live.values():
        version = session.get_one(ModelVersion, version_id)
        by_cohort.setdefault(version.cohort_id, []).append(version)
    for cohort_id, versions in by_cohort.items():
        reference = load_cohort(session, session.get_one(StoredCohort, cohort_id))
        usable = usable_history(
            store, session, versions[0].id, recent, load_setting(session, Clinic).csf_assay
        )
        keys = list(dict.fromkeys(key for version in versions for key in version.card["measures"]))
        measures = sorted(drift(reference, usable, keys), key=lambda found: -abs(found.shift))
        yield CohortDrift(reference.name, [version.method for version in versions], measures)


def _performance(session: Session, clinic: Part) -> Iterator[Performance]:
    """Judge each version's issued scores, without the patients whom it trained on, who would flatter it."""
    visits = clinic.cohort.visits
    if visits.empty:
        return

    @cache
    def unseen(cohort_id: int) -> pd.Series:
        return ~visits["person_id"].isin(TrainingPeople(session, cohort_id).among(clinic))

    for method in SCORING_METHODS:
        used = select(Finding.version_id).where(Finding.method == method).distinct()
        for version_id in sorted(session.exec(used), reverse=True)[:_VERSIONS]:
            new = visits[unseen(session.get_one(ModelVersion, version_id).cohort_id)]
            everyone = np.ones(len(new), dtype=bool)
            for check in checks(new, _issued(session, method, version_id).reindex(new.index)):
                counts = check.people(everyone), check.people(check.event)
                yield Performance(method, version_id, check.outcome, *counts, *check.figures(everyone))


def _issued(session: Session, method: str, version_id: int) -> pd.DataFrame:
    """Return the scores that a version last gave each visit, by the visit's id. No model is run."""
    own = (
        select(Assessment.visit_id, Assessment.signals).join(Finding).where(Finding.version_id == version_id)
    )
    latest = {id_: signals["scores"] for id_, signals in session.exec(own.order_by(col(Assessment.id)))}
    table = pd.DataFrame(list(latest.values()), list(latest))
    return table.filter(model_class(method).columns)


def _answers(session: Session) -> pd.DataFrame:
    latest = select(func.max(Opinion.id)).group_by(col(Opinion.visit_id)).correlate(None)
    columns = col(Visit.visit_date), col(Opinion.diagnosis), col(Opinion.agrees)
    given = select(*columns).select_from(Opinion).join(Visit).join(Patient)
    standing = (
        NOT_OPTED_OUT,
        ~col(Visit.voided),
        col(Opinion.id).in_(latest),
        col(Opinion.agrees).is_not(None),
    )
    rows = [
        (f"{day.year} Q{(day.month + 2) // 3}", DIAGNOSES.get(diagnosis or "", "No diagnosis"), not agrees)
        for day, diagnosis, agrees in session.exec(given.where(*standing))
    ]
    return pd.DataFrame(rows, columns=["quarter", "diagnosis", "disagreed"])


def _agreement(answers: pd.DataFrame, by: str) -> list[Agreement]:
    groups = answers.groupby(by)["disagreed"]
    return [Agreement(str(name), len(disagreed), int(disagreed.sum())) for name, disagreed in groups]
