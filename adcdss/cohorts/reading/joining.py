"""Rows of one or several tables to one row per visit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adcdss.cohorts.reading.alignment import aligned
from adcdss.cohorts.reading.findings import Findings, quoted
from adcdss.cohorts.reading.layouts.layout import (
    BIRTH_DATE,
    BIRTH_YEAR,
    ENTRY_AGE,
    RANK,
    SCHEDULED,
    VISIT,
    VISIT_CODE,
    VISIT_LABEL,
)
from adcdss.cohorts.reading.layouts.redcap import EVENT, INSTANCE, INSTRUMENT, REDCAP
from adcdss.cohorts.reading.plan import SheetPlan
from adcdss.cohorts.reading.rows import ROW, TABLE
from adcdss.domain.measures.measure import BACKGROUND, Catalogue

#: On a row that describes a person, and is no visit.
_PERSONAL = "_personal"
_BOOKKEEPING = (
    ROW,
    TABLE,
    RANK,
    VISIT,
    VISIT_CODE,
    VISIT_LABEL,
    SCHEDULED,
    EVENT,
    INSTRUMENT,
    INSTANCE,
    _PERSONAL,
    "person_id",
)
_LIFELONG = ("sex", "education_years", "apoe4", "outcome_dementia", "outcome_age", "site", "synthetic")
_CLOCKS = ("visit_date", "years", "age")


def join_rows(
    tables: Sequence[pd.DataFrame],
    plans: Sequence[SheetPlan],
    catalogue: Catalogue,
    kept: Sequence[str],
    findings: Findings,
) -> pd.DataFrame:
    """Visits in the order of their first rows. `kept` are a caller's keys, which describe the person."""
    lifelong = [*_LIFELONG, ENTRY_AGE, BIRTH_DATE, BIRTH_YEAR, *kept]
    facts = {*lifelong, *(k for k, m in catalogue.items() if m.modality in BACKGROUND and k != "age")}
    marked = [_marked(rows, facts, len(tables) > 1).assign(**{TABLE: n}) for n, rows in enumerate(tables)]
    rows = pd.concat(marked, ignore_index=True)
    if "person_id" not in rows:
        findings.remark("No column identifies people, so each row is taken as a different person.")
        ids = (rows.index + 1).astype(str).str.zfill(len(str(len(rows))))  # padded, to keep the file's order
        return rows.assign(person_id=ids)
    rows[RANK] = rows[RANK].fillna(0) if RANK in rows else 0
    study, redcap = bool(plans[0].layout.study), any(plan.layout is REDCAP for plan in plans)
    if len(tables) > 1 and not study:
        rows = aligned(rows, rows[_PERSONAL], plans, catalogue, findings)
    rows = rows.drop(columns=VISIT_LABEL, errors="ignore")
    visits = _merged(rows, _visit_numbers(rows, names_rule=study), plans, findings)
    if "age" in visits and not study:
        visits = _with_enrolment(visits, facts, redcap, findings)
    return _spread(visits, facts, lifelong, len(tables) > 1 or redcap, keep_unseen=bool(kept))


def _marked(rows: pd.DataFrame, facts: set[str], one_of_several: bool) -> pd.DataFrame:
    """Marks the rows of a demographics table, and undated rows that hold nothing but such facts."""
    others = [key for key in rows if key not in facts and key not in _BOOKKEEPING]
    if not (one_of_several and set(others) <= set(_CLOCKS) and facts & set(rows)):
        return rows.assign(**{_PERSONAL: rows[others].isna().all(axis=1)})
    if others == ["age"] and "person_id" in rows and rows["person_id"].is_unique:
        rows = rows.rename(columns={"age": ENTRY_AGE})
    return rows.assign(**{_PERSONAL: True})


def _codes(rows: pd.DataFrame, key: str) -> np.ndarray:
    """A number for each distinct value, and -1 for none."""
    return pd.factorize(rows[key])[0] if key in rows else np.full(len(rows), -1)


