"""One case: its reasons, its history and the steps that can be taken on it."""

from dataclasses import replace

import streamlit as st

from adcdss.domain.clinic.cases import NOTES, CaseStep, CaseView, HistoryLine
from adcdss.domain.clinic.entry import date_of
from adcdss.domain.clinic.flags import URGENCIES
from adcdss.domain.text import day, moment
from adcdss.services.worklist.cases import read_case, work_case
from portal.errors import attempt
from portal.navigation import page
from portal.record.drafts import Draft
from portal.record.patient import identity_line, turn_to
from portal.session import context
from portal.widgets import Tone, done, facts, say, span, tag

#: By urgency.
_TONES: tuple[Tone, ...] = ("error", "warning", "neutral")
_DONE = {
    "acknowledge": "Acknowledged",
    "assign": "Assigned",
    "book": "Booked",
    "escalate": "Escalated",
    "decide": "Meeting's decision",
    "close": "Closed",
}


def reasons_line(case: CaseView) -> str:
    reasons = " ".join(span(reason.text) for reason in case.reasons) or span("No reason stands.", "quiet")
    return f'<div class="reasons">{tag(URGENCIES[case.urgency], _TONES[case.urgency])} {reasons}</div>'


def case_lines(case: CaseView) -> str:
    tags = [tag(case.status.capitalize(), "info")]
    if case.overdue:
        tags.append(tag(f"Overdue since {day(case.due_date)}", "error"))
    elif case.status != "closed":
        tags.append(span(f"Due {day(case.due_date)}", "quiet"))
    return identity_line(case.patient, *tags, span(case.owner or "Unassigned", "quiet")) + reasons_line(case)


def draw_case(case_id: int) -> None:
    case, history, staff = read_case(context(), case_id)
    st.html(case_lines(case))
    if case.actions:
        turn_to(case.patient.id)
        st.page_link(page("record"), label="Open the record", query_params={"patient": str(case.patient.id)})
        with st.container(border=True):
            _draw_steps(case, staff)
    say("History", "strong")
    draw_history(history)


def draw_history(history: list[HistoryLine]) -> None:
    rows = []
    for event in reversed(history):
        what = _DONE.get(event.action, event.action.capitalize())
        rows.append((moment(event.at), f"{what} ({event.who}). {event.note}"))
    facts(rows)


def take_step(case: CaseView, draft: Draft, label: str, step: CaseStep, typed_day: str = "") -> None:
    """Draw a button that takes the step, on the case as it was before the user began to fill the step in.

    Leaving a field redraws the page an instant before the click, too late for a change to have been read.
    """
    drawn = draft.kept("drawn", {"revision": case.revision})
    seen = drawn["revision"]
    pressed = st.button(label, type="primary", key=draft.key(f"take-{step.action}"))
    nothing_filled_in = step == CaseStep(step.action) and not typed_day
    if pressed or nothing_filled_in:
        drawn["revision"] = case.revision
    if pressed:
        with attempt():
            work_case(context(), case.id, seen, replace(step, day=date_of("Date", typed_day)))
            draft.clear()
            done(f"{_DONE[step.action]}: saved.", page("worklist") if step.action == "close" else None)


def _draw_steps(case: CaseView, staff: dict[int, str]) -> None:
    draft = Draft(f"case-{case.id}", lasting=True)
    actions = [action for action in case.actions if action != "decide"]
    action = st.segmented_control(
        "Next step",
        actions,
        default=actions[0],
        required=True,
        format_func=str.capitalize,
        key=draft.key("step"),
    )
    owner: int | None = None
    when = ""
    with st.grid(3):
        if action == "assign":
            owner = st.selectbox("Owner", staff, None, staff.__getitem__, **draft.field("owner"))
            when = draft.date("due", "New due date (optional)", None)
        elif action == "book":
            when = draft.date("appointment", "Appointment", None)
    note = st.text_input("Reason" if action in NOTES else "Note (optional)", **draft.field(f"note-{action}"))
    take_step(case, draft, f"{action.capitalize()} case", CaseStep(action, note, owner), when)
