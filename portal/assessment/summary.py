"""The opening of an assessment: every method in a sentence, and the visit's own results."""

import streamlit as st

from adcdss.domain.clinic.record import AssessmentView, VisitView
from adcdss.domain.clinic.summary import (
    CONCERNING,
    REASSURING,
    UNCLEAR,
    Statement,
    scores_in_words,
    summarise,
)
from adcdss.domain.measures.measure import Catalogue
from adcdss.domain.modelling.methods import METHODS
from portal.widgets import Tone, draw_cautions, line, notice, say, span, tag

_TONES: dict[str | None, Tone] = {
    REASSURING: "info",
    UNCLEAR: "warning",
    CONCERNING: "error",
    None: "neutral",
}


def draw_headline(assessment: AssessmentView) -> None:
    if not assessment.findings:
        notice("info", "No model was live at this visit, so it shows cut-offs alone. An admin can train one.")
    elif (summary := summarise(assessment)).disagree:
        notice("warning", summary.headline)
    else:
        say(summary.headline, "lead")


def draw_statements(assessment: AssessmentView) -> None:
    cards = "".join(map(_card, summarise(assessment).statements))
    if assessment.findings:
        st.html(f'<div class="statements">{cards}</div>')
    draw_cautions(assessment.all_cautions)


def results_line(values: dict[str, float], catalogue: Catalogue) -> str:
    return line(
        *(tag(text, "warning" if past else "neutral") for text, past in scores_in_words(values, catalogue))
    )


def draw_results(visit: VisitView, catalogue: Catalogue) -> None:
    st.html(line(span("Recorded at this visit", "strong")) + results_line(visit.current.values, catalogue))
    if visit.current.note:
        say(visit.current.note, "quiet")


def _card(statement: Statement) -> str:
    leaning = tag(statement.leaning or "No result", _TONES[statement.leaning])
    heading = line(span(METHODS[statement.method], "strong"), leaning)
    sentence = span(statement.sentence, "" if statement.leaning else "quiet")
    return f'<div class="statement">{heading}{sentence}</div>'