def _visit_numbers(rows: pd.DataFrame, names_rule: bool) -> np.ndarray:
    """Which rows are one visit: those of one date, or else one `years`, one name, or one exact age.

    In a study's tables the name comes first, as a visit's tests are spread over several days. A row that
    lacks one of these borrows it from the person's rows that share the other.
    """
    person, table = _codes(rows, "person_id"), rows[TABLE].to_numpy()
    name, date, years, age = (_codes(rows, key) for key in (VISIT, *_CLOCKS))
    marks = [name, _codes(rows, VISIT_CODE), date, years] if names_rule else [date, years, name]
    if "age" in rows:  # two visits can fall in one year of age
        marks.append(np.where(rows["age"] % 1 > 0, age, -1))
    mark = np.full(len(rows), -1)
    for other in marks:
        if not ((mark < 0) & (other >= 0)).any():
            continue
        lenders = pd.Series(mark).where(mark >= 0).groupby([person, other])
        lent = lenders.transform("min").where(lambda low: low == lenders.transform("max"))  # noqa: B023
        mark = np.where((mark < 0) & (other >= 0), lent.fillna(pd.Series(other + mark.max() + 1)), mark)
    mark = mark.astype(int)
    if (loose := mark < 0).any():
        mark[loose] = mark.max() + 1 + _undated_numbers(rows[loose], person[loose], age[loose])
    # Where no table has a person twice and no dates differ, the tables describe one visit.
    by_person = pd.DataFrame({"table": table, "mark": np.where(loose, np.nan, mark)}).groupby(person)
    single = (by_person["table"].transform("nunique") == by_person["table"].transform("size")) & (
        by_person["mark"].transform("nunique") <= 1
    )
    return pd.factorize(person * (mark.max() + 2) + np.where(single, 0, mark + 1))[0]


def _undated_numbers(rows: pd.DataFrame, person: np.ndarray, age: np.ndarray) -> np.ndarray:
    """The nth different row of a person at one age is the same visit in every table. Facts are one row."""
    content = pd.util.hash_pandas_object(rows.drop(columns=[ROW]), index=False)
    seen = pd.Series(pd.factorize(content)[0]).groupby([person, age, rows[TABLE].to_numpy()])
    nth = np.where(rows[_PERSONAL], 0, seen.rank(method="dense").to_numpy(dtype=int))
    return pd.factorize((age + 1) * (nth.max() + 1) + nth)[0]


def _merged(
    rows: pd.DataFrame, visit: np.ndarray, plans: Sequence[SheetPlan], findings: Findings
) -> pd.DataFrame:
    shared = np.bincount(visit)[visit] > 1
    if not shared.any():
        return rows
    parts = rows[shared].assign(_number=visit[shared])
    parts = parts.sort_values([key for key in (_PERSONAL, RANK, "visit_date") if key in rows], kind="stable")
    # A study's tables date the same visit a few days apart; the earliest stands.
    loose = {*_CLOCKS, "site"} if plans[0].layout.study else set()
    keys = [key for key in rows if key not in _BOOKKEEPING and key not in loose]
    # ADNI takes demographics again at each phase's screening, under the same name: those are no rivals.
    retaken = np.where(parts[_PERSONAL] & bool(loose), _codes(parts, "visit_date"), -1)
    alike = parts.groupby(["_number", RANK, retaken], sort=False)
    peers, first = alike.ngroup(), alike[keys].transform("first")
    for key in keys:
        clash = parts[key].notna() & (parts[key] != first[key])
        if clash.any():
            _report_clashes(parts[parts[key].notna()], key, clash, peers, plans, findings)
            parts[key] = parts[key].mask(peers.isin(peers[clash]))
    if len(plans) == 1 and not plans[0].layout.entries:
        count = len(parts) - parts["_number"].nunique()
        findings.remark(f"Rows that repeat or continue a visit were joined to it ({count:,}).")
    merged = parts.groupby("_number").first()
    return pd.concat([rows[~shared].set_axis(visit[~shared]), merged]).sort_index().reset_index(drop=True)


