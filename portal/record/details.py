"""A patient's details: registering them, reading them and changing them."""

import streamlit as st

from adcdss.domain.clinic.entry import date_of, value_of
from adcdss.domain.clinic.patient import BACKGROUND_TEXTS, CONFOUNDERS, Background, PatientDetails
from adcdss.domain.clinic.record import Record
from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.catalogue import CATALOGUE, SEXES
from adcdss.domain.text import day, moment
from adcdss.services.records.patients import find_duplicates, register_patient, update_patient
from portal.errors import attempt
from portal.navigation import page
from portal.record.drafts import Draft
from portal.record.patient import draw_patients
from portal.session import context, user
from portal.widgets import done, facts, notice, say


class _DetailsForm:
    """Draws the fields at once. `details` reads them, and may refuse."""

    def __init__(self, draft: Draft, was: PatientDetails | None) -> None:
        def text(label: str, value: object) -> str:
            return st.text_input(label, str(value or ""), autocomplete="off", **draft.field(label))

        with st.grid(3, min_column_width=170):
            self.names = (
                text("Record number", was and was.number),
                text("Family name", was and was.family_name),
                text("Given name", was and was.given_name),
            )
            self.born = draft.date("Birth date", was.birth_date if was else None)
            start = SEXES.index(was.sex) if was and was.sex else None
            self.sex = st.selectbox(
                "Sex", SEXES, start, str.capitalize, placeholder="Choose", **draft.field("sex")
            )
            self.education = text("Years of education", was and _number(was.education_years))
        self.background = _background_fields(draft, was.background if was else Background(), bool(was))
        label = "The patient opted out: never train a model on their visits"
        self.opted_out = st.checkbox(label, bool(was and was.opted_out), **draft.field("opted out"))

    def details(self) -> PatientDetails:
        if (born := date_of("Birth date", self.born)) is None:
            raise InvalidInput("The birth date is needed.")
        education = value_of(CATALOGUE["education_years"], self.education)
        return PatientDetails(*self.names, born, self.sex, education, self.background, self.opted_out)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:g}"


def _background_fields(draft: Draft, was: Background, expanded: bool) -> Background:
    with st.expander("History, medication and informant", expanded), st.grid(2, min_column_width=260):
        texts = {
            name: st.text_area(label, getattr(was, name), 80, **draft.field(name))
            for name, label in BACKGROUND_TEXTS.items()
        }
        label, field = "What may spoil a test", draft.field("confounders")
        spoilers = st.multiselect(label, CONFOUNDERS, was.confounders, CONFOUNDERS.__getitem__, **field)
    return Background(**texts, confounders=tuple(spoilers))


def draw_registration() -> None:
    draft = Draft("registration")
    fields = _DetailsForm(draft, None)
    anyway = st.session_state.get(draft.key("anyway"))
    if not (st.button("Register", type="primary") or anyway):
        return
    with attempt():
        details, warned = fields.details(), draft.kept("warned", list[PatientDetails]())
        if not (anyway and details in warned) and (alike := find_duplicates(context(), details)):
            warned.append(details)
            notice("warning", "This person may already be registered. Open their record, or register anyway.")
            draw_patients(alike, "alike")
            st.button("Register anyway", key=draft.key("anyway"))
            return
        patient_id = register_patient(context(), details)
        draft.clear()
        done("Patient registered.", page("record"), patient=patient_id)


def draw_details(record: Record) -> None:
    draft = Draft("details")
    if user().may("patient.update") and st.toggle("Edit details", **draft.field("editing")):
        _edit(draft, record)
    else:
        facts(_described(record.patient.details))
    for change in reversed(record.changes):
        before = "; ".join(f"{name} was {value or 'empty'}" for name, value in change.before.items())
        say(f"Changed {moment(change.at)} by {change.who} ({change.reason}): {before}", "quiet")


def _edit(draft: Draft, record: Record) -> None:
    was = draft.begun_from(record.patient)
    fields = _DetailsForm(draft, was.details)
    reason = st.text_input("Reason for the change", **draft.field("reason"))
    if st.button("Save details", type="primary", key=draft.key("save")):
        with attempt():
            update_patient(context(), was.id, was.revision, fields.details(), reason)
            draft.clear()
            done("Details saved.")
    draft.offer_restart(was.revision != record.patient.revision)


def _described(details: PatientDetails) -> dict[str, str]:
    background = details.background
    shown = {
        "Birth date": day(details.birth_date),
        "Sex": (details.sex or "").capitalize(),
        "Years of education": _number(details.education_years),
        **{label: getattr(background, name) for name, label in BACKGROUND_TEXTS.items()},
        "What may spoil a test": ", ".join(CONFOUNDERS[key] for key in background.confounders),
        "Used to train models": "No: opted out" if details.opted_out else "Yes",
    }
    return {label: value or "Not recorded" for label, value in shown.items()}
