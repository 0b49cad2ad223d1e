"""A visit's assessments as they were issued: renewing the latest, and reading or replaying any."""

import streamlit as st

from adcdss.domain.clinic.record import AssessmentView, VisitView
from adcdss.domain.modelling.methods import METHODS
from adcdss.domain.text import moment
from adcdss.services.assessment.assessments import read_assessment, renew_assessment, replay_assessment
from portal.assessment.summary import draw_statements
from portal.errors import attempt
from portal.session import context, user
from portal.widgets import done, list_row, notice, say, span


def offer_renewal(assessment: AssessmentView) -> None:
    if assessment.outdated and user().may("assessment.make"):
        row = list_row("renew", span("The live models have changed since this assessment was issued."))
        if row.button("Assess with the live models"):
            with attempt():
                renew_assessment(context(), assessment.visit_id)
                done("Assessed again. The earlier assessment is kept.")


def draw_issues(visit: VisitView) -> None:
    label = f"Assessments issued for this visit ({len(visit.assessments)})"
    with st.expander(label, key="issues", on_change="rerun") as expander:
        if not expander.open:
            return
        names = {issued.id: f"No. {issued.id}, {moment(issued.at)}" for issued in reversed(visit.assessments)}
        chosen = read_assessment(context(), st.selectbox("Issued", names, 0, names.__getitem__, width=320))
        versions = (f"{METHODS[m]} {finding.basis.version_id}" for m, finding in chosen.findings.items())
        say(f"Model versions: {', '.join(versions) or 'none'}", "quiet")
        draw_statements(chosen)
        if user().may("assessment.replay") and chosen.findings and st.button("Replay under its own versions"):
            _replay(chosen)


def _replay(assessment: AssessmentView) -> None:
    replayed = replay_assessment(context(), assessment.id)
    if changed := [m for m, result in replayed.items() if result != assessment.findings[m].result]:
        today = (f"{METHODS[m]}: {getattr(replayed[m], 'sentence', 'no result')}" for m in changed)
        notice("warning", "\n".join(["Replayed today, these differ in some figure or wording:", *today]))
    else:
        notice("success", "Replayed today, every result is the same as was issued.")
