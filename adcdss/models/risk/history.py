"""Each visit's summary of that visit and the person's earlier ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adcdss.domain.measures.measure import BACKGROUND
from adcdss.models.features import Features

LATEST, MEAN, FIRST = range(3)
#: Years in which an old result's weight falls to 1/e.
FADE_YEARS = 5.0
_KNOTS = 101
#: The most SDs from the mean that a value's own distance counts for.
_FARTHEST = 4.0


@dataclass(frozen=True, eq=False)
class ScoreHistory:
    #: (3, visits, measures): the LATEST, the MEAN and the FIRST standard score so far. Higher is worse.
    scores: np.ndarray
    #: (visits, measures): 1 for today's result, less for an older one, and 0 where there has been none.
    weight: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "ScoreHistory":
        return ScoreHistory(self.scores[:, rows], self.weight[rows])


@dataclass(frozen=True, eq=False)
class ScoreScaler:
    """Each measure's standard scores in the training data: halfway between its normal scores, which skew and
    ceilings cannot bend, and its z-scores, which keep how far a poor result lies from the rest."""

    features: Features
    #: Per measure, rising values and the score of each. A value beyond them scores as the nearest.
    knots: list[np.ndarray]

    @classmethod
    def fit(cls, features: Features, visits: pd.DataFrame) -> Self:
        return cls(features, [_knots(column) for column in features.transform(visits).T])

    @property
    def changing(self) -> np.ndarray:
        """Which measures have a course. Background facts count by their latest value alone."""
        return np.array([measure.modality not in BACKGROUND for measure in self.features.measures])

    def summarise(self, visits: pd.DataFrame) -> ScoreHistory:
        scores = self.features.transform(visits)
        known = ~np.isnan(scores)
        for column, (knots, sign) in enumerate(zip(self.knots, self.features.signs, strict=True)):
            scores[:, column] = sign * np.interp(scores[:, column], *knots)
        person = pd.factorize(visits["person_id"])[0]
        source = latest_rows(known, person)
        latest = np.take_along_axis(scores, source, axis=0)
        count = running_sum(known, person)
        mean = running_sum(scores, person) / np.maximum(count, 1)
        first = np.take_along_axis(scores, latest_rows(known & (count == 1), person), axis=0)
        changing, years = self.changing, visits["years"].to_numpy(dtype=float)
        fade = np.exp(-np.nan_to_num(years[:, None] - years[source]) * changing / FADE_YEARS)
        summaries = np.stack([latest, np.where(changing, mean, latest), np.where(changing, first, latest)])
        summaries[:, source < 0] = 0
        return ScoreHistory(summaries, np.where(source < 0, 0, fade))


def latest_rows(known: np.ndarray, person: np.ndarray) -> np.ndarray:
    """(visits, measures): the row of the person's latest result so far, or -1. Rows are sorted by person."""
    rows = np.arange(len(person))
    first = np.maximum.accumulate(np.where(np.diff(person, prepend=-1) != 0, rows, 0))
    latest = np.maximum.accumulate(np.where(known, rows[:, None], -1), axis=0)
    return np.where(latest >= first[:, None], latest, -1)


def running_sum(values: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Each person's sums so far, column by column. NaN counts as 0."""
    return pd.DataFrame(np.nan_to_num(values), dtype=float).groupby(person, sort=False).cumsum().to_numpy()


def _knots(values: np.ndarray) -> np.ndarray:
    values = np.sort(values[~np.isnan(values)])
    if not len(values) or values[0] == values[-1]:
        return np.zeros((2, 1))
    at = np.unique(values[np.linspace(0, len(values) - 1, _KNOTS).astype(int)])
    ranks = np.searchsorted(values, at, "left") + np.searchsorted(values, at, "right")
    distance = np.clip((at - values.mean()) / values.std(), -_FARTHEST, _FARTHEST)
    scores = ndtri(ranks / (2 * len(values))) + distance
    everyone = np.interp(values, at, scores)
    return np.array([at, (scores - everyone.mean()) / everyone.std()])
