"""The assessment's documents: the report, the patient's sheet, exports, and the GP letter with its editor."""

from dataclasses import asdict
from urllib.parse import urlencode

import streamlit as st

from adcdss.domain.clinic.documents import LETTER_PARTS, LetterText, SheetChoices
from adcdss.domain.clinic.record import Record, VisitView
from adcdss.services.records.documents import read_letter, save_letter
from portal.errors import attempt
from portal.record.drafts import Draft
from portal.session import context
from portal.widgets import done, notice, say


def draw_documents(record: Record, visit: VisitView) -> None:
    report, sheet, exports = st.columns(3, border=True)
    with report:
        say("Report", "strong")
        say("For the record: every result of this visit, with its charts and its basis.", "quiet")
        _link("Report (PDF)", f"visit/{visit.id}/report.pdf")
    with sheet:
        _draw_sheet(visit)
    with exports:
        say("For another system", "strong")
        say("All of this patient's visits.", "quiet")
        _link("FHIR R4 bundle", f"patient/{record.patient.id}/fhir.json")
        _link("Spreadsheet (CSV)", f"patient/{record.patient.id}/visits.csv")
    with st.container(border=True):
        _draw_letter(visit)


def _draw_sheet(visit: VisitView) -> None:
    say("Patient sheet", "strong")
    say("Large print. Ask what the patient wants to know.", "quiet")
    labels = {"plan": "Diagnosis and plan", "risk": "Dementia risk", "apoe": "APOE result"}
    usual = asdict(SheetChoices())
    switches = {}
    for key, label in labels.items():
        ticked = st.checkbox(label, usual[key], f"sheet-{visit.id}-{key}")
        switches[key] = "1" if ticked else "0"
    _link("Patient sheet (PDF)", f"visit/{visit.id}/patient-sheet.pdf?{urlencode(switches)}")


def _draw_letter(visit: VisitView) -> None:
    draft = Draft(f"letter-{visit.id}")
    stored = read_letter(context(), visit.id)
    begun = draft.begun_from(stored)
    say("GP letter", "strong")
    say("Your words go beside the results, diagnosis and plan, which come from the record.", "quiet")
    with st.grid(2, min_column_width=300):
        typed = {
            key: st.text_area(label, getattr(begun.words, key), height=100, **draft.field(key))
            for key, label in LETTER_PARTS.items()
        }
    label = "Include the computer's estimate, in a box of its own"
    with_estimates = st.checkbox(label, begun.words.with_estimates, **draft.field("box"))
    words = LetterText(**typed, with_estimates=with_estimates)
    unsaved = words != begun.words
    with st.container(horizontal=True, vertical_alignment="center"):
        saving = st.button("Save letter", type="primary", key=draft.key("save"))
        _link("GP letter (PDF)", f"visit/{visit.id}/letter.pdf", disabled=unsaved)
        if unsaved:
            say("Save your changes to print or copy them.", "quiet")
    if saving:
        with attempt():
            save_letter(context(), visit.id, begun.id, words)
            draft.clear()
            done("Letter saved.")
    elif excess := words.excess(visit.opinion.entry.plan if visit.opinion else ""):
        notice("warning", excess)
    draft.offer_restart(begun.id != stored.id)
    if not unsaved:
        with st.expander("The letter as text to paste"):
            st.code(stored.text, None, wrap_lines=True)


def _link(label: str, path: str, disabled: bool = False) -> None:
    st.link_button(label, f"/documents/{path}", icon=":material/download:", disabled=disabled)
