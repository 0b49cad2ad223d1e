"""Which columns of a sheet are read, and as what: by a mapping, a known layout, or their names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from adcdss.cohorts.reading.cells.spelling import name_key, tidy
from adcdss.cohorts.reading.files.sheet import Sheet
from adcdss.cohorts.reading.layouts.adni import ADNI_TABLES, ADNIMERGE, AIBL
from adcdss.cohorts.reading.layouts.layout import (
    BIRTH_DATE,
    BIRTH_YEAR,
    VISIT,
    VISIT_LABEL,
    Field,
    Layout,
    Rule,
    as_written,
    coded,
)
from adcdss.cohorts.reading.layouts.nacc import NACC
from adcdss.cohorts.reading.layouts.oasis import OASIS3, OASIS_CROSS_SECTIONAL, OASIS_LONGITUDINAL
from adcdss.cohorts.reading.layouts.redcap import REDCAP
from adcdss.cohorts.reading.layouts.spreadsheet import Extra, Names
from adcdss.cohorts.reading.mapping import Mapping
from adcdss.domain.errors import InvalidInput, Problem
from adcdss.domain.measures.measure import STRUCTURE, Catalogue

STUDIES = (NACC, OASIS3, OASIS_LONGITUDINAL, OASIS_CROSS_SECTIONAL, AIBL, ADNIMERGE, ADNI_TABLES)
SPREADSHEET = Layout("Spreadsheet", lambda sheet: True, ())
#: What a mapping may name beside the keys of the visit table. They serve the reader and are not stored.
AIDS = {"visit": VISIT, "birth_date": BIRTH_DATE, "birth_year": BIRTH_YEAR}


@dataclass(frozen=True)
class PlacedRule:
    """A rule with the position of each of its parts in the sheet."""

    rule: Rule
    positions: tuple[int, ...]


@dataclass(frozen=True)
class SheetPlan:
    sheet: Sheet
    layout: Layout
    rules: tuple[PlacedRule, ...]

    @property
    def keys(self) -> set[str]:
        return {placed.rule.key for placed in self.rules}

    @property
    def used(self) -> dict[int, str]:
        """The key that each column goes into, by position."""
        return {p: placed.rule.key for placed in reversed(self.rules) for p in placed.positions}

    def header_of(self, key: str) -> str | None:
        return next((self.sheet.headers[s.positions[0]] for s in self.rules if s.rule.key == key), None)


class SheetPlanner:
    """Plans sheets under one catalogue and mapping. A mapping without columns only adds codes and factors."""

    def __init__(self, catalogue: Catalogue, mapping: Mapping, extras: Sequence[Extra] = ()) -> None:
        self._catalogue, self._mapping = catalogue, mapping
        self._names = Names(catalogue, extras)
        self._extras = {f"_{extra.key}" for extra in extras}
        self._targets = AIDS | {e.key: f"_{e.key}" for e in extras} | {k: k for k in (*STRUCTURE, *catalogue)}
        declared = [entry for layout in (*STUDIES, REDCAP) for entry in layout.entries]
        headers = mapping.columns or [part.header for entry in declared for part in _as_rule(entry).parts]
        self._headers = {name_key(header) or header for header in headers}
        self._check_keys()

    def knows(self, header: str) -> bool:
        listed = (name_key(header) or header) in self._headers
        return listed or (not self._mapping.columns and header in self._names)

    def plan(self, sheet: Sheet) -> SheetPlan:
        layouts = (REDCAP, SPREADSHEET) if self._mapping.columns else (*STUDIES, REDCAP, SPREADSHEET)
        layout = next(layout for layout in layouts if layout.recognises(sheet))
        named = self._names.match(sheet)
        if layout.study or self._mapping.columns:
            # No layout or mapping may hide that a cohort is synthetic.
            wanted = {"synthetic"} if self._mapping.columns else {"synthetic", *self._extras}
            named = [(position, field) for position, field in named if field.key in wanted]
        columns = self._mapped(sheet) or []
        columns += [column for column in named if column[1].key not in {field.key for _, field in columns}]
        if layout is REDCAP and not (self._mapping.columns and any(f.key == "person_id" for _, f in columns)):
            columns = _with_record_id(sheet, columns)
        columns += [(p, Field(field.header, VISIT_LABEL)) for p, field in columns if field.key == VISIT][:1]
        rules = [*_declared(sheet, layout), *(PlacedRule(_as_rule(field), (p,)) for p, field in columns)]
        if any(placed.rule.key == "age" for placed in rules):
            needless = {BIRTH_DATE, BIRTH_YEAR} - self._extras
            rules = [placed for placed in rules if placed.rule.key not in needless]
        return SheetPlan(sheet, layout, tuple(map(self._recoded, rules)))

    def _mapped(self, sheet: Sheet) -> list[tuple[int, Field]]:
        return [
            (position, Field(header, self._targets[key]))
            for header, key in self._mapping.columns.items()
            for position in find_columns(sheet, header, self._mapping)
        ]

    def _recoded(self, placed: PlacedRule) -> PlacedRule:
        """The mapping's codes come before the layout's, and its factor replaces one in a header."""
        field, key = placed.rule.parts[0], placed.rule.key
        name = (VISIT if key == VISIT_LABEL else key).removeprefix("_")
        if field.key != key:
            return placed
        if codes := self._mapping.codes.get(name):
            field = replace(field, translate=coded(dict(codes.items()), field.translate or as_written))
        field = replace(field, factor=self._mapping.factors.get(name, field.factor))
        return PlacedRule(Rule(key, (field,)), placed.positions)

    def _check_keys(self) -> None:
        mapping, problems = self._mapping, []
        for key in dict.fromkeys([*mapping.columns.values(), *mapping.codes, *mapping.factors]):
            if key not in self._targets:
                near = "".join(f'use "{k}", or ' for k in get_close_matches(key.lower(), self._targets, 1))
                message = f'"{key}" is not a key; {near}declare it under [measures.{key}]'
                problems.append(Problem(message, "the mapping"))
        if problems:
            raise InvalidInput(problems)


def find_columns(sheet: Sheet, header: str, mapping: Mapping) -> list[int]:
    """Where a mapped header is: spelt exactly, or else spelt otherwise and not mapped in its own right."""
    exact = [position for position, found in enumerate(sheet.headers) if found == tidy(header)]
    return exact or [
        position
        for position, name in enumerate(sheet.names)
        if name and name == name_key(header) and sheet.headers[position] not in mapping.columns
    ]


def _as_rule(entry: Field | Rule) -> Rule:
    return entry if isinstance(entry, Rule) else Rule(entry.key, (entry,))


def _declared(sheet: Sheet, layout: Layout) -> list[PlacedRule]:
    positions = {name: position for position, name in reversed(list(enumerate(sheet.names)))}
    return [
        PlacedRule(rule, tuple(positions[name_key(part.header)] for part in rule.parts))
        for rule in map(_as_rule, layout.entries)
        if all(name_key(part.header) in positions and part.when(sheet) for part in rule.parts)
    ]


def _with_record_id(sheet: Sheet, columns: list[tuple[int, Field]]) -> list[tuple[int, Field]]:
    """REDCap's first column is the record, under any name; a `patient_id` field is on only one row."""
    structure = {p for placed in _declared(sheet, REDCAP) for p in placed.positions}
    first_is_record = min(structure) == 1 and all(p != 0 or f.key == "person_id" for p, f in columns)
    if not first_is_record:
        return columns
    others = [(position, field) for position, field in columns if field.key != "person_id"]
    return [(0, Field(sheet.headers[0], "person_id")), *others]
