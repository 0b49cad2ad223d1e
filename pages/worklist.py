"""Worklist: the flagged cases, and one case at a time to work on."""

from typing import Any

import streamlit as st

from adcdss.domain.clinic.cases import STATUSES, CaseFilter
from adcdss.domain.clinic.flags import KINDS, URGENCIES
from adcdss.services.worklist.cases import list_cases
from portal.navigation import page
from portal.record.patient import id_in_address
from portal.session import context, user
from portal.widgets import OPEN, list_row, notice
from portal.worklist.agenda import agenda, toggle
from portal.worklist.case import case_lines, draw_case


def choice(key: str, label: str, names: dict[Any, str], everything: str = "Any") -> Any:
    """Draw a filter that outlives a change of page. Return the chosen key of `names`, or None for all."""
    return st.selectbox(
        label,
        names,
        None,
        names.__getitem__,
        f"worklist-{key}",
        placeholder=everything,
        persist_state="session",
    )


if case_id := id_in_address("case"):
    st.page_link(page("worklist"), label="Back to the worklist", icon=":material/arrow_back:")
    st.title("Case", anchor=False)
    draw_case(case_id)
    st.stop()

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Worklist", anchor=False)
    if chosen := len(agenda()):
        st.page_link(
            page("meeting"), label=f"Start the meeting ({chosen} chosen)", query_params={"place": "0"}
        )
overview = st.container(horizontal=True)
with st.grid(5, min_column_width=120, vertical_alignment="bottom"):
    status = choice("status", "Status", {status: status.capitalize() for status in STATUSES}, "All open")
    urgency = choice("urgency", "Urgency", dict(enumerate(URGENCIES)))
    kind = choice("kind", "Reason", KINDS)
    owner = choice("owner", "Owner", {"me": "Me", "nobody": "Nobody"}, "Anyone")
    overdue = st.checkbox("Overdue only", key="worklist-overdue", persist_state="session")
owner_id = user().id if owner == "me" else None
wanted = CaseFilter(status, urgency, kind, owner_id, unassigned=owner == "nobody", overdue=overdue)
paging = f"worklist-page-{wanted}"
worklist = list_cases(context(), wanted, st.session_state.get(paging, 1))

days = worklist.median_days_to_close
overview.metric("Open", f"{worklist.open:,}", border=True)
overview.metric("Overdue", f"{worklist.overdue:,}", border=True)
overview.metric("Median days to close", "None yet" if days is None else f"{days:.0f}", border=True)

if not worklist.cases:
    unfiltered = (
        "No case is open. Patients appear here when a result, an overdue review or a clinician flags them."
    )
    notice("info", unfiltered if wanted == CaseFilter() else "No case matches these filters.")
for case in worklist.cases:
    row = list_row(case.id, case_lines(case))
    if case.actions:
        row.checkbox("Meeting", case.id in agenda(), f"agenda-{case.id}", on_change=toggle, args=(case.id,))
    row.page_link(page("worklist"), label="Open", icon=OPEN, query_params={"case": str(case.id)})
if worklist.pages > 1:
    st.pagination(worklist.pages, key=paging)
