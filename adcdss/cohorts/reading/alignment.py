"""Tables that put one visit on different days, because its tests were spread over them."""

import re
from collections.abc import Sequence
from itertools import groupby
from math import isnan
from operator import itemgetter

import numpy as np
import pandas as pd

from adcdss.cohorts.reading.cells.spelling import name_key
from adcdss.cohorts.reading.findings import Findings, quoted
from adcdss.cohorts.reading.layouts.layout import VISIT_LABEL
from adcdss.cohorts.reading.layouts.redcap import EVENT, REDCAP, REDCAP_VISIT_DAYS
from adcdss.cohorts.reading.plan import SheetPlan
from adcdss.cohorts.reading.rows import ROW, TABLE, VISIT_DAYS
from adcdss.domain.measures.measure import Catalogue

#: Dates this close, in different tables, may well be one visit even though nothing names it.
_NEAR_DAYS = 31
#: Such a name is that of one visit, whereas `review` may recur.
_ONCE = r"\d|^bl$|baseline|screen|enrol"
#: A birthday may fall between the days of one visit.
_SLACK = {"age": 1, "years": VISIT_DAYS / 365.25}


def aligned(
    rows: pd.DataFrame,
    personal: pd.Series,
    plans: Sequence[SheetPlan],
    catalogue: Catalogue,
    findings: Findings,
) -> pd.DataFrame:
    """Puts the rows of a named visit on its first day. `personal` rows are no visits.

    Dates alone move nothing: the earlier visit would either gain a later result, or vanish when one arrives.
    """
    clock = next((key for key in ("visit_date", "years") if key in rows), None)
    if clock is None:
        return rows
    most = REDCAP_VISIT_DAYS if all(plan.layout is REDCAP for plan in plans) else VISIT_DAYS
    names = _names(rows)
    if clock == "visit_date" and "years" in rows:
        rows = _with_lent_dates(rows, names)
    times = _times(rows, clock, names)
    first = _first_days(times[~personal[times.index]], most, _rivals(plans, catalogue))
    first = _with_personal(first, times, most)
    _remark_on_splits(times.assign(day=first)[~personal[times.index]], rows, plans, most, findings)
    if not (moved := first != times["day"]).any():
        return rows
    findings.remark(
        f"Rows were joined by name to a visit that another table dates otherwise ({moved.sum():,})."
    )
    visit, rows = [times["person"], first], rows.copy()
    joined = rows.loc[times.index[moved.groupby(visit).transform("any")]]
    joined = joined.loc[personal[joined.index].sort_values(kind="stable").index]
    for key in (key for key in ("visit_date", *_SLACK) if key in rows):
        earliest = joined[key].groupby(visit).transform("first")
        if key != clock:
            earliest = earliest.mask((joined[key] - earliest).abs() > _SLACK[key], joined[key])
        rows.loc[joined.index, key] = earliest
    return rows


def _times(rows: pd.DataFrame, clock: str, names: pd.Series) -> pd.DataFrame:
    """Each person's dated rows in order of time: their table, day and name, and whether that may recur."""
    days = rows[clock] * 365.25 if clock == "years" else (rows[clock] - pd.Timestamp(0)).dt.days
    labels = rows.reindex(columns=[VISIT_LABEL, EVENT]).astype("str")
    recurs = labels[EVENT].isna() & ~labels[VISIT_LABEL].str.contains(_ONCE, case=False)
    times = {"person": pd.factorize(rows["person_id"])[0], "table": rows[TABLE], "day": days, "name": names}
    return pd.DataFrame(times).assign(recurs=recurs)[days.notna()].sort_values(["person", "day"])


