"""The risk tab: a hundred people like this one, then each horizon, the drivers and the course."""

import streamlit as st

from adcdss.domain.clinic.record import AssessmentView
from adcdss.domain.results.risk import RiskResult, within
from adcdss.reporting.charts.risk import driver_bars, people_grid, risk_by_horizon, risk_course
from portal.assessment.panels.chart_pair import chart_pair
from portal.session import is_dark
from portal.widgets import draw_chart, facts, say


def draw(result: RiskResult, assessment: AssessmentView) -> None:
    dark = is_dark()
    people, horizons = chart_pair("risk")
    with people:
        st.subheader("Of 100 people like this", anchor=False)
        draw_chart(people_grid(result, dark))
    with horizons:
        st.subheader("How soon", anchor=False)
        draw_chart(risk_by_horizon(result, dark))
    say(result.how_sure, "quiet")
    drivers, course = chart_pair("drivers")
    with drivers:
        st.subheader("What drives it", anchor=False)
        say(result.how_driven, "quiet")
        draw_chart(driver_bars(result, dark))
    with course:
        st.subheader("Visit by visit", anchor=False)
        if len(result.course) > 1:
            say("Each point uses only what was known at that visit. The band is its range.", "quiet")
            draw_chart(risk_course(result, dark))
        else:
            say("This is the first visit with a risk. Its course appears after the next.", "quiet")
    with st.expander("Who the patient is compared with"):
        facts(_reference(result))


def _reference(result: RiskResult) -> list[tuple[str, str]]:
    group = result.reference
    rows = [
        ("Cohort", group.name),
        ("Followed up", f"{group.people:,} people without dementia, from {group.visits:,} visits"),
        ("Ages", f"{int(group.ages[0])} to {int(group.ages[1])}" if group.ages else ""),
    ]
    for horizon, events in group.events.items():
        rows.append((f"Dementia {within(horizon)} of a visit", f"{events:,} people"))
    return rows
