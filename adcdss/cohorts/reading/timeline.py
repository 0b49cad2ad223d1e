"""Each visit's `years` and age, from whatever dates it."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
import pandas as pd

from adcdss.cohorts.reading.findings import Findings
from adcdss.cohorts.reading.layouts.layout import BIRTH_DATE, BIRTH_YEAR, ENTRY_AGE, SCHEDULED, VISIT

_YEAR = pd.Timedelta(days=365.25)


def with_years(visits: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """Sorted by person and time. Given `years` stand; gaps are filled from dates, ages, then the schedule."""
    person = pd.factorize(visits["person_id"], sort=True)[0]
    years = visits["years"] if "years" in visits else pd.Series(np.nan, index=visits.index)
    for clock in _clocks(visits, person, findings):
        if years.isna().any():
            # A clock is set by a visit that it shares with those before it, or else by its own first visit.
            start = -clock.groupby(person).transform("min").where(~_any(years.notna(), person))
            offset = (years - clock).groupby(person).transform("first").fillna(start)
            years = years.fillna((clock + offset).round(6))
    years = years.mask(years.isna() & (np.bincount(person)[person] == 1), 0)
    if undated := int(years.isna().sum()):
        findings.remark(f"Visits with no date, age or years cannot show change over time ({undated:,}).")
    visits = _with_age(visits.assign(years=years))
    earliest = years.groupby(person).transform("min")
    visits["years"] = years.mask(earliest < 0, (years - earliest).round(6))
    order = np.lexsort((_visit_order(visits), visits["years"], person))
    return visits.iloc[order].reset_index(drop=True)


def with_ages_carried(visits: pd.DataFrame) -> pd.DataFrame:
    """For sorted visits of a source that asks for age once: later ones add the time since."""
    if "age" not in visits:
        return visits
    at_entry = (visits["age"] - visits["years"]).groupby(visits["person_id"]).ffill()
    return visits.assign(age=visits["age"].fillna((at_entry + visits["years"]).round(6)))


def _any(flags: pd.Series, person: np.ndarray) -> np.ndarray:
    return np.bincount(person, flags)[person] > 0


def _clocks(visits: pd.DataFrame, person: np.ndarray, findings: Findings) -> Iterator[pd.Series]:
    if "visit_date" in visits:
        yield (visits["visit_date"] - pd.Timestamp(0)) / _YEAR
    if "age" in visits:
        yield _ages_apart(visits, person, findings)
    if SCHEDULED in visits:
        yield visits[SCHEDULED]


def _ages_apart(visits: pd.DataFrame, person: np.ndarray, findings: Findings) -> pd.Series:
    """Undated visits in one year of age are put at its start, half, two thirds... whatever follows them."""
    undated = visits.reindex(columns=["visit_date", "years"]).isna().all(axis=1)
    same = pd.Series(_visit_order(visits), index=visits.index).groupby([person, visits["age"].where(undated)])
    within = (1 - 1 / same.rank(method="first", na_option="bottom")).fillna(0)
    if within.any():
        findings.remark("Visits with the same age and no date were spread over that year, in order.")
    return visits["age"] + within


def _visit_order(visits: pd.DataFrame) -> np.ndarray:
    """The number in a visit's name where that is all there is to it; otherwise the file's order stands."""
    if VISIT not in visits:
        return np.zeros(len(visits))
    which, names = pd.factorize(visits[VISIT].fillna(""))
    return names.str.extract(r"^(?:visit|v)? ?([0-9]+)$")[0].astype(float).fillna(0).to_numpy()[which]


def _with_age(visits: pd.DataFrame) -> pd.DataFrame:
    ages = [visits["age"]] if "age" in visits else []
    if ENTRY_AGE in visits:
        ages.append((visits[ENTRY_AGE] + visits["years"]).round(6))
    if BIRTH_DATE in visits and "visit_date" in visits:
        ages.append(((visits["visit_date"] - visits[BIRTH_DATE]) / _YEAR).round(2))
    if BIRTH_YEAR in visits and "visit_date" in visits:
        ages.append(visits["visit_date"].dt.year - visits[BIRTH_YEAR])
    return visits.assign(age=reduce(pd.Series.fillna, ages).astype(float)) if ages else visits
