"""Reading, renewing and replaying assessments."""

from adcdss.domain.clinic.record import AssessmentView
from adcdss.domain.errors import Conflict
from adcdss.domain.results.base import Result, Withheld
from adcdss.services.assessment.unchecked.assessing import reassess, run_version
from adcdss.services.assessment.unchecked.issued import assessment_view, findings_of, open_assessment
from adcdss.services.core.operation import Context, read_operation, write_operation
from adcdss.services.records.unchecked.history import visit_table
from adcdss.services.records.unchecked.patient_access import open_visit


def read_assessment(ctx: Context, assessment_id: int) -> AssessmentView:
    """As it was issued. No model is loaded."""
    with read_operation(ctx, "assessment.read") as op:
        return assessment_view(op, assessment_id)


def renew_assessment(ctx: Context, visit_id: int) -> None:
    """Assess this visit and later ones with the live models. The earlier assessments are kept."""
    with write_operation(ctx, "assessment.make") as op:
        patient, visit = open_visit(op, visit_id)
        if visit.voided:
            raise Conflict("This visit was voided.")
        reassess(op.store, op.session, patient, visit.visit_date, force=True)


def replay_assessment(ctx: Context, assessment_id: int) -> dict[str, Result | Withheld]:
    """What each of its own model versions says today about its own stored inputs."""
    with read_operation(ctx, "assessment.replay") as op:
        assessment, _ = open_assessment(op, assessment_id)
        history = visit_table(assessment.inputs)
        return {
            finding.method: run_version(
                op.store, op.session, finding.version_id, history, assessment.csf_assay
            )
            for finding in findings_of(op, assessment)
        }
