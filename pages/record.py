"""Record: the timeline, a new visit, earlier visits and the patient's details."""

from functools import partial

import streamlit as st

from adcdss.services.worklist.cases import raise_concern
from portal.errors import attempt
from portal.record.details import draw_details
from portal.record.drafts import Draft
from portal.record.patient import open_record
from portal.record.timeline import draw_timeline
from portal.record.visit_form import draw_new_visit
from portal.record.visit_list import draw_visits
from portal.session import context, user
from portal.widgets import done, draw_tabs
from portal.worklist.case import reasons_line

record = open_record("Record")
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Record", anchor=False)
    if user().may("case.raise"):
        draft = Draft("concern")
        with st.popover("Flag for the coordinator", icon=":material/flag:", key=draft.key("open")):
            concern = st.text_area("Your concern", width=360, **draft.field("text"))
            if st.button("Raise flag", type="primary"):
                with attempt():
                    raise_concern(context(), record.patient.id, concern)
                    draft.clear()
                    done("The patient is on the coordinator's list.")
if record.case:
    st.html(reasons_line(record.case))

views = {
    "Timeline": draw_timeline,
    "New visit": draw_new_visit,
    "Visits": draw_visits,
    "Details": draw_details,
}
if not user().may("visit.record"):
    del views["New visit"]
first = "New visit" if "New visit" in views and not record.all_visits else "Timeline"
draw_tabs(
    {name: partial(draw, record) for name, draw in views.items()}, f"record-tab-{record.patient.id}", first
)
