"""Choosing what to train on."""

import streamlit as st

from adcdss.domain.modelling.methods import METHODS
from adcdss.domain.text import day
from adcdss.services.admin.measures import read_catalogue
from adcdss.services.governance.studies import drop_measures, read_adopted
from adcdss.services.governance.training import Confirmed, start_training
from portal.errors import attempt
from portal.governance.card import labels
from portal.session import context
from portal.widgets import done, line, list_row, say, span


def draw_training(cohorts: dict[int, str], confirmed: Confirmed) -> None:
    """Draw the form that starts a training, and any adopted measures.

    `cohorts` names the uploaded ones by id, latest first.
    """
    if since := confirmed.last_training:
        say(f"The last training was on {day(since.astimezone())}. New confirmed outcomes: {confirmed.new:,}.")
    with st.form(f"train-{len(cohorts)}"):
        with st.grid(2, min_column_width=380):
            latest = list(cohorts)[:1]
            chosen = st.multiselect("Train on these uploaded cohorts", cohorts, latest, cohorts.__getitem__)
            with st.container(gap="xsmall"):
                own = st.checkbox(
                    "Train on this clinic's confirmed visits",
                    value=confirmed.visits > 0 and not cohorts,
                    disabled=not confirmed.visits,
                )
                say(_outcomes(confirmed), "quiet")
        methods = st.pills(
            "Methods",
            METHODS,
            selection_mode="multi",
            default=list(METHODS),
            format_func=METHODS.__getitem__,
            wrap=True,
        )
        if st.form_submit_button("Train", type="primary"):
            with attempt():
                start_training(context(), chosen, methods, own)
                done("Training has started. It goes on if you leave this page.")
    for method, keys in read_adopted(context()).items():
        text = f"{METHODS[method]} trains on these measures alone: {labels(keys, read_catalogue(context()))}."
        if list_row(f"recipe-{method}", line(span(text))).button("Use every measure", key=f"drop-{method}"):
            with attempt():
                drop_measures(context(), method)
                done("The next training uses every measure.")


def _outcomes(confirmed: Confirmed) -> str:
    if not confirmed.visits:
        return "There are none yet. A visit counts once a clinician records its CDR or a diagnosis."
    return (
        f"Visits with a clinician's CDR or diagnosis: {confirmed.visits:,}; "
        f"patients: {confirmed.people:,}. Patients who opted out are left out."
    )
