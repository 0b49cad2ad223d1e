import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import update

from adcdss.domain.modelling.methods import METHODS
from adcdss.services.core.audit_chain import first_break
from adcdss.services.governance.training import start_training
from adcdss.services.governance.unchecked import training_job as training
from adcdss.services.jobs import progress as jobs
from adcdss.services.jobs.unchecked.queue import STALE, STOPPED, claim_job, fail_stale_jobs
from adcdss.services.jobs.unchecked.runner import run_job
from db.base import now
from db.learning import Activation, Job, ModelVersion
from tests.clinic import IMPAIRED
from tests.databases import url_of
from tests.governance import job, rated
from tests.running import ADCDSS

linux = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds the job's process in /proc")


def models(clinic):
    return clinic.rows(ModelVersion), clinic.rows(Activation)


def eventually(found):
    deadline = time.monotonic() + 180
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


@contextmanager
def mid_training(clinic, tmp_path):
    """The real `adcdss worker`, a training that it has begun, and the id of that training's process."""
    job_id = start_training(clinic.admin, 1, [*METHODS])
    command = [ADCDSS, "worker", "--data-dir", tmp_path / "trained"]
    environment = os.environ | {"ADCDSS_DATABASE_URL": url_of(clinic.store) or ""}
    with subprocess.Popen(command, env=environment) as worker:
        try:
            eventually(lambda: job(clinic, job_id).progress > 0)
            [child] = "".join(
                f.read_text() for f in Path(f"/proc/{worker.pid}/task").glob("*/children")
            ).split()
            yield worker, job_id, int(child)
        finally:
            worker.terminate()


@linux
@pytest.mark.parametrize("killed", ["the worker", "the job's process"])
def test_a_kill_mid_training_leaves_a_failed_job_and_the_live_models(trained_clinic, tmp_path, killed):
    clinic, before = trained_clinic, models(trained_clinic)
    with mid_training(clinic, tmp_path) as (worker, job_id, child):
        clinic.visit(patient := clinic.patient(), IMPAIRED | {"cdr_sb": 9})
        assert job(clinic, job_id).status == "running"
        os.kill(worker.pid if killed == "the worker" else child, signal.SIGKILL)
        eventually(lambda: has_ended(child) and not job(clinic, job_id).unfinished)
    assert (job(clinic, job_id).status, job(clinic, job_id).step) == ("failed", STOPPED)
    assert models(clinic) == before and first_break(clinic.store) is None
    assert clinic.record(patient).visits[0].current.values["cdr_sb"] == 9


@linux
def test_cancelling_ends_the_process_and_the_worker_takes_the_next_job(trained_clinic, tmp_path):
    clinic = trained_clinic
    with mid_training(clinic, tmp_path) as (_, job_id, child):
        jobs.cancel_job(clinic.admin, job_id)
        following = start_training(clinic.admin, clinic.cohort(rated(), "Small"), ["severity"])
        eventually(lambda: not job(clinic, following).unfinished)
        assert has_ended(child)
    assert [job(clinic, id_).status for id_ in (job_id, following)] == ["cancelled", "done"]
    assert len(clinic.rows(ModelVersion)) == len(METHODS) + 1


def test_a_job_that_nobody_vouches_for_is_failed_and_cannot_finish_later(clinic):
    job_id = start_training(clinic.admin, clinic.cohort(rated()), ["severity"])
    claim_job(clinic.store)
    fail_stale_jobs(clinic.store)
    assert job(clinic, job_id).status == "running"
    with clinic.store.write_transaction() as session:
        session.exec(update(Job).values(heartbeat_at=now() - 2 * STALE))
    fail_stale_jobs(clinic.store)
    run_job(clinic.store, job_id)
    assert (job(clinic, job_id).status, models(clinic)) == ("failed", ([], []))


def test_a_job_cancelled_at_its_last_step_stores_nothing(clinic, monkeypatch):
    job_id, card = (
        start_training(clinic.admin, clinic.cohort(rated()), ["severity"]),
        training.held_out_card,
    )

    def card_then_cancel(*arguments):
        made = card(*arguments)
        jobs.cancel_job(clinic.admin, job_id)
        return made

    monkeypatch.setattr(training, "held_out_card", card_then_cancel)
    clinic.finish_jobs()
    assert (job(clinic, job_id).status, models(clinic)) == ("cancelled", ([], []))


def test_a_double_click_is_one_job_and_a_cancelled_one_is_never_started(clinic):
    cohort = clinic.cohort(rated())
    [job_id] = {start_training(clinic.admin, cohort, ["severity"]) for _ in range(2)}
    jobs.cancel_job(clinic.user("another-admin", ["admin"]), job_id)
    assert claim_job(clinic.store) is None
    assert start_training(clinic.admin, cohort, ["severity"]) != job_id


def test_a_fault_shows_a_reference_and_not_its_own_words(clinic, monkeypatch):
    def fail(*_):
        raise ValueError("A-001 scored 12")

    monkeypatch.setattr(training, "held_out_card", fail)
    job_id = start_training(clinic.admin, clinic.cohort(rated()), ["severity"])
    clinic.finish_jobs()
    ended = job(clinic, job_id)
    assert ended.status == "failed" and "reference" in ended.step and "A-001" not in ended.step
