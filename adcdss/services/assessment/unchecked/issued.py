"""A stored assessment as the view that callers get."""

from collections.abc import Iterator
from datetime import date

import pandas as pd
from sqlmodel import select

from adcdss.domain.clinic.patient import CONFOUNDERS, PatientDetails
from adcdss.domain.clinic.record import AssessmentView, FindingView
from adcdss.domain.modelling.cohort import same_assay
from adcdss.domain.modelling.methods import METHODS
from adcdss.domain.plain import from_plain
from adcdss.domain.results import RESULTS
from adcdss.domain.results.base import Result, Withheld
from adcdss.models.method import Model
from adcdss.services.admin.unchecked.catalogue import catalogue_in
from adcdss.services.assessment.unchecked.assessing import usable_history
from adcdss.services.core.operation import Operation
from adcdss.services.governance.unchecked.live_models import basis_of, live_versions, load_model
from adcdss.services.records.unchecked.history import visit_table
from adcdss.services.records.unchecked.patient_access import details_at, details_of, open_visit
from db.records import Assessment, Finding, Patient


def assessment_view(op: Operation, assessment_id: int, as_issued: bool = False) -> AssessmentView:
    """Build the view of a stored assessment. No model is loaded.

    Its cautions name the confounders that the record notes today, or with `as_issued` those that it did then.
    """
    assessment, patient = open_assessment(op, assessment_id)
    findings = {
        row.method: FindingView(row.method, result_of(row), basis_of(op.store, op.session, row.version_id))
        for row in findings_of(op, assessment)
    }
    details = details_at(op.session, patient, assessment.at) if as_issued else details_of(patient)
    versions = {method: finding.basis.version_id for method, finding in findings.items()}
    return AssessmentView(
        id=assessment.id,
        visit_id=assessment.visit_id,
        visit_date=date.fromisoformat(assessment.inputs[-1]["visit_date"]),
        at=assessment.at,
        findings=findings,
        cautions=tuple(_cautions(op, assessment, details, findings)),
        outdated=versions != live_versions(op.session),
    )


def model_and_history(op: Operation, assessment_id: int, method: str) -> tuple[Model, pd.DataFrame]:
    """Load the version and the inputs behind one finding, for a service that explores it further."""
    assessment, _ = open_assessment(op, assessment_id)
    version_id = op.get(Finding, (assessment.id, method)).version_id
    history = visit_table(assessment.inputs)
    usable = usable_history(op.store, op.session, version_id, history, assessment.csf_assay)
    return load_model(op.store, op.session, version_id), usable


def open_assessment(op: Operation, assessment_id: int) -> tuple[Assessment, Patient]:
    assessment = op.get(Assessment, assessment_id)
    return assessment, open_visit(op, assessment.visit_id)[0]


def findings_of(op: Operation, assessment: Assessment) -> list[Finding]:
    rows = op.session.exec(select(Finding).where(Finding.assessment_id == assessment.id))
    return sorted(rows, key=lambda row: list(METHODS).index(row.method))


def result_of(row: Finding) -> Result | Withheld:
    if row.withheld:
        return Withheld(row.withheld)
    return from_plain(RESULTS[row.method], row.result)


def _cautions(
    op: Operation, assessment: Assessment, details: PatientDetails, findings: dict[str, FindingView]
) -> Iterator[str]:
    if confounders := [CONFOUNDERS[key].lower() for key in details.background.confounders]:
        yield f"The record notes what may lower this patient's scores: {', '.join(confounders)}."
    has_csf = not assessment.inputs[-1].keys().isdisjoint(catalogue_in(op.session).csf_keys)
    other = [
        METHODS[m] for m, f in findings.items() if not same_assay(assessment.csf_assay, f.basis.csf_assay)
    ]
    if has_csf and other:
        yield (
            f"CSF values were left out of {', '.join(other)}: the clinic and the reference cohort "
            "are not both recorded as using the same assay."
        )
    if "risk" in findings and not assessment.signals["risk_may_flag"]:
        care_setting = findings["risk"].basis.care_setting
        yield f"The risk comes from a {care_setting} cohort, unlike this clinic, so it raises no flag."
