"""The default boundary: one-sided, for any subset of tests, with its size set by held-out controls.

In the scaled space a test's axis is its compressed shortfall times the root of its share of the weight. The
healthy region is a ball around an ideal set of scores, together with everything better than a point of that
ball. The signed distance to its boundary is exactly `orthant_distance` less the radius.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from adcdss.domain.measures.measure import Measure
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.boundary.gaps import impute_by_copula, patterns_of
from adcdss.models.boundary.norms import HealthyNorms, compress_tails
from adcdss.models.boundary.training_data import StagedVisits
from adcdss.models.boundary.weights import weigh_tests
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


@dataclass(frozen=True, eq=False)
class HealthyRegion:
    reference: StagedVisits
    norms: HealthyNorms
    weights: np.ndarray
    #: Each reference visit's shortfalls, and the weights, from a fit that never saw its person. Controls'
    #: gaps are imputed. Both (visits, tests).
    held_out_shortfalls: np.ndarray
    held_out_weights: np.ndarray

    @classmethod
    def fit(cls, reference: StagedVisits, measures: Sequence[Measure], seed: int) -> Self:
        healthy = reference.healthy
        held_out_shortfalls = np.empty_like(reference.values)
        held_out_weights = np.empty_like(reference.values)
        for train, test in person_folds(reference.person, healthy, CALIBRATION_FOLDS, seed):
            norms, weights = _fit_norms_and_weights(reference.take(train), measures)
            held_out_shortfalls[test] = norms.shortfalls(reference.values[test], reference.covariates[test])
            held_out_weights[test] = weights
        held_out_shortfalls[healthy] = impute_by_copula(held_out_shortfalls[healthy], seed)
        norms, weights = _fit_norms_and_weights(reference, measures)
        return cls(reference, norms, weights, held_out_shortfalls, held_out_weights)

    def distance(self, values: np.ndarray, covariates: np.ndarray) -> np.ndarray:
        """Return each row's DtB on whichever tests it has: positive outside, NaN without any test."""
        points = _from_ideal(self.norms.shortfalls(values, covariates))
        return orthant_distance(points, self.weights) - self._radii(~np.isnan(values), ~np.isnan(covariates))

    def held_out_distance(self, known: np.ndarray) -> np.ndarray:
        """Return each reference visit's DtB on the tests that it has, given only the `known` covariates."""
        taken = ~np.isnan(self.reference.values)
        points = np.where(taken, self._held_out_points(known, slice(None)), np.nan)
        radii = self._radii(taken, np.tile(known, (len(taken), 1)))
        return orthant_distance(points, self.held_out_weights) - radii

    def on_tests(self, tests: np.ndarray) -> Self:
        """Return the same region for tables that hold only these tests."""
        return type(self)(
            reference=self.reference.on_tests(tests),
            norms=self.norms.on_tests(tests),
            weights=self.weights[tests],
            held_out_shortfalls=self.held_out_shortfalls[:, tests],
            held_out_weights=self.held_out_weights[:, tests],
        )

    def _held_out_points(self, known: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """Return these reference visits' held-out coordinates, adjusted for the `known` covariates alone.

        An unknown age or education cannot be allowed for, so its effect is put back.
        """
        unadjusted = np.where(known, 0, self.norms.centred(self.reference.covariates[rows]))
        effects = unadjusted @ (self.norms.slopes / self.norms.sd)
        return _from_ideal(self.held_out_shortfalls[rows] + effects)

    def _radii(self, taken: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Return the radius for each row's own tests and covariates, worked out once for each pattern."""
        patterns, pattern_numbers = patterns_of(np.hstack([known, taken]))
        covariates, tests = np.hsplit(patterns, [known.shape[1]])
        radii = np.full(len(patterns), np.nan)
        covariate_patterns, _ = patterns_of(covariates)
        for given in covariate_patterns:
            alike = (covariates == given).all(axis=1) & tests.any(axis=1)
            radii[alike] = self._calibrate(tests[alike], given)
        return np.maximum(radii, LEAST_RADIUS)[pattern_numbers]

    def _calibrate(self, tests: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Return the conformal quantile of the controls' held-out distances, for each row of `tests`.

        `tests` is a mask, (patterns, tests), with a test in every row.
        """
        healthy = self.reference.healthy
        weights = self.held_out_weights[healthy].T
        weighted_squares = weights * np.maximum(self._held_out_points(known, healthy).T, 0) ** 2
        radii = np.empty(len(tests))
        for start in range(0, len(tests), _PATTERNS_AT_ONCE):
            block = slice(start, start + _PATTERNS_AT_ONCE)
            chosen = tests[block].astype(float)
            squared_distances = (chosen @ weighted_squares) / (chosen @ weights)
            radii[block] = np.sqrt(_conformal_quantile(squared_distances))
        return radii

    def to_state(self) -> State:
        return {
            "reference": self.reference.to_state(),
            "norms": self.norms.to_state(),
            "weights": self.weights,
            "held_out": self.held_out_shortfalls,
            "held_out_weights": self.held_out_weights,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            reference=StagedVisits.from_state(state["reference"]),
            norms=HealthyNorms.from_state(state["norms"]),
            weights=state["weights"],
            held_out_shortfalls=state["held_out"],
            held_out_weights=state["held_out_weights"],
        )


def fit_region(cohort: Cohort, tests: Sequence[str], seed: int) -> tuple[Features, HealthyRegion]:
    """Return these tests' features, and the region fitted to a sample of the cohort's rated visits."""
    features = Features.fit(cohort, tests)
    reference = StagedVisits.of(features, cohort.visits).sample(seed)
    return features, HealthyRegion.fit(reference, features.measures, seed)


def orthant_distance(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each row's signed, weighted distance to the points that are at most 0 on every axis.

    NaN drops an axis, and the weights of the others are scaled to add up to 1.
    """
    present = np.where(np.isnan(points), np.nan, weights)
    scaled = points * np.sqrt(present / np.nansum(present, axis=1, keepdims=True))
    # At most one of the two is not 0.
    from_outside = np.linalg.norm(np.fmax(scaled, 0), axis=1)
    from_inside = np.minimum(np.fmax.reduce(scaled, axis=1), 0)
    return from_outside + from_inside


def _from_ideal(shortfalls: np.ndarray) -> np.ndarray:
    """Return the coordinates, before weighting, whose origin is the ideal set of scores."""
    return compress_tails(shortfalls) + IDEAL


def _fit_norms_and_weights(
    reference: StagedVisits, measures: Sequence[Measure]
) -> tuple[HealthyNorms, np.ndarray]:
    norms = HealthyNorms.fit(reference.take(reference.healthy), measures)
    shortfalls = norms.shortfalls(reference.values, reference.covariates)
    return norms, weigh_tests(shortfalls, reference.healthy, measures)


def _conformal_quantile(scores: np.ndarray) -> np.ndarray:
    """Return, for each row, the value that one more draw exceeds with chance REJECTED.

    That is the order statistic of rank 0.9 (n + 1), interpolated. Each row is reordered in place.
    """
    count = scores.shape[1]
    rank = min((1 - REJECTED) * (count + 1), count)
    position = int(rank - 1)
    fraction = rank - 1 - position
    scores.partition(position, axis=1)
    below = scores[:, position]
    if not fraction:
        return below
    above = scores[:, position + 1 :].min(axis=1)
    return below + fraction * (above - below)
