"""Watching and cancelling long work, which runs in a worker process."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy.orm import defer
from sqlmodel import col, select

from adcdss.services.core.operation import Context, read_operation, write_operation
from adcdss.services.jobs.unchecked.queue import UNFINISHED
from db.learning import Job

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


def list_jobs(ctx: Context, kind: str | None = None) -> list[JobView]:
    """Return the latest SHOWN jobs, latest first."""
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
