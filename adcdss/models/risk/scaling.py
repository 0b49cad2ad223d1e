"""Results as standard scores, on scales that are frozen from the training data."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adcdss.models.features import Features

_KNOTS = 101
#: A z-score is clipped at this many SDs from the mean.
_LARGEST_Z = 4.0


@dataclass(frozen=True, eq=False)
class ScoreScaler:
    """Each measure's standard scores, which lie halfway between its normal scores and its z-scores.

    Skew and ceilings cannot bend the normal scores. The z-scores keep how far a poor result lies from the
    rest.
    """

    features: Features
    #: Per measure, (2, knots): rising values and their scores. A value beyond them scores as the nearest.
    knots: list[np.ndarray]

    @classmethod
    def fit(cls, features: Features, visits: pd.DataFrame) -> Self:
        return cls(features, [_knots(column) for column in features.transform(visits).T])

    def transform(self, visits: pd.DataFrame) -> np.ndarray:
        """Return the (visits, measures) standard scores, NaN where missing. Higher is worse."""
        scores = self.features.transform(visits)
        missing = np.isnan(scores)
        for column, (knots, sign) in enumerate(zip(self.knots, self.features.signs, strict=True)):
            scores[:, column] = sign * np.interp(scores[:, column], *knots)
        scores[missing] = np.nan  # with a single knot, np.interp gives its score even for NaN
        return scores


def _knots(values: np.ndarray) -> np.ndarray:
    """Return (2, knots): distinct quantiles of one measure's values, and the standard score of each."""
    values = np.sort(values[~np.isnan(values)])
    if not len(values) or values[0] == values[-1]:
        return np.zeros((2, 1))
    positions = np.linspace(0, len(values) - 1, _KNOTS).astype(int)
    quantiles = np.unique(values[positions])
    below = np.searchsorted(values, quantiles, "left")
    at_or_below = np.searchsorted(values, quantiles, "right")
    normal_scores = ndtri((below + at_or_below) / (2 * len(values)))  # ties share their mid-rank
    z_scores = np.clip((quantiles - values.mean()) / values.std(), -_LARGEST_Z, _LARGEST_Z)
    scores = normal_scores + z_scores
    training_scores = np.interp(values, quantiles, scores)
    return np.array([quantiles, (scores - training_scores.mean()) / training_scores.std()])
