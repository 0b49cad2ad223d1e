"""One method's finding: its sentence, its picture, its cautions, and its basis one click away."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from adcdss.domain.clinic.record import AssessmentView
from adcdss.domain.clinic.summary import basis_facts, no_model
from adcdss.domain.measures.measure import Catalogue
from adcdss.domain.results.base import Withheld
from portal.assessment.panels import boundary, protocol, risk, severity
from portal.widgets import draw_cautions, facts, notice, say

SYNTHETIC = "These results come from models trained on synthetic people. They must not guide anyone's care."
#: What draws each method's result.
PANELS: dict[str, Callable[[Any, AssessmentView], None]] = {
    "severity": severity.draw,
    "boundary": boundary.draw,
    "risk": risk.draw,
    "protocol": protocol.draw,
}


def answered(assessment: AssessmentView, method: str) -> Any:
    """Return the method's Result. Where there is none, say why on screen and return None."""
    finding = assessment.findings.get(method)
    if finding is None:
        notice("info", no_model(method))
    elif isinstance(finding.result, Withheld):
        notice("info", finding.result.reason)
    else:
        return finding.result
    return None


def draw_finding(assessment: AssessmentView, method: str, catalogue: Catalogue) -> None:
    if result := answered(assessment, method):
        say(result.sentence, "lead")
        draw_cautions(result.cautions)
        PANELS[method](result, assessment)
        draw_basis(assessment, method, catalogue)


def draw_synthetic_notice(assessment: AssessmentView) -> None:
    if assessment.synthetic:
        notice("neutral", SYNTHETIC)


def draw_basis(assessment: AssessmentView, method: str, catalogue: Catalogue) -> None:
    with st.expander("Basis of this result"):
        facts(basis_facts(assessment, method, catalogue))
