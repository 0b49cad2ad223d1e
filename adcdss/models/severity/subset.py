"""The fit and the intervals for one set of measures, from the reference visits that have them all."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from adcdss.models.severity.conformal import Calibration
from adcdss.models.severity.leave_out import person_blocks
from adcdss.models.severity.monotone import Hyperparameters, MonotoneFit
from adcdss.models.severity.training_data import RatedVisits

#: A fit reads about this many values, from no fewer than this many visits where there are so many.
_VALUES, _VISITS = 16_000, 1500
#: The share of reference visits that count as usual, so that a few odd ones do not excuse every other.
_USUAL = 0.99


@dataclass(frozen=True, eq=False)
class SubsetFit:
    """Methods take standard scores, (visits, the reference's measures)."""

    reference: RatedVisits
    columns: list[int]
    rows: np.ndarray
    regression: MonotoneFit
    calibration: Calibration

    @classmethod
    def fit(cls, reference: RatedVisits, columns: list[int], grid: Hyperparameters) -> Self:
        rows = np.flatnonzero(reference.known[columns].all(axis=0))[: max(_VISITS, _VALUES // len(columns))]
        rows = rows.copy()  # a slice would keep every row number alive in the cache
        ratings, people, scale = reference.ratings[rows], reference.people[rows], reference.scale
        terms = reference.terms(reference.scores[rows][:, columns], columns).reshape(len(rows), -1)
        regression = MonotoneFit.fit(terms, ratings, person_blocks(people), grid)
        held_out = regression.held_out.clip(0, scale.top)
        return cls(reference, columns, rows, regression, Calibration.fit(scale, ratings, held_out, people))

    @property
    def people(self) -> int:
        return len(np.unique(self.reference.people[self.rows]))

    def estimate(self, scores: np.ndarray) -> np.ndarray:
        return self.regression.severity(self._parts(scores).sum(axis=1)).clip(0, self.reference.scale.top)

    def contributions(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """A typical healthy person's estimate, and the points by which each measure moves one visit from it.

        These are integrated gradients along the index, so they add up to the difference exactly.
        """
        pair = np.array([self.reference.standard(self.reference.healthy), scores])
        (start, end), moves = self.estimate(pair), np.diff(self._parts(pair), axis=0)[0]
        return float(start), moves * ((end - start) / moves.sum() if end != start else 0)

    @cached_property
    def watched(self) -> np.ndarray:
        """The measures on which a patient should resemble the reference: these inputs, age and education."""
        watched = np.isin(self.reference.features.keys, ("age", "education_years"))
        watched[self.columns] = True
        return watched

    def is_odd(self, scores: np.ndarray) -> bool:
        """Whether one visit's tests disagree with each other more than almost any reference visit's do."""
        mean, precision, farthest = self._cloud
        gap = scores[self.columns] - mean
        return len(self.columns) > 1 and bool(gap @ precision @ gap > farthest)

    def _parts(self, scores: np.ndarray) -> np.ndarray:
        terms = self.reference.terms(scores[:, self.columns], self.columns)
        return (terms * self.regression.weights.reshape(terms.shape[1:])).sum(axis=2)

    @cached_property
    def _cloud(self) -> tuple[np.ndarray, np.ndarray, float]:
        scores = self.reference.scores[self.rows][:, self.columns]
        gaps = scores - scores.mean(axis=0)
        precision = np.linalg.inv(gaps.T @ gaps / len(gaps) + 0.05 * np.eye(len(self.columns)))
        farthest = np.quantile((gaps @ precision * gaps).sum(axis=1), _USUAL, method="higher")
        return scores.mean(axis=0), precision, float(farthest) + 1e-9