def _with_lent_dates(rows: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    """A table that keeps time in years shares no clock with one of dates, so there the name alone decides."""
    visit, dates = [rows["person_id"], names], rows["visit_date"]
    once = rows[ROW].groupby([*visit, rows[TABLE]]).transform("size").groupby(visit).transform("max") == 1
    unshared = rows["years"].notna() & dates.isna() & once
    return rows.assign(visit_date=dates.mask(unshared, dates.groupby(visit).transform("min")))


def _names(rows: pd.DataFrame) -> pd.Series:
    """A number for each visit's name, and NaN for none."""
    labels = rows[VISIT_LABEL] if VISIT_LABEL in rows else pd.Series(np.nan, index=rows.index)
    names = labels.map({label: _name(label) or None for label in labels.dropna().unique()})
    return pd.Series(pd.factorize(names)[0], index=rows.index).where(names.notna())


def _name(label: str) -> str:
    """`Visit 01`, `V1` and `1` are one name, and so are `bl`, `Baseline` and REDCap's `baseline_arm_1`."""
    name = name_key(re.sub(r"(?i)_arm_\d+|\(arm \d.*\)", "", label))
    return "baseline" if name == "bl" else re.sub(r"^(visit|v)?0*(?=\d+$)", "", name)


def _rivals(plans: Sequence[SheetPlan], catalogue: Catalogue) -> list[set[int]]:
    """For each table, those that hold one of its tests."""
    tests = [{key for key in plan.keys if key in catalogue and catalogue[key].is_test} for plan in plans]
    return [{n for n, other in enumerate(tests) if own & other} for own in tests]


def _first_days(times: pd.DataFrame, most: int, rivals: Sequence[set[int]]) -> pd.Series:
    """For each row, the first day of its visit. Days are taken in order, so a later one changes no earlier.

    A day joins the latest visit of its name, unless that has one of its tables: what one table has on two
    days is two visits. A name that `recurs` needs a nearer day, and no test that the visit may have already.
    """
    latest: dict[tuple[int, float], tuple[float, set[int]]] = {}
    firsts: list[float] = []
    columns = (times[key].tolist() for key in ("person", "day", "table", "name", "recurs"))
    for (person, day), group in groupby(zip(*columns, strict=True), itemgetter(0, 1)):
        rows = list(group)
        tables, names = {row[2] for row in rows}, {row[3]: row[4] for row in rows if not isnan(row[3])}
        visit: tuple[float, set[int]] = day, set()
        for name, recurs in names.items():
            first, held = earlier = latest.get((person, name), visit)
            barred = tables.union(*(rivals[table] for table in tables if recurs))
            if first < day <= first + (_NEAR_DAYS if recurs else most) and held.isdisjoint(barred):
                visit = earlier
        visit[1].update(tables)
        latest.update({(person, name): visit for name in names})
        firsts += [visit[0]] * len(rows)
    return pd.Series(firsts, index=times.index, dtype=float)


def _with_personal(first: pd.Series, times: pd.DataFrame, most: int) -> pd.Series:
    """Demographics go to the visit whose day or name they share, and never date it."""
    first, person, day = first.reindex(times.index), times["person"], times["day"]
    named = first.groupby([person, times["name"]]).transform("min")
    named = named.where(((named - day).abs() <= most) & ~times["recurs"])
    return first.fillna(first.groupby([person, day]).transform("min")).fillna(named).fillna(day)


def _remark_on_splits(
    times: pd.DataFrame, rows: pd.DataFrame, plans: Sequence[SheetPlan], most: int, findings: Findings
) -> None:
    """Successive visits that no table has both of, and that are close in time or share a name."""
    times = times.assign(row=times.index).sort_values(["person", "day"], kind="stable")
    times["visit"] = times.groupby(["person", "day"]).ngroup()
    in_both = times["visit"][times.groupby(["person", "table"])["visit"].diff() == 1]
    visits = times.groupby("visit").first()
    before = visits.shift()
    split = (visits["person"] == before["person"]) & ~visits.index.isin(in_both)
    gap = visits["day"] - before["day"]
    causes = {
        f"are within {_NEAR_DAYS} days of one in another table, and stay separate as no name joins them; "
        "if they are one, give both tables a Visit column or the same date": gap <= _NEAR_DAYS,
        f"have the same name as one in another table, and stay separate as they are over {most} days apart; "
        "if they are one, give them the same date": (visits["name"] == before["name"]) & (gap > most),
    }
    for cause, applies in causes.items():
        if len(found := visits.index[split & applies]):
            pair = rows.loc[visits["row"][[found[0] - 1, found[0]]]]
            places = (f"{plans[n].sheet.name}, row {row}" for n, row in pair[[TABLE, ROW]].to_numpy())
            example = f"{quoted(pair['person_id'].iloc[0])} in {' and '.join(places)}"
            findings.remark(f"Some visits ({len(found):,}) {cause}. The first is {example}.")
