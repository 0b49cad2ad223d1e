"""Each visit's summary of that visit and the person's earlier ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

LATEST, MEAN, FIRST = range(3)
#: Years in which an old result's weight falls to 1/e.
DECAY_YEARS = 5.0


@dataclass(frozen=True, eq=False)
class ScoreHistory:
    """What is known of each measure at each visit."""

    #: (3, visits, measures): the LATEST, the MEAN and the FIRST standard score so far, or 0 where there has
    #: been none. Higher is worse.
    scores: np.ndarray
    #: (visits, measures): 1 for today's result, less for an older one, and 0 where there has been none.
    weight: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "ScoreHistory":
        return ScoreHistory(self.scores[:, rows], self.weight[rows])


def summarise(scores: np.ndarray, visits: pd.DataFrame, time_varying: np.ndarray) -> ScoreHistory:
    """Return each visit's history of the (visits, measures) `scores`, which are NaN where missing.

    Visits are sorted by person and time. A measure that is not `time_varying` counts by its latest value
    alone, whose weight does not decay.
    """
    known = ~np.isnan(scores)
    person = pd.factorize(visits["person_id"])[0]
    count = running_sum(known, person)
    latest_row = latest_rows(known, person)
    first_row = latest_rows(known & (count == 1), person)
    never_measured = latest_row < 0

    latest = np.take_along_axis(scores, latest_row, axis=0)
    mean = running_sum(scores, person) / np.maximum(count, 1)
    first = np.take_along_axis(scores, first_row, axis=0)
    summaries = np.stack(
        [latest, np.where(time_varying, mean, latest), np.where(time_varying, first, latest)]
    )
    np.copyto(summaries, 0, where=never_measured)

    years = visits["years"].to_numpy(dtype=float)
    years_ago = np.where(time_varying, years[:, None] - years[latest_row], 0)
    years_ago[np.isnan(years_ago)] = 0
    weight = np.where(never_measured, 0, np.exp(-years_ago / DECAY_YEARS))
    return ScoreHistory(summaries, weight)


def latest_rows(known: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Return the row of the person's latest known result so far, or -1, for each of (visits, measures).

    Rows are sorted by person and time, and people are numbered from 0.
    """
    rows = np.arange(len(person))
    starts_person = np.diff(person, prepend=-1) != 0
    own_first_row = np.maximum.accumulate(np.where(starts_person, rows, 0))
    anyones_latest = np.maximum.accumulate(np.where(known, rows[:, None], -1), axis=0)
    return np.where(anyones_latest >= own_first_row[:, None], anyones_latest, -1)


def running_sum(values: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Return each person's sums so far, column by column. NaN counts as 0."""
    table = pd.DataFrame(np.nan_to_num(values), dtype=float)
    return table.groupby(person, sort=False).cumsum().to_numpy()
