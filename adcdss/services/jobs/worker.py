"""The loop that hands each queued job to a process of its own, and notices when that process dies."""

import os
import subprocess
import sys
import threading
import time
from datetime import timedelta

from sqlmodel import Session, col, select

from adcdss.services.core import audit_chain
from adcdss.services.core.faults import log_fault
from adcdss.services.core.store import Store
from adcdss.services.worklist.unchecked.flagging import flag_overdue_reviews
from db.base import now
from db.learning import Job

POLL_SECONDS, HEARTBEAT_SECONDS, SWEEP_SECONDS = 0.25, 2, 5
#: A running job that nobody has vouched for in this long has lost its worker.
STALE = timedelta(seconds=30)
STOPPED = "The worker stopped before it finished. The live models are unchanged."
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run_jobs(store: Store, stop: threading.Event) -> None:
    """Until `stop` is set. Any number of these may share a database."""
    sweeper = threading.Thread(target=_sweep, args=(store, stop), daemon=True)
    sweeper.start()
    while not stop.wait(POLL_SECONDS):
        try:
            if job_id := claim_job(store):
                _supervise(store, job_id, stop)
        except Exception as fault:
            log_fault(fault)
            stop.wait(SWEEP_SECONDS)
    sweeper.join()


def claim_job(store: Store) -> int | None:
    oldest = select(Job).where(Job.status == "queued").order_by(col(Job.id)).limit(1)
    with store.read_transaction() as session:
        if session.exec(oldest).first() is None:
            return None
    with store.write_transaction() as session:
        if (job := session.exec(oldest).first()) is None:
            return None
        job.status, job.step, job.heartbeat_at = "running", "Starting", now()
        return job.id


def fail_stale_jobs(store: Store) -> None:
    stale = select(Job).where(Job.status == "running", Job.heartbeat_at < now() - STALE)
    with store.read_transaction() as session:
        if session.exec(stale).first() is None:
            return
    with store.write_transaction() as session:
        for job in session.exec(stale):
            end_job(session, job, "failed", STOPPED)


def fail_job(store: Store, job_id: int, why: str) -> None:
    with store.write_transaction() as session:
        end_job(session, session.get_one(Job, job_id), "failed", why)


def end_job(session: Session, job: Job, status: str, step: str) -> None:
    """Has no effect on a job that was cancelled or has ended."""
    if job.status == "running":
        job.status, job.step, job.progress = status, step, 1
        audit_chain.append(session, audit_chain.SYSTEM, f"job.{job.kind}", status, detail=f"job {job.id}")


def _sweep(store: Store, stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            fail_stale_jobs(store)
            flag_overdue_reviews(store)
        except Exception as fault:
            log_fault(fault)
        stop.wait(SWEEP_SECONDS)


def _supervise(store: Store, job_id: int, stop: threading.Event) -> None:
    # -P keeps the working directory's files from shadowing ours. The URL may hold a password, so it is
    # passed where other users cannot list it.
    command = [sys.executable, "-P", "-m", "adcdss.services.jobs.unchecked.runner", str(job_id)]
    url = {"ADCDSS_DATABASE_URL": store.engine.url.render_as_string(hide_password=False)}
    # Nothing is written to the pipe: its closing tells the job that this process has died.
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | ONE_THREAD | url) as process:
        try:
            beaten = time.monotonic()
            while process.poll() is None and not stop.wait(POLL_SECONDS):
                if time.monotonic() - beaten > HEARTBEAT_SECONDS:
                    beaten = time.monotonic()
                    if not _heartbeat(store, job_id):
                        break
        finally:
            process.kill()
    fail_job(store, job_id, STOPPED)


def _heartbeat(store: Store, job_id: int) -> bool:
    """Whether the job is still wanted."""
    with store.write_transaction() as session:
        job = session.get_one(Job, job_id)
        job.heartbeat_at = now()
        return job.status == "running"
