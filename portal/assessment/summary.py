"""The opening of an assessment: every method in a sentence, and the visit's own results."""

import streamlit as st

from adcdss.domain.clinic.record import AssessmentView, VisitView
from adcdss.domain.clinic.summary import (
    CONCERNING,
    LEANINGS,
    REASSURING,
    UNCLEAR,
    Statement,
    scores_in_words,
    summarise,
)
from adcdss.domain.measures.measure import Catalogue
from adcdss.domain.modelling.methods import METHODS
from portal.widgets import Tone, draw_cautions, line, notice, say, span, tag

_TONES: dict[str, Tone] = {REASSURING: "info", UNCLEAR: "warning", CONCERNING: "error"}


def draw_headline(assessment: AssessmentView) -> None:
    if not assessment.findings:
        notice("info", "No model was live at this visit, so it shows cut-offs alone. An admin can train one.")
    elif (summary := summarise(assessment)).disagree:
        notice("warning", summary.headline)
    else:
        say(summary.headline, "lead")


def draw_statements(assessment: AssessmentView) -> None:
    if assessment.findings:
        cards = "".join(_card(statement) for statement in summarise(assessment).statements)
        st.html(f'<div class="statements">{cards}</div>')
    draw_cautions(assessment.all_cautions)


def results_line(values: dict[str, float], catalogue: Catalogue) -> str:
    """Return the HTML of a tag for each score, marked if it is past a cut-off."""
    tags = [tag(text, "warning" if past else "neutral") for text, past in scores_in_words(values, catalogue)]
    return line(*tags)


def draw_results(visit: VisitView, catalogue: Catalogue) -> None:
    st.html(line(span("Recorded at this visit", "strong")) + results_line(visit.current.values, catalogue))
    if visit.current.note:
        say(visit.current.note, "quiet")


def _card(statement: Statement) -> str:
    if statement.leaning:
        leaning = tag(LEANINGS[statement.leaning], _TONES[statement.leaning])
        sentence = span(statement.sentence)
    else:
        leaning = tag("No result")
        sentence = span(statement.sentence, "quiet")
    heading = line(span(METHODS[statement.method], "strong"), leaning)
    return f'<div class="statement">{heading}{sentence}</div>'
