"""My cases: the open cases that a coordinator has assigned to this clinician."""

import streamlit as st

from adcdss.services.worklist.cases import list_own_cases
from portal.navigation import page
from portal.session import context
from portal.widgets import OPEN, list_row, nothing_yet, say
from portal.worklist.case import case_lines, draw_history

st.title("My cases", anchor=False)
cases, pages = list_own_cases(context(), st.session_state.get("my-cases-page", 1))
if not cases:
    nothing_yet("You own no open case. A case appears here when a coordinator assigns it to you.")
say("Most urgent first. A case stays here until it is closed or reassigned.", "quiet")
for case, history in cases:
    row = list_row(case.id, case_lines(case))
    with row.popover("History", key=f"history-{case.id}"):
        draw_history(history)
    row.page_link(page("record"), label="Open", icon=OPEN, query_params={"patient": str(case.patient.id)})
if pages > 1:
    st.pagination(pages, key="my-cases-page")
