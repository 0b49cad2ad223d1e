"""Assessment: the summary, each method in turn, the clinician's opinion and the documents."""

import streamlit as st

from adcdss.domain.text import day
from adcdss.reporting.charts.severity import severity_bar
from portal.assessment.documents import draw_documents
from portal.assessment.findings import draw_finding, draw_synthetic_notice
from portal.assessment.issued import draw_issues, offer_renewal
from portal.assessment.summary import draw_headline, draw_results, draw_statements
from portal.navigation import page
from portal.record.opinion import draw_opinion
from portal.record.patient import choose_visit, open_assessment, open_record
from portal.session import is_dark, user
from portal.widgets import draw_chart, draw_tabs, notice

record = open_record("Assessment")
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Assessment", anchor=False)
    visit = choose_visit(record)
assessment = open_assessment(visit)
if visit is not record.visits[-1]:
    latest_day = day(record.visits[-1].current.visit_date)
    notice("warning", f"This is an earlier visit. The latest was on {latest_day}.")
draw_synthetic_notice(assessment)
offer_renewal(assessment)


def draw_summary() -> None:
    draw_headline(assessment)
    if severity := assessment.results.get("severity"):
        draw_chart(severity_bar(severity, is_dark()))
    draw_statements(assessment)
    draw_results(visit, record.catalogue)
    if "dsi" in assessment.results:
        where = {"patient": str(record.patient.id), "visit": str(visit.id)}
        st.page_link(page("fingerprint"), label="See the fingerprint", query_params=where)
    draw_issues(visit)


views = {
    "Summary": draw_summary,
    "Severity": lambda: draw_finding(assessment, "severity", record.catalogue),
    "Healthy boundary": lambda: draw_finding(assessment, "boundary", record.catalogue),
    "Risk": lambda: draw_finding(assessment, "risk", record.catalogue),
    "Next test": lambda: draw_finding(assessment, "protocol", record.catalogue),
    "Diagnosis and plan": lambda: draw_opinion(visit),
}
if user().may("document.issue"):
    views["Documents"] = lambda: draw_documents(record, visit)
draw_tabs(views, f"assessment-tab-{record.patient.id}")
