"""Asking for a check of the live models, and reading the latest. The check itself is a job."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlmodel import col, select

from adcdss.domain.modelling.monitoring import Monitoring
from adcdss.domain.plain import from_plain
from adcdss.services.core.operation import Context, read_operation, write_operation
from adcdss.services.governance.unchecked.live_models import live_versions
from adcdss.services.jobs.unchecked.queue import queue
from db.base import now
from db.learning import Job

KIND = "monitor"
_FRESH = timedelta(days=1)


@dataclass(frozen=True)
class MonitoringView:
    any_live: bool
    #: There is no check yet, or it is a day old, or other versions have gone live since.
    due: bool
    report: Monitoring | None = None
    at: datetime | None = None


def start_monitoring(ctx: Context) -> int:
    with write_operation(ctx, "model.train") as op:
        return queue(op, KIND, "Checking the live models", {})


def read_monitoring(ctx: Context) -> MonitoringView:
    with read_operation(ctx, "model.read") as op:
        finished = select(Job).where(Job.kind == KIND, Job.status == "done").order_by(col(Job.id).desc())
        job = op.session.exec(finished.limit(1)).first()
        live = live_versions(op.session)
        if job is None:
            return MonitoringView(bool(live), True)
        report = from_plain(Monitoring, job.result)
        return MonitoringView(bool(live), report.versions != live or now() - job.at > _FRESH, report, job.at)
