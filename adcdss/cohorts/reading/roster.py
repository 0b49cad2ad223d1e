"""A clinic's spreadsheet as named patients and their visits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import pandas as pd

from adcdss.cohorts.reading.layouts.spreadsheet import Extra
from adcdss.cohorts.reading.mapping import DateOrder, Mapping
from adcdss.cohorts.reading.reader import Source, read_sources
from adcdss.domain.clinic.entry import NOT_ENTERED
from adcdss.domain.errors import InvalidInput, Problem
from adcdss.domain.measures.measure import BACKGROUND, Catalogue
from adcdss.domain.text import match_key

#: An import is one transaction, during which nobody else can save.
MOST_ROWS = 20_000
MOST_VALUES = 400_000
EXTRAS = (
    Extra("family_name", "text", ("surname", "last name", "nachname", "nom")),
    Extra("given_name", "text", ("given names", "first name", "forename", "forenames", "vorname", "prénom")),
    Extra("full_name", "text", ("patient name", "name", "patient")),
    Extra("birth_date", "date", ("date of birth", "dob", "born", "geburtsdatum", "date de naissance")),
)
#: The fields of a patient's details that a file can give.
FACTS = {
    "family_name": "family name",
    "given_name": "given name",
    "birth_date": "date of birth",
    "sex": "sex",
    "education_years": "education",
}


@dataclass(frozen=True)
class Place:
    file: str
    row: int

    def problem(self, message: str) -> Problem:
        return Problem(message, self.file, self.row)


@dataclass(frozen=True)
class ListedVisit:
    place: Place
    day: date
    values: dict[str, float]
    diagnosis: str | None


@dataclass
class ListedPatient:
    place: Place
    number: str
    #: Those of FACTS that the file gives.
    facts: dict[str, Any] = field(default_factory=dict)
    visits: list[ListedVisit] = field(default_factory=list)


@dataclass(frozen=True)
class Roster:
    #: By the `match_key` of the record number.
    patients: dict[str, ListedPatient]
    remarks: tuple[str, ...]
    #: Where rows contradict each other. They are listed with those that contradict the clinic's records.
    problems: tuple[Problem, ...]


def read_roster(
    sources: Sequence[Source], mapping: Mapping | None, catalogue: Catalogue, dates: DateOrder | None
) -> Roster:
    mapping = replace(mapping or Mapping(), measures=())  # only an admin defines a measure
    parsed = read_sources(sources, mapping, catalogue=catalogue, dates=dates, extras=EXTRAS)
    visits = parsed.cohort.visits
    keys = [key for key in catalogue if key in visits and key not in NOT_ENTERED]
    if not parsed.identified:
        raise InvalidInput("No column holds the record number. Name it Patient ID, or match it.")
    if len(visits) > MOST_ROWS or visits[keys].count().sum() > MOST_VALUES:
        raise InvalidInput(f"Import up to {MOST_ROWS:,} visits and {MOST_VALUES:,} results at a time.")
    patients: dict[str, ListedPatient] = {}
    problems: list[Problem] = []
    for cells in pd.concat([visits, parsed.extras], axis=1).to_dict("records"):
        row = {str(key): cell for key, cell in cells.items() if not pd.isna(cell)}
        place = Place(row["file"], row["row"])
        patient = patients.setdefault(match_key(row["person_id"]), ListedPatient(place, row["person_id"]))
        values = {key: row[key] for key in keys if key in row}
        problems += map(place.problem, _add_facts(patient, row))
        problems += map(place.problem, _add_visit(patient, place, row, values, catalogue))
    return Roster(patients, parsed.remarks, tuple(problems))


def differing(one: dict[str, Any], other: dict[str, Any]) -> list[str]:
    """The names of the facts that both know, and differently. A name may be whole or in two parts."""
    found = []
    words, other_words = name_words(one), name_words(other)
    if not (words <= other_words or other_words <= words):
        found.append("name")
    for key, label in FACTS.items():
        both_know = one.get(key) is not None and other.get(key) is not None
        if not key.endswith("_name") and both_know and one[key] != other[key]:
            found.append(label)
    return found


def name_words(facts: dict[str, Any]) -> frozenset[str]:
    """The `match_key` of each word in a patient's name."""
    name = f"{facts.get('given_name', '')} {facts.get('family_name', '')}"
    return frozenset(map(match_key, name.replace("-", " ").split())) - {""}


def _add_facts(patient: ListedPatient, row: dict[str, Any]) -> Iterator[str]:
    """Gives the patient the row's facts that they lack, and yields a message if others differ."""
    facts = {key: row[key] for key in FACTS if key in row}
    if "birth_date" in facts:
        facts["birth_date"] = facts["birth_date"].date()
    if "full_name" in row and "family_name" not in row:
        # Only a comma says which part is the family name. Without one, the name is kept whole.
        family, _, given = row["full_name"].partition(",")
        name = {"family_name": family.strip()}
        if given:
            name["given_name"] = given.strip()
        facts = name | facts
    if clashes := differing(patient.facts, facts):
        yield f"Row {patient.place.row} gives this record number another {' and '.join(clashes)}."
    patient.facts = facts | patient.facts


def _add_visit(
    patient: ListedPatient, place: Place, row: dict[str, Any], values: dict[str, float], catalogue: Catalogue
) -> Iterator[str]:
    """Gives the patient the row's visit, if it holds one, and yields what is wrong with it."""
    if "visit_date" not in row:
        if "diagnosis" in row or any(catalogue[key].modality not in BACKGROUND for key in values):
            yield "These results have no visit date."
    elif values or "diagnosis" in row:
        day = row["visit_date"].date()
        if twin := next((visit for visit in patient.visits if visit.day == day), None):
            yield f"Row {twin.place.row} has a visit of this patient on the same day."
        patient.visits.append(ListedVisit(place, day, values, row.get("diagnosis")))
