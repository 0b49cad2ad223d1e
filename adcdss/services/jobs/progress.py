"""Asking for long work, and watching it. The work itself runs in a worker process."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy.orm import defer
from sqlmodel import Session, col, select

from adcdss.cohorts.pooling import NEVER_MIXED
from adcdss.domain.clinic.settings import Clinic
from adcdss.domain.errors import InvalidInput
from adcdss.domain.modelling.methods import METHODS, STUDIES
from adcdss.domain.plain import to_plain
from adcdss.models.method import Recipe
from adcdss.services.core.operation import Context, Operation, read_operation, write_operation
from adcdss.services.core.stored_settings import load_setting
from adcdss.services.governance.studies import AdoptedMeasures
from adcdss.services.governance.unchecked.training_data import is_assembled
from db.learning import Job, StoredCohort

UNFINISHED = ("queued", "running")
SHOWN = 30


@dataclass(frozen=True)
class JobView:
    id: int
    kind: str
    title: str
    cohort_id: int | None
    status: str
    progress: float
    step: str
    at: datetime

    @property
    def unfinished(self) -> bool:
        return self.status in UNFINISHED


def start_training(
    ctx: Context, cohorts: int | Sequence[int], methods: Sequence[str], own_visits: bool = False
) -> int:
    """On uploaded cohorts, on the clinic's confirmed visits or on both, each method by its adopted recipe."""
    with write_operation(ctx, "model.train") as op:
        ids = [cohorts] if isinstance(cohorts, int) else sorted(set(cohorts))
        rows = [_uploaded(op, cohort_id) for cohort_id in ids]
        if not methods or not set(methods) <= set(METHODS):
            raise InvalidInput("Choose at least one method.")
        if not rows and not own_visits:
            raise InvalidInput("Choose a cohort, or this clinic's confirmed visits.")
        if len({*(row.synthetic for row in rows), *[load_setting(op.session, Clinic).demo] * own_visits}) > 1:
            raise InvalidInput(NEVER_MIXED)
        adopted = load_setting(op.session, AdoptedMeasures).by_method
        recipes = {name: to_plain(Recipe(measures=adopted.get(name))) for name in METHODS if name in methods}
        names = [row.name for row in rows] + ["this clinic's visits"] * own_visits
        request = {"cohorts": ids, "own_visits": own_visits, "recipes": recipes}
        return queue(op, "train", f"Training on {' + '.join(names)}", request)


def start_study(ctx: Context, cohort_id: int, study: str) -> int:
    with write_operation(ctx, "model.train") as op:
        if study not in STUDIES:
            raise InvalidInput("Choose a study.")
        title = f"{METHODS[STUDIES[study]]} study on {_uploaded(op, cohort_id).name}"
        return queue(op, "study", title, {"study": study, "cohorts": [cohort_id]}, cohort_id)


def list_jobs(ctx: Context, kind: str | None = None) -> list[JobView]:
    """Latest first."""
    with read_operation(ctx, "model.read") as op:
        bulky: list[Any] = [Job.request, Job.result]
        latest = select(Job).options(*map(defer, bulky)).order_by(col(Job.id).desc()).limit(SHOWN)
        return [
            JobView(job.id, job.kind, job.title, job.cohort_id, job.status, job.progress, job.step, job.at)
            for job in op.session.exec(latest.where(Job.kind == kind) if kind else latest)
        ]


def cancel_job(ctx: Context, job_id: int) -> None:
    with write_operation(ctx, "job.cancel") as op:
        job = op.get(Job, job_id)
        op.detail = f"job {job.id}"
        if job.status in UNFINISHED:
            job.status, job.step = "cancelled", "Cancelled. The live models are unchanged."


def queue(op: Operation, kind: str, title: str, request: dict[str, Any], cohort_id: int | None = None) -> int:
    job = Job(kind=kind, title=title, request=request, cohort_id=cohort_id, user_id=op.user.id)
    job_id = add_job(op.session, job)
    op.detail = f"{kind} job {job_id}"
    return job_id


def add_job(session: Session, job: Job) -> int:
    """The same request twice, as from a double click, is one job."""
    waiting = session.exec(select(Job).where(col(Job.status).in_(UNFINISHED), Job.kind == job.kind))
    job = next((other for other in waiting if other.request == job.request), job)
    session.add(job)
    session.flush()
    return job.id


def comparison_job(method: str, candidate_id: int, live_id: int, user_id: int) -> Job:
    title = f"Comparing {METHODS[method]} version {candidate_id} with version {live_id}"
    return Job(
        kind="compare", title=title, request={"candidate": candidate_id, "live": live_id}, user_id=user_id
    )


def _uploaded(op: Operation, cohort_id: int) -> StoredCohort:
    """An old snapshot may hold someone who has since opted out, or a rating that was since corrected."""
    row = op.get(StoredCohort, cohort_id)
    if is_assembled(row.provenance):
        raise InvalidInput(f"{row.name} is the record of an earlier training. Choose its sources instead.")
    return row
