"""Tables that put one visit on different days, because its tests were spread over them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from adcdss.cohorts.cells.spelling import fold
from adcdss.cohorts.findings import Findings, quoted
from adcdss.cohorts.layouts.layout import VISIT_LABEL
from adcdss.cohorts.layouts.redcap import REDCAP, REDCAP_VISIT_DAYS
from adcdss.cohorts.plan import Plan
from adcdss.cohorts.rows import ROW, TABLE, VISIT_DAYS

#: Dates this close, in different tables, may well be one visit even though nothing names it.
_NEAR_DAYS = 31
#: A birthday may fall between the days of one visit.
_SLACK = {"age": 1, "years": VISIT_DAYS / 365.25}


def aligned(
    rows: pd.DataFrame, personal: pd.Series, plans: Sequence[Plan], findings: Findings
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
    first = _first_days(times, most)
    _remark_on_splits(times.assign(day=first)[~personal[times.index]], rows, plans, most, findings)
    if not (moved := first != times["day"]).any():
        return rows
    findings.remark(
        f"Rows were joined by name to a visit that another table dates earlier ({moved.sum():,})."
    )
    visit, rows = [times["person"], first], rows.copy()
    joined = rows.loc[times.index][moved.groupby(visit).transform("any")]
    for key in (key for key in ("visit_date", *_SLACK) if key in rows):
        earliest = joined[key].groupby(visit).transform("first")
        if key != clock:
            earliest = earliest.mask((joined[key] - earliest).abs() > _SLACK[key], joined[key])
        rows.loc[joined.index, key] = earliest
    return rows


def _times(rows: pd.DataFrame, clock: str, names: pd.Series) -> pd.DataFrame:
    """The dated rows in order of time: their person, table, day and name."""
    days = rows[clock] * 365.25 if clock == "years" else (rows[clock] - pd.Timestamp(0)).dt.days
    times = {"person": pd.factorize(rows["person_id"])[0], "table": rows[TABLE], "day": days, "name": names}
    return pd.DataFrame(times)[days.notna()].sort_values("day", kind="stable")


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
    name = fold(re.sub(r"(?i)_arm_\d+|\(arm \d.*\)", "", label))
    return "baseline" if name == "bl" else re.sub(r"^(visit|v)?0*(?=\d+$)", "", name)


def _first_days(times: pd.DataFrame, most: int) -> pd.Series:
    """For each row, the first day of its visit. A name such as `review` may recur, months later."""
    person, table, day, name = (times[key] for key in ("person", "table", "day", "name"))
    turn = (day.groupby([person, name]).diff() > most).groupby([person, name]).cumsum()
    visit = [person, name, turn]
    first = day.groupby(visit).transform("min")
    first = first.where((table.groupby(visit).transform("nunique") > 1) & (day - first <= most))
    # Rows that no name joins stay with those that share their day.
    first = first.fillna(first.groupby([person, day]).transform("max")).fillna(day)
    # What one table has on two days is two visits, whatever the others call them.
    folded = day.groupby([person, first, table]).transform("nunique") > 1
    return first.mask(folded.groupby([person, first]).transform("any"), day)


def _remark_on_splits(
    times: pd.DataFrame, rows: pd.DataFrame, plans: Sequence[Plan], most: int, findings: Findings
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
