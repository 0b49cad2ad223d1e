"""Asking for a paper's study, reading its tables, and adopting its chosen measures as a recipe."""

from dataclasses import dataclass

from adcdss.domain.clinic.settings import AdoptedMeasures
from adcdss.domain.errors import Conflict, InvalidInput
from adcdss.domain.modelling.card import CHOSEN_MEASURES, Table
from adcdss.domain.modelling.methods import METHODS, STUDIES
from adcdss.domain.plain import from_plain
from adcdss.services.core.operation import Context, Operation, read_operation, write_operation
from adcdss.services.core.stored_settings import load_setting, save_setting
from adcdss.services.governance.unchecked.training_data import uploaded_cohort
from adcdss.services.jobs.unchecked.queue import queue
from db.learning import Job, StoredCohort


@dataclass(frozen=True)
class StudyView:
    method: str
    synthetic: bool
    tables: list[Table]

    @property
    def chosen_measures(self) -> tuple[str, ...]:
        """Empty where the study chooses none."""
        chosen = (table for table in self.tables if table.key == CHOSEN_MEASURES)
        return tuple(str(row[0]) for table in chosen for row in table.rows)


def read_study(ctx: Context, job_id: int) -> StudyView:
    with read_operation(ctx, "model.read") as op:
        return _study(op, job_id)


def read_adopted(ctx: Context) -> dict[str, tuple[str, ...]]:
    with read_operation(ctx, "model.read") as op:
        return load_setting(op.session, AdoptedMeasures).by_method


def adopt_measures(ctx: Context, job_id: int) -> None:
    """Make a study's chosen measures the recipe for later trainings of its method. No version changes."""
    with write_operation(ctx, "model.train") as op:
        study = _study(op, job_id)
        if not study.chosen_measures:
            raise Conflict("That study chose no measures.")
        adopted = load_setting(op.session, AdoptedMeasures).by_method
        save_setting(op.session, AdoptedMeasures(adopted | {study.method: study.chosen_measures}))
        op.detail = f"{study.method} recipe adopted from job {job_id}"


def drop_measures(ctx: Context, method: str) -> None:
    """Go back to training on every measure."""
    with write_operation(ctx, "model.train") as op:
        adopted = load_setting(op.session, AdoptedMeasures).by_method
        if adopted.pop(method, None):
            save_setting(op.session, AdoptedMeasures(adopted))
            op.detail = f"{method} recipe dropped"


def _study(op: Operation, job_id: int) -> StudyView:
    job = op.get(Job, job_id)
    if (job.kind, job.status) != ("study", "done"):
        raise Conflict("That study has no result.")
    synthetic = op.get(StoredCohort, job.cohort_id).synthetic
    return StudyView(STUDIES[job.request["study"]], synthetic, from_plain(list[Table], job.result["tables"]))


def start_study(ctx: Context, cohort_id: int, study: str) -> int:
    with write_operation(ctx, "model.train") as op:
        if study not in STUDIES:
            raise InvalidInput("Choose a study.")
        title = f"{METHODS[STUDIES[study]]} study on {uploaded_cohort(op, cohort_id).name}"
        return queue(op, "study", title, {"study": study, "cohorts": [cohort_id]}, cohort_id)
