"""Saying on screen what a column's codes mean, and what unit it is in."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from adcdss.cohorts.reading.cells.numbers import interpretations
from adcdss.cohorts.reading.cells.spelling import code, is_missing, look_up, vocabulary
from adcdss.cohorts.reading.mapping import Mapping
from adcdss.cohorts.reading.survey import MOST_CODES, Survey, distinct_values
from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.measure import Measure
from portal.upload.files import Upload, kept
from portal.widgets import plain, say

MISSING = "missing"
#: A numeric column with more values than this is not a list of codes, though it may have some for missing.
_FEW = 8


def value_codes(
    key: str, upload: Upload, found: Survey, measures: dict[str, Measure], base: Mapping
) -> tuple[dict[str, dict[str, str]], dict[str, float]]:
    """Asks for the codes and factors of these `measures`, which are by header, and returns both by key."""
    columns = {column.header: column for column in found.columns}
    needed = [
        header
        for header, measure in measures.items()
        if measure.key in base.codes
        or columns[header].factor != 1
        or _unclear(columns[header].values, measure)
    ]
    keys = {measure.key for measure in measures.values()}
    codes = {name: table for name, table in base.codes.items() if name not in keys}
    factors = {name: factor for name, factor in base.factors.items() if name not in keys}
    for header in st.multiselect("Columns with codes or another unit", list(measures), needed):
        measure = measures[header]
        place = f"{key}-codes-{header}-{measure.key}"
        values = kept(
            upload.name, place, upload.token, partial(distinct_values, upload.sources, columns, header)
        )
        say(f"{header}, read as {measure.label}", "strong")
        with st.container(horizontal=True):
            given = base.codes.get(measure.key, {})
            table = _meanings(place, [] if isinstance(values, InvalidInput) else values, measure, given)
            if not measure.choices:
                factor = float(columns[header].factor)
                factors[measure.key] = st.number_input(
                    "Multiply by", value=factor, format="%g", key=place, width=150
                )
        if table:
            codes[measure.key] = codes.get(measure.key, {}) | table
    return codes, {name: factor for name, factor in factors.items() if factor not in (0, 1)}


def _unclear(values: Sequence[str], measure: Measure) -> list[str]:
    """The values that the reader would refuse."""
    unclear = []
    for value in values:
        if is_missing(value) or look_up(value, vocabulary(measure)) is not None:
            continue
        if measure.choices or measure.rejects(list(interpretations(value, measure).values())).all():
            unclear.append(value)
    return unclear


def _meanings(place: str, values: list[str], measure: Measure, given: dict[str, str]) -> dict[str, str]:
    """Asks what each value means, starting from those `given`, and returns the answers. "" is missing."""
    if len(values) > (MOST_CODES if measure.choices else _FEW):
        unclear = _unclear(values, measure)
        values = unclear if len(unclear) <= _FEW else []
        values += st.multiselect("Other codes", [], accept_new_options=True, key=f"{place}-more", width=220)
    coded = set(map(code, given))
    uncoded = [value for value in values if code(value) not in coded]
    meanings = {}
    for value in dict.fromkeys([*given, *uncoded]):
        before = given.get(value)
        if before == "":
            before = MISSING
        options = [*_possible(measure), MISSING]
        if before and before not in options:
            options.append(before)
        meanings[value] = st.selectbox(
            f"{plain(value[:40])} means",
            options,
            index=options.index(before) if before else None,
            placeholder="As written" if measure.choices else "As written, or type a number",
            accept_new_options=not measure.choices,
            key=f"{place}-{value}",
            width=220,
        )
    return {value: "" if meaning == MISSING else meaning for value, meaning in meanings.items() if meaning}


def _possible(measure: Measure) -> Sequence[str]:
    return measure.choices or [f"{value:g}" for value in measure.allowed]
