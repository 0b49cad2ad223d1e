"""Describing a measure that the catalogue lacks. It becomes the site's when a cohort that has it is saved."""

import re
from typing import Any

import streamlit as st

from adcdss.cohorts.reading.cells.spelling import name_key
from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.measure import MODALITIES, Catalogue, Measure
from portal.errors import attempt
from portal.widgets import say

_WORSE = {"unknown": "Learn it from the cohort", "lower": "Lower is worse", "higher": "Higher is worse"}


def own_measures(key: str, catalogue: Catalogue) -> Catalogue:
    """Draws the form for a new measure, and returns the catalogue with those described so far."""
    added: list[Measure] = st.session_state.setdefault(f"{key}-measures", [])
    with st.expander("Add a measure of your own"), st.form(f"{key}-measure", border=False), attempt():
        first, second = st.columns(3), st.columns(4)
        label = first[0].text_input("Measure's name", placeholder="ACE-III", max_chars=120).strip()
        described: dict[str, Any] = {
            "modality": first[1].selectbox("Kind", list(MODALITIES), None, MODALITIES.__getitem__),
            "worse": first[2].selectbox("Direction", list(_WORSE), format_func=_WORSE.__getitem__),
            "min": second[0].number_input("Lowest possible", value=None, format="%g"),
            "max": second[1].number_input("Highest possible", value=None, format="%g"),
            "unit": second[2].text_input("Unit", max_chars=20).strip(),
            "seconds": second[3].number_input("Seconds to give", 0, value=None),
        }
        if st.form_submit_button("Add measure"):
            known = catalogue.extended(added)
            if name_key(label) in {name_key(measure.label) for measure in known.values()}:
                raise InvalidInput("There is a measure of this name already. Choose it in the list below.")
            measure = Measure(_key_for(label, known), label, **described)
            known.extended([measure])  # refuses a measure that is described wrongly
            added.append(measure)
            say(f"{label} can now be chosen for a column below.")
    return catalogue.extended(added)


def _key_for(label: str, known: Catalogue) -> str:
    """A key for a new measure: its label's words in ASCII, with a number if that key is taken."""
    words = (re.sub("[^a-z0-9]", "", name_key(word)) for word in re.split(r"[\s\-_/]+", label))
    stem = "_".join(filter(None, words))[:50]
    if not stem[:1].isalpha():
        stem = f"measure_{stem}".rstrip("_")
    key = stem
    number = 1
    while key in known:
        number += 1
        key = f"{stem}_{number}"
    return key
