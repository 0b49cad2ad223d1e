"""Import patients: bring in a clinic's existing patients and visits from a spreadsheet."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from adcdss.cohorts.reading.mapping import Mapping
from adcdss.cohorts.reading.roster import EXTRAS
from adcdss.cohorts.reading.survey import survey
from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.catalogue import DIAGNOSES
from adcdss.domain.measures.measure import Catalogue
from adcdss.domain.text import day, moment
from adcdss.services.admin.measures import read_catalogue
from adcdss.services.records.patient_import import (
    ImportView,
    import_patients,
    import_progress,
    preview_import,
)
from portal.errors import attempt
from portal.session import context
from portal.upload.files import (
    choose_date_order,
    choose_files,
    clear_files,
    kept,
    show_problems,
    show_remarks,
)
from portal.upload.mapping import mapping_in_use, match_columns
from portal.widgets import done, notice, say

NAME = "patients"
#: Matching starts from nothing: only cohorts have saved mappings.
BASE = Mapping()
PREVIEWED = 200
COLUMNS = ["Number", "Name", "Born", "Record", "Visit", "Diagnosis", "Results"]


@st.fragment(run_every=1)
def watch_assessing() -> None:
    job = import_progress(context())
    if not (job and job.unfinished):
        st.rerun()
    st.progress(job.progress, f"Assessing the imported visits. You can leave this page. {job.step}.")


def show_last_import() -> None:
    if not (job := import_progress(context())):
        return
    if job.unfinished:
        watch_assessing()
    elif job.status == "done":
        notice("success", f"Your import of {moment(job.at)} is complete. {job.step}")
    else:
        notice("warning", "Your last import is stored, but its assessing stopped. Import it again to finish.")


def new_rows(view: ImportView, catalogue: Catalogue) -> pd.DataFrame:
    """Tabulate what the import would add: a row for each new visit, or for a new patient who has none."""
    rows: list[list[str | None]] = []
    changed = [patient for patient in view.patients if patient.visits or not patient.patient_id]
    for patient in changed[:PREVIEWED]:
        details = patient.details
        record = "Existing" if patient.patient_id else "New"
        who = [details.number, details.name, day(details.birth_date), record]
        for visit in patient.visits:
            results = ", ".join(f"{catalogue[key].label} {value:.10g}" for key, value in visit.values.items())
            rows.append([*who, day(visit.day), DIAGNOSES.get(visit.diagnosis or ""), results])
        if not patient.visits:
            rows.append([*who, None, None, None])
    return pd.DataFrame(rows, columns=COLUMNS)


def offer(view: ImportView, catalogue: Catalogue, store: Callable[[], ImportView]) -> None:
    show_remarks(view.remarks)
    counts = {
        "New patients": view.new_patients,
        "Already registered": len(view.patients) - view.new_patients,
        "New visits": view.new_visits,
        "Visits already stored": view.skipped_visits,
    }
    for column, (label, count) in zip(st.columns(4), counts.items(), strict=True):
        column.metric(label, f"{count:,}")
    if view.new_patients or view.new_visits:
        st.dataframe(new_rows(view, catalogue), hide_index=True, placeholder="–", alt="What will be added")
        say(f"Up to {PREVIEWED} patients are shown. New visits are assessed, and may raise flags.", "quiet")
    elif view.unassessed:
        say("Nothing in this file is new. Importing it assesses the visits that have no assessment yet.")
    else:
        notice("success", "Everything in this file is already in the records.")
        return
    if st.button("Import", type="primary"):
        with attempt(), st.spinner("Importing…"):
            view = store()
            clear_files(NAME)
            done(f"Imported. New patients: {view.new_patients:,}. New visits: {view.new_visits:,}.")


catalogue = read_catalogue(context())
st.title("Import patients", anchor=False)
show_last_import()
say(
    "Give a row for each visit, with columns such as Patient ID, Surname, First name, Date of birth, Sex, "
    "Visit date, MoCA, FAQ and Diagnosis. You will see what is new before anything is stored, and "
    "nothing already in a record is changed."
)
if upload := choose_files(NAME, "The clinic's spreadsheet"):
    with st.columns(2)[0]:
        dates = choose_date_order(upload)
    found = kept(NAME, "survey", upload.token, partial(survey, upload.sources, catalogue, BASE, EXTRAS))
    still_matching = False
    if not isinstance(found, InvalidInput):
        still_matching = match_columns(upload, found, BASE, catalogue, EXTRAS)
    mapping = mapping_in_use(upload, BASE)
    request = (context(), upload.sources, mapping, dates)
    view = kept(NAME, "preview", (upload.token, mapping, dates), partial(preview_import, *request))
    if isinstance(view, InvalidInput):
        show_problems(view.problems)
    elif not still_matching:
        offer(view, catalogue, partial(import_patients, *request))