def _report_clashes(
    rows: pd.DataFrame,
    key: str,
    clash: pd.Series,
    peers: pd.Series,
    plans: Sequence[SheetPlan],
    findings: Findings,
) -> None:
    cells = rows[["person_id", TABLE, ROW, key]].assign(peers=peers)
    first = cells.drop_duplicates("peers").set_index("peers")
    for _, table, row, value, group in cells[clash[cells.index]].itertuples(index=False):
        person, other_table, other_row, other = first.loc[group]
        place = f"row {other_row}" + f" of {plans[other_table].sheet.name}" * int(other_table != table)
        message = (
            f"{quoted(person)} has two values of {key.removeprefix('_')} for one visit: "
            f"{_shown(value)} here and {_shown(other)} in {place}"
        )
        findings.bad_cell(message, plans[table].sheet.name, row, plans[table].header_of(key))


def _shown(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else quoted(str(value).removesuffix(" 00:00:00"))


def _with_enrolment(visits: pd.DataFrame, facts: set[str], redcap: bool, findings: Findings) -> pd.DataFrame:
    """An age with no date and no result is no visit. First, or beside demographics, it is that at entry."""
    others = [key for key in visits if key not in (*facts, *_BOOKKEEPING, "age")]
    bare, person = visits["age"].notna() & visits[others].isna().all(axis=1), visits["person_id"]
    if not bare.any():
        return visits
    # Some files repeat the demographics on every row, so only the first of those marks the enrolment.
    described = visits.filter(["sex", "education_years"]).notna().any(axis=1)
    enrols = bare & (~person.duplicated() | (described & (described.groupby(person).cumsum() == 1)))
    seen = visits[~bare & ~visits[_PERSONAL].astype(bool)].reindex(columns=["person_id", *_CLOCKS])
    first = seen.sort_values(["visit_date", "years"], kind="stable").drop_duplicates("person_id")
    ageless = first[first["age"].isna()]
    if not redcap:  # it may be a visit whose date is missing, unless the first dated one has no age
        bare = enrols = enrols & person.isin(ageless["person_id"][ageless["visit_date"].notna()])
    if unplaced := int((bare & ~enrols).sum()):
        findings.remark(f"Ages in later events with no date and no result were left out ({unplaced:,}).")
    entry = visits["age"].where(enrols).groupby(person).transform("min")
    entry = entry.mask(person.isin(first["person_id"][first["age"].notna()]))
    if entry.notna().any():
        findings.remark("An age with no date and no result was taken as the age at the first visit.")
    entry = visits[ENTRY_AGE].fillna(entry) if ENTRY_AGE in visits else entry
    age = visits["age"].mask(bare).fillna(entry[ageless.index].where(enrols.groupby(person).transform("any")))
    return visits.assign(**{"age": age, ENTRY_AGE: entry, _PERSONAL: visits[_PERSONAL] | bare})


def _spread(
    visits: pd.DataFrame, facts: set[str], lifelong: list[str], sparse: bool, keep_unseen: bool
) -> pd.DataFrame:
    """Gives what is recorded once for a person to all of their visits, and drops rows that held only that."""
    personal, person = visits[_PERSONAL].astype(bool), visits["person_id"]
    spare = personal & ~personal.groupby(person).transform("all")
    if not (sparse or spare.any()):
        return visits
    for key in (key for key in visits if key in facts):
        donors = visits[key] if key in lifelong else visits[key].where(_is_undated(visits) & spare)
        visits[key] = visits[key].fillna(donors.groupby(person).transform("first"))
    # People who are only in a demographics table were never seen.
    unseen = personal & visits[TABLE].isin(set(visits[TABLE]) - set(visits[TABLE][~personal]))
    return visits[~spare & ~(unseen & ((~personal).any() and not keep_unseen))].reset_index(drop=True)


def _is_undated(visits: pd.DataFrame) -> pd.Series:
    return visits[[key for key in _CLOCKS if key in visits]].isna().all(axis=1)
