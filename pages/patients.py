"""Patients: find one, or register one."""

import streamlit as st

from adcdss.services.records.patients import SHOWN, search_patients
from portal.record.details import draw_registration
from portal.record.patient import draw_patients
from portal.session import context
from portal.widgets import draw_tabs, notice, say


def draw_search() -> None:
    hint = "Name, record number or birth date"
    query = st.text_input("Search", type="search", placeholder=hint, live="150ms", autocomplete="off")
    found = search_patients(context(), query)
    if query and not found:
        notice("info", "Nobody matches. Try fewer letters, or register the patient.")
    elif not found:
        notice("info", "There are no patients yet. Import them, or register the patient.")
    elif not query:
        say("Latest registered", "quiet")
    elif len(found) == SHOWN:
        say(f"The first {SHOWN} matches. Type more to narrow them.", "quiet")
    draw_patients(found, "found")


st.title("Patients", anchor=False)
draw_tabs({"Find a patient": draw_search, "Register a patient": draw_registration}, "patients-tab")
