"""Retraining all five methods with their held-out figures, as the portal's worker process does it."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from adcdss.cohorts.synthetic import synthesise
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.modelling.methods import METHODS
from adcdss.services.admin.installation import open_store
from adcdss.services.governance.training import start_training
from adcdss.services.jobs import progress as jobs
from adcdss.services.jobs.unchecked.queue import claim_job
from adcdss.services.jobs.worker import ONE_THREAD
from benchmarks import bench_boundary, bench_risk, bench_severity
from benchmarks.timing import Timing, process_cost
from tests.clinic import Clinic

SIZES = (2000, 16_000, 160_000)


def run() -> Iterator[Timing]:
    everyone = synthesise(max(SIZES) // 4, seed=5)
    for visits in SIZES:
        cohort, size = everyone.with_visits(everyone.visits.iloc[:visits]), f"{visits:,} visits"
        taken, memory = _retraining(cohort)
        if visits > SIZES[0]:
            yield Timing("Retrain all five", size, taken, remark=memory)
            continue
        # The DSI and the protocol cost the baseline nothing, and it gets no held-out figures.
        searches = [module.paper_search(cohort) for module in (bench_boundary, bench_risk, bench_severity)]
        for name, counted in (("the papers' three searches", searches), ("without severity's", searches[:2])):
            times, extrapolated = zip(*counted, strict=True)
            yield Timing("Retrain all five", size, taken, name, sum(times), any(extrapolated), memory)


def _retraining(cohort: Cohort) -> tuple[float, str]:
    with TemporaryDirectory() as folder:
        clinic = Clinic(open_store(Path(folder)))
        start_training(clinic.admin, clinic.cohort(cohort.visits), [*METHODS])
        command = [
            sys.executable,
            "-m",
            "adcdss.services.jobs.unchecked.runner",
            str(claim_job(clinic.store)),
        ]
        url = {"ADCDSS_DATABASE_URL": str(clinic.store.engine.url)}
        cost = process_cost(command, os.environ | ONE_THREAD | url)
        job = jobs.list_jobs(clinic.admin)[0]
        clinic.store.engine.dispose()
    assert job.status == "done" and "not trained" not in job.step, job.step
    return cost
