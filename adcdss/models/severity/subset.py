"""The fit and the intervals for one set of measures, from the reference visits that have them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from adcdss.models.severity.conformal import ConformalCalibration
from adcdss.models.severity.leave_out import person_blocks
from adcdss.models.severity.monotone import Hyperparameters, MonotoneFit
from adcdss.models.severity.training_data import RatedVisits

#: A fit reads about this many values...
_VALUES = 16_000
#: ...from no fewer than this many visits, where there are so many.
_LEAST_VISITS = 1500
#: An outlier lies beyond this quantile of the reference visits, so that a few odd ones excuse no other.
_OUTLIER_QUANTILE = 0.99
#: Added to each variance, so that the covariance of closely related tests can be inverted.
_COVARIANCE_RIDGE = 0.05


@dataclass(frozen=True, eq=False)
class SubsetFit:
    """Its methods take standard scores with a column for each of the reference's measures, used or not."""

    reference: RatedVisits
    #: The measures and the visits of the reference that it learnt from.
    columns: list[int]
    rows: np.ndarray
    regression: MonotoneFit
    calibration: ConformalCalibration

    @classmethod
    def fit(cls, reference: RatedVisits, inputs: Sequence[int], grid: Hyperparameters) -> Self:
        """Fit and calibrate on a sample of the complete cases of these columns."""
        columns = list(inputs)
        most_visits = max(_LEAST_VISITS, _VALUES // len(columns))
        # A slice would keep every row number alive in the cache.
        rows = reference.complete_rows(columns)[:most_visits].copy()
        ratings = reference.ratings[rows]
        people = reference.people[rows]
        basis = reference.basis(reference.scores[rows][:, columns], columns)
        regression = MonotoneFit.fit(basis.reshape(len(rows), -1), ratings, person_blocks(people), grid)
        held_out = regression.held_out_estimates.clip(0, reference.scale.top)
        calibration = ConformalCalibration.fit(reference.scale, ratings, held_out, people)
        return cls(reference, columns, rows, regression, calibration)

    @property
    def people(self) -> int:
        return len(np.unique(self.reference.people[self.rows]))

    def estimate(self, scores: np.ndarray) -> np.ndarray:
        """Return each visit's estimated rating, within the scale. `scores` is (visits, measures)."""
        index = self._index_parts(scores).sum(axis=1)
        return self.regression.severity(index).clip(0, self.reference.scale.top)

    def contributions(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """Return a typical healthy person's estimate, and the points by which each input moves one visit's.

        These are integrated gradients along the index, so they add up to the difference exactly.
        """
        both = np.array([self.reference.standardise(self.reference.healthy), scores])
        healthy_estimate, estimate = self.estimate(both)
        healthy_parts, parts = self._index_parts(both)
        index_changes = parts - healthy_parts
        slope = 0.0
        if estimate != healthy_estimate:
            slope = (estimate - healthy_estimate) / index_changes.sum()
        return float(healthy_estimate), index_changes * slope

    @cached_property
    def range_checked(self) -> np.ndarray:
        """A mask of the measures that should lie in the reference's range: the inputs, age and education."""
        checked = np.isin(self.reference.features.keys, ("age", "education_years"))
        checked[self.columns] = True
        return checked

    def is_outlier(self, scores: np.ndarray) -> bool:
        """Return whether one visit's inputs disagree with each other, by their Mahalanobis distance."""
        if len(self.columns) == 1:
            return False
        mean, precision, threshold = self._mahalanobis
        deviation = scores[self.columns] - mean
        return bool(deviation @ precision @ deviation > threshold)

    def _index_parts(self, scores: np.ndarray) -> np.ndarray:
        """Return (visits, inputs): what each input adds to the index."""
        basis = self.reference.basis(scores[:, self.columns], self.columns)
        weights = self.regression.weights.reshape(basis.shape[1:])
        return (basis * weights).sum(axis=2)

    @cached_property
    def _mahalanobis(self) -> tuple[np.ndarray, np.ndarray, float]:
        """The inputs' mean and precision matrix, and the squared distance beyond which lies an outlier."""
        scores = self.reference.scores[self.rows][:, self.columns]
        mean = scores.mean(axis=0)
        deviations = scores - mean
        covariance = deviations.T @ deviations / len(deviations)
        precision = np.linalg.inv(covariance + _COVARIANCE_RIDGE * np.eye(len(self.columns)))
        squared_distances = ((deviations @ precision) * deviations).sum(axis=1)
        threshold = np.quantile(squared_distances, _OUTLIER_QUANTILE, method="higher")
        return mean, precision, float(threshold) + 1e-9
