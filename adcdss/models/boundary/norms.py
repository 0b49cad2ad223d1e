"""The scaled space: what a healthy person of a given age and education scores, and what each test counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtri

from adcdss.domain.measures.measure import Measure
from adcdss.models.boundary.training_data import StagedVisits
from adcdss.models.evaluation.metrics import auc

#: Shortfalls grow only logarithmically past this many SDs. Controls barely vary on a test such as the FAQ,
#: which would otherwise drown all the others.
KNEE = 3.0
#: The ridge on the slopes, in people: a cohort of this size is adjusted by half of what it shows.
SLOPE_PRIOR_PEOPLE = 20
#: A test's separation (d′) before any case is seen, and how many cases that belief is worth.
PRIOR_SEPARATION = {"cognitive": 1.0, "functional": 1.0}
OTHER_SEPARATION, LEAST_SEPARATION, PRIOR_CASES = 0.5, 0.1, 10
#: Age can only excuse a worse score, and education only demand a better one.
_SLOPE_SIGNS = np.array([[1.0], [-1.0]])


def softened(z: np.ndarray) -> np.ndarray:
    return KNEE * np.arcsinh(z / KNEE)


def correlations(x: np.ndarray) -> np.ndarray:
    """Between centred columns, each pair over the rows that have both; 0 where there are none."""
    filled = np.nan_to_num(x)
    squares = (filled**2).T @ ~np.isnan(x)
    found = filled.T @ filled / np.sqrt(squares * squares.T + 1e-12)
    np.fill_diagonal(found, 1)
    return found


def root_of(related: np.ndarray) -> np.ndarray:
    """R with R Rᵀ near to these correlations, which, taken pair by pair, need not fit together."""
    sizes, axes = np.linalg.eigh(related)
    root = axes * np.sqrt(np.maximum(sizes, 0.02))
    return root / np.linalg.norm(root, axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class HealthyNorms:
    """Fitted on controls alone. Tests are turned so that higher is worse."""

    #: The lowest, mean and highest age and education, (3, 2).
    covariate_span: np.ndarray
    #: Each test's change per year of age and of education, (2, tests).
    slopes: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    best: np.ndarray

    @classmethod
    def fit(cls, controls: StagedVisits, measures: Sequence[Measure]) -> Self:
        span = np.array([_span(column) for column in controls.covariates.T]).T
        offsets = np.nan_to_num(controls.covariates - span[1])
        ridge = SLOPE_PRIOR_PEOPLE * len(offsets) / controls.controls
        slopes = _slopes(offsets, controls.values, ridge)
        residuals = controls.values - offsets @ slopes
        mean = np.nanmean(residuals, axis=0)
        spread = np.nanstd(residuals, axis=0)
        # Controls may all score 30; no spread is finer than half of the test's own step.
        spread = np.maximum(np.where(spread > 1e-9, spread, 0.5), [(m.step or 0) / 2 for m in measures])
        return cls(span, slopes, mean, spread, np.nanmin(controls.values, axis=0))

    def offsets(self, covariates: np.ndarray) -> np.ndarray:
        """Years from the controls' mean, never beyond their range, and 0 where unknown."""
        low, mean, high = self.covariate_span
        return np.nan_to_num(np.clip(covariates, low, high) - mean)

    def expected(self, covariates: np.ndarray) -> np.ndarray:
        """Never better than the best control, so that a perfect score is never a shortfall."""
        return np.maximum(self.mean + self.offsets(covariates) @ self.slopes, self.best)

    def shortfalls(self, values: np.ndarray, covariates: np.ndarray) -> np.ndarray:
        """How many healthy SDs worse than expected each value is."""
        return (values - self.expected(covariates)) / self.spread


def weigh_tests(shortfalls: np.ndarray, healthy: np.ndarray, measures: Sequence[Measure]) -> np.ndarray:
    """Positive weights that add up to 1, in place of the paper's top ten.

    Half goes by the best joint use of the tests. That gives nothing to a test which others repeat, yet a
    patient may lack those others; so half goes by each test's own separation, shared among its repeats.
    """
    separation = _separations(shortfalls, healthy, measures)
    related = correlations(softened(shortfalls[healthy]))
    own = separation**2 / (np.maximum(related, 0) ** 2).sum(axis=1)
    joint = _discriminant(separation, related)
    return (own / own.sum() + joint / joint.sum()) / 2


def _discriminant(separation: np.ndarray, related: np.ndarray) -> np.ndarray:
    """Fisher's weights, none of them negative, with the correlations shrunk by half."""
    root = root_of((related + np.eye(len(related))) / 2)
    return nnls(root.T, np.linalg.solve(root, separation))[0]


def _separations(shortfalls: np.ndarray, healthy: np.ndarray, measures: Sequence[Measure]) -> np.ndarray:
    """Each test's d′ between controls and the rest, drawn towards a prior where cases are few."""
    separation = np.array([PRIOR_SEPARATION.get(m.modality, OTHER_SEPARATION) for m in measures])
    for test, column in enumerate(shortfalls.T):
        taken = ~np.isnan(column)
        if cases := np.count_nonzero(taken & ~healthy):
            seen = np.sqrt(2) * ndtri(np.clip(auc(~healthy[taken], column[taken]), 0.01, 0.99))
            separation[test] += (seen - separation[test]) * cases / (cases + PRIOR_CASES)
    return np.maximum(separation, LEAST_SEPARATION)


def _span(column: np.ndarray) -> tuple[float, float, float]:
    known = column[~np.isnan(column)]
    return (known.min(), known.mean(), known.max()) if len(known) else (0, 0, 0)


def _slopes(offsets: np.ndarray, values: np.ndarray, ridge: float) -> np.ndarray:
    """A ridge regression for every test at once, each on the visits that have it."""
    scale = np.where(offsets.std(axis=0) > 1e-6, offsets.std(axis=0), np.inf)
    design = np.column_stack([np.ones(len(offsets)), offsets / scale])
    products = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
    gram = (~np.isnan(values).T @ products).reshape(-1, 3, 3) + np.diag([0, ridge, ridge])
    moments = np.nan_to_num(values - np.nanmean(values, axis=0)).T @ design
    slopes = np.linalg.solve(gram, moments[:, :, None])[:, 1:, 0].T / scale[:, None]
    return np.maximum(slopes * _SLOPE_SIGNS, 0) * _SLOPE_SIGNS
