"""The clinician's diagnosis and plan for a visit."""

from typing import Any

import streamlit as st

from adcdss.domain.clinic.entry import CONFIDENCES, OpinionEntry, date_of
from adcdss.domain.clinic.record import VisitView
from adcdss.domain.clinic.summary import AGREEMENT, opinion_facts
from adcdss.domain.measures.catalogue import DIAGNOSES
from adcdss.services.records.visits import record_opinion
from portal.errors import attempt
from portal.record.drafts import Draft
from portal.session import context, user
from portal.widgets import done, facts, notice


def draw_opinion(visit: VisitView) -> None:
    if user().may("opinion.record"):
        _form(visit)
    elif not visit.opinions:
        notice("info", "The clinician has recorded no diagnosis or plan for this visit yet.")
    for opinion in reversed(visit.opinions):
        with st.container(border=True):
            facts(opinion_facts(opinion))


def _form(visit: VisitView) -> None:
    draft = Draft(f"opinion-{visit.id}")
    standing = draft.begun_from(visit.opinion)
    was = standing.entry if standing else OpinionEntry()

    def choice(name: str, label: str, names: dict[Any, str], value: object) -> Any:
        start = list(names).index(value) if value in names else None
        return st.selectbox(label, names, start, names.__getitem__, placeholder="Choose", **draft.field(name))

    confidences = {word: word.capitalize() for word in CONFIDENCES}
    with st.grid(4, min_column_width=170):
        diagnosis = choice("diagnosis", "Diagnosis", DIAGNOSES, was.diagnosis)
        confidence = choice("confidence", "Confidence", confidences, was.confidence)
        agrees = choice("agrees", "With the portal's assessment", AGREEMENT, was.agrees)
        review = draft.date("review", "Next review", was.next_review)
    plan = st.text_area("Plan", was.plan, **draft.field("plan"))
    if st.button("Save diagnosis and plan", type="primary", key=draft.key("save")):
        with attempt():
            entry = OpinionEntry(diagnosis, confidence, agrees, plan, date_of("Next review", review))
            record_opinion(context(), visit.id, standing.id if standing else None, entry)
            draft.clear()
            done("Diagnosis and plan saved.")
    draft.offer_restart(standing != visit.opinion)
