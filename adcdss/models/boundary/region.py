"""The default boundary: one-sided, for any subset of tests, with its size set by held-out controls.

In the scaled space a test's axis is its softened shortfall times the root of its share of the weight. The
healthy region is a ball around an ideal set of scores, together with everything better than a point of that
ball. The signed distance to its boundary is exactly `reach` less the radius.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from adcdss.domain.measures.measure import Measure
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.boundary.gaps import fill_gaps, patterns_of
from adcdss.models.boundary.norms import HealthyNorms, softened, weigh_tests
from adcdss.models.boundary.training_data import StagedVisits
from adcdss.models.evaluation.folds import person_folds
from adcdss.models.features import Features
from adcdss.models.method import State

#: The share of unseen controls that falls outside (Yang, section 3.3).
REJECTED = 0.1
#: The ideal is this many SDs better than expected. Centred on the mean, the ball would ignore the
#: difference between a good score and an average one.
IDEAL = 2.0
#: The expected scores, and so perfect ones, are inside even where controls never vary.
LEAST_RADIUS = IDEAL + 0.1
CALIBRATION_FOLDS = 10
_PATTERNS_AT_ONCE = 128


def reach(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's signed distance to the points that are at most 0 on every axis. NaN drops an axis."""
    shares = np.where(np.isnan(points), np.nan, weights)
    scaled = points * np.sqrt(shares / np.nansum(shares, axis=1, keepdims=True))
    beyond = np.linalg.norm(np.fmax(scaled, 0), axis=1)
    return beyond + np.minimum(np.fmax.reduce(scaled, axis=1), 0)


def _placed(shortfalls: np.ndarray) -> np.ndarray:
    return softened(shortfalls) + IDEAL


def _learn(reference: StagedVisits, measures: Sequence[Measure]) -> tuple[HealthyNorms, np.ndarray]:
    norms = HealthyNorms.fit(reference.take(reference.healthy), measures)
    shortfalls = norms.shortfalls(reference.values, reference.covariates)
    return norms, weigh_tests(shortfalls, reference.healthy, measures)


@dataclass(frozen=True, eq=False)
class HealthyRegion:
    reference: StagedVisits
    norms: HealthyNorms
    weights: np.ndarray
    #: Each reference visit's shortfalls, and the weights, from a fit that never saw its person. Controls'
    #: gaps are filled. Both (visits, tests).
    held_out: np.ndarray
    held_out_weights: np.ndarray

    @classmethod
    def fit(cls, reference: StagedVisits, measures: Sequence[Measure], seed: int) -> Self:
        held_out, weights = np.empty_like(reference.values), np.empty_like(reference.values)
        for train, test in person_folds(reference.person, reference.healthy, CALIBRATION_FOLDS, seed):
            norms, weights[test] = _learn(reference.take(train), measures)
            held_out[test] = norms.shortfalls(reference.values[test], reference.covariates[test])
        held_out[reference.healthy] = fill_gaps(held_out[reference.healthy], seed)
        return cls(reference, *_learn(reference, measures), held_out, weights)

    def distance(self, values: np.ndarray, covariates: np.ndarray) -> np.ndarray:
        """DtB for each row, on whichever tests it has: positive outside, NaN without any test."""
        points = _placed(self.norms.shortfalls(values, covariates))
        return reach(points, self.weights) - self._radii(~np.isnan(values), ~np.isnan(covariates))

    def on_tests(self, tests: np.ndarray) -> Self:
        """The same region for tables that hold only these tests."""
        norms = replace(
            self.norms,
            **{name: getattr(self.norms, name)[..., tests] for name in ("slopes", "mean", "spread", "best")},
        )
        arrays = (array[..., tests] for array in (self.weights, self.held_out, self.held_out_weights))
        return type(self)(self.reference.on_tests(tests), norms, *arrays)

    def held_out_distance(self, known: np.ndarray) -> np.ndarray:
        """Each reference visit's DtB on the tests that it has, given only these covariates."""
        taken = ~np.isnan(self.reference.values)
        points = np.where(taken, self._held_out_points(known, slice(None)), np.nan)
        return reach(points, self.held_out_weights) - self._radii(taken, np.tile(known, (len(taken), 1)))

    def _held_out_points(self, known: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """An unknown age or education cannot be allowed for, so its effect is put back."""
        unexplained = self.norms.offsets(self.reference.covariates[rows]) * ~known
        return _placed(self.held_out[rows] + unexplained @ (self.norms.slopes / self.norms.spread))

    def _radii(self, taken: np.ndarray, known: np.ndarray) -> np.ndarray:
        """The radius for each row's own tests and covariates, worked out once for each pattern."""
        patterns, which = patterns_of(np.hstack([known, taken]))
        covariates, tests = np.hsplit(patterns, [known.shape[1]])
        radii, healthy = np.full(len(patterns), np.nan), self.reference.healthy
        weights = self.held_out_weights[healthy].T
        for given in patterns_of(covariates)[0]:
            squares = weights * np.maximum(self._held_out_points(given, healthy).T, 0) ** 2
            rows = np.flatnonzero((covariates == given).all(axis=1) & tests.any(axis=1))
            for start in range(0, len(rows), _PATTERNS_AT_ONCE):
                block = rows[start : start + _PATTERNS_AT_ONCE]
                chosen = tests[block].astype(float)
                radii[block] = np.sqrt(_limit((chosen @ squares) / (chosen @ weights)))
        return np.maximum(radii, LEAST_RADIUS)[which]

    def to_state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> Self:
        parts: State = {
            "reference": StagedVisits(**state["reference"]),
            "norms": HealthyNorms(**state["norms"]),
        }
        return cls(**state | parts)


def fit_region(cohort: Cohort, tests: Sequence[str], seed: int) -> tuple[Features, HealthyRegion]:
    features = Features.fit(cohort, tests)
    reference = StagedVisits.of(features, cohort.visits).sample(seed)
    return features, HealthyRegion.fit(reference, features.measures, seed)


def _limit(seen: np.ndarray) -> np.ndarray:
    """For each row, the value that one more draw exceeds with chance REJECTED: rank 0.9 (n + 1)."""
    rank, fraction = divmod(min((1 - REJECTED) * (seen.shape[1] + 1), seen.shape[1]) - 1, 1)
    seen.partition(int(rank), axis=1)
    below = seen[:, int(rank)]
    return below + fraction * (seen[:, int(rank) + 1 :].min(axis=1) - below) if fraction else below
