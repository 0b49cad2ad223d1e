"""A monotone single-index model, in which a worse score never gives a milder estimate.

An RBF kernel over the tests themselves falls back to the mean far from its data. Here the kernel measures
distance along one index, a sum of rising curves of the tests, and its own curve is made to rise too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import isotonic_regression, nnls

from adcdss.models.method import State
from adcdss.models.severity.kernel_ridge import ALPHAS, GAMMAS, tune
from adcdss.models.severity.leave_out import Blocks, held_out_residuals

_LANDMARKS = 8
_CURVE_POINTS = 48
#: Standard deviations of the index: far enough along it to pass either end of any scale.
_FAR = 1e4


@dataclass(frozen=True)
class Hyperparameters:
    """The values to choose among: the index's ridge penalty, and the kernel's γ and penalty."""

    penalties: Sequence[float] = (1.0, 3.0, 10.0, 30.0, 100.0)
    gammas: Sequence[float] = GAMMAS
    alphas: Sequence[float] = ALPHAS

    def to_state(self) -> State:
        return {"penalties": self.penalties, "gammas": self.gammas, "alphas": self.alphas}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(penalties=state["penalties"], gammas=state["gammas"], alphas=state["alphas"])


@dataclass(frozen=True, eq=False)
class MonotoneFit:
    #: The index is basis @ weights. No weight is negative.
    weights: np.ndarray
    #: Points on the link function, the rising curve from index to severity.
    link_index: np.ndarray
    link_severity: np.ndarray
    #: Each training row's estimate with its person left out.
    held_out_estimates: np.ndarray
    #: The one value of each that did best.
    chosen: Hyperparameters

    @classmethod
    def fit(cls, basis: np.ndarray, ratings: np.ndarray, blocks: Blocks, grid: Hyperparameters) -> Self:
        """Fit the index, and then its link to the ratings. `basis` is (visits, basis functions)."""
        # The square root evens out the ratings' spread, which grows with severity.
        stabilised = np.sqrt(ratings + ratings.mean() + 1e-9)
        index = _fit_index(basis, stabilised, blocks, grid.penalties)

        # The link is learnt from held-out indices, so it is as sure of the index as new patients warrant.
        mean = index.held_out.mean()
        sd = max(index.held_out.std(), 1e-9)
        x = (index.held_out - mean) / sd

        # A straight line, and kernel ridge regression on its residuals.
        slope = max(float(x @ ratings) / len(x), 0)
        residuals = ratings - ratings.mean() - slope * x
        landmarks = _evenly_spaced(x, _LANDMARKS)
        kernel = tune(x[:, None], residuals, blocks, grid.gammas, grid.alphas, landmarks[:, None])

        # Their sum is made to rise, and the held-out estimates move with it.
        points = _evenly_spaced(x, _CURVE_POINTS)
        unconstrained = ratings.mean() + slope * points + kernel.predict(points[:, None])
        isotonic = isotonic_regression(unconstrained).x
        correction = np.interp(x, points, isotonic - unconstrained)
        return cls(
            weights=index.weights,
            link_index=mean + sd * _extended(points, _FAR),
            link_severity=_extended(isotonic, _FAR * slope),
            held_out_estimates=ratings - kernel.held_out_residuals + correction,
            chosen=Hyperparameters([index.penalty], [kernel.gamma], [kernel.alpha]),
        )

    def severity(self, index: np.ndarray) -> np.ndarray:
        """Return the link's value at each index. Beyond the data it goes on at the overall slope."""
        return np.interp(index, self.link_index, self.link_severity)


@dataclass(frozen=True, eq=False)
class _NonNegativeRidgeFit:
    penalty: float
    weights: np.ndarray
    #: Each row's index with its person left out, and the sum of those squared errors.
    held_out: np.ndarray
    squared_error: float


def _fit_index(
    basis: np.ndarray, target: np.ndarray, blocks: Blocks, penalties: Sequence[float]
) -> _NonNegativeRidgeFit:
    """Return the non-negative ridge regression with the least held-out squared error."""
    mean = basis.mean(axis=0)
    x = basis - mean
    y = target - target.mean()
    gram = x.T @ x
    moments = y @ x
    fits = []
    for penalty in penalties:
        penalised = gram + penalty * np.eye(len(gram))
        # With RᵀR for the penalised Gram matrix, ridge regression is least squares of R⁻ᵀ Xᵀy on R.
        root = cholesky(penalised, check_finite=False)
        weights, _ = nnls(root, solve_triangular(root, moments, trans="T", check_finite=False))
        # On its active set the fit is plain ridge regression, whose hat matrix gives the held-out residuals.
        active = np.flatnonzero(weights)
        whitening = np.linalg.inv(np.linalg.cholesky(penalised[np.ix_(active, active)])).T
        residuals = held_out_residuals(x[:, active] @ whitening, y - x @ weights, blocks)
        held_out = y - residuals + mean @ weights
        fits.append(_NonNegativeRidgeFit(penalty, weights, held_out, residuals @ residuals))
    return min(fits, key=lambda fit: fit.squared_error)


def _evenly_spaced(x: np.ndarray, count: int) -> np.ndarray:
    """Return points from just below the least value to just above the greatest."""
    return np.linspace(x.min() - 1e-6, x.max() + 1e-6, count)


def _extended(rising: np.ndarray, distance: float) -> np.ndarray:
    """Return the values with one more at each end, this far beyond it."""
    return np.concatenate([[rising[0] - distance], rising, [rising[-1] + distance]])
