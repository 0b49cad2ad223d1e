"""The Next test tab: the chance of each stage, and what more testing would add."""

import math

import streamlit as st

from adcdss.domain.clinic.record import AssessmentView
from adcdss.domain.measures.stages import percent
from adcdss.domain.modelling.protocols import duration
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.protocol import LOOK_AHEAD_SECONDS, ProtocolResult
from adcdss.reporting.charts.protocol import next_test_bars, stage_chances
from adcdss.services.assessment.protocols import next_test_after
from portal.errors import attempt
from portal.session import context, is_dark, user
from portal.widgets import draw_chart, notice, say


def draw(result: ProtocolResult, assessment: AssessmentView) -> None:
    draw_chart(stage_chances(result, is_dark()))
    say(
        f"From about {duration(result.seconds)} of testing, against {result.people:,} reference people.",
        "quiet",
    )
    if result.next_tests:
        st.subheader("If you wish to go on" if result.enough else "What to give next", anchor=False)
        say(
            "How much each test should narrow the result, best per minute first, at standard times. The "
            f"chance that about {duration(LOOK_AHEAD_SECONDS)} more changes the stage is "
            f"{percent(result.change_chance)}. This concerns the stage only, not its cause.",
            "quiet",
        )
        draw_chart(next_test_bars(result, is_dark()))
        if user().may("protocol.use"):
            _offer_replanning(assessment.visit_id)


def _offer_replanning(visit_id: int) -> None:
    with st.expander("Plan the rest of the visit", key="replan", on_change="rerun") as section:
        if not section.open:
            return
        with st.container(horizontal=True, vertical_alignment="bottom"):
            minutes = st.number_input("Minutes left", 0, 240, None, placeholder="No limit", width=200)
            informant = st.toggle("An informant is present", True)
        with attempt():
            seconds = math.inf if minutes is None else 60 * minutes
            advice = next_test_after(context(), visit_id, informant, seconds)
            notice("info", advice.reason if isinstance(advice, Withheld) else advice.sentence)
            say("At the clinic's own times. Add a result by correcting the visit in the record.", "quiet")
