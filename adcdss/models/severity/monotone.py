"""Kernel ridge regression in which a worse score never gives a milder estimate.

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

_LANDMARKS, _CURVE_POINTS = 8, 48
#: Far enough along the index to pass either end of any scale.
_FAR = 1e4


@dataclass(frozen=True)
class Hyperparameters:
    """The values to choose among: the index's ridge penalty, and the kernel's width and penalty."""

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
    #: The index is terms @ weights. No weight is negative.
    weights: np.ndarray
    #: Points on the rising curve from index to severity, (2, points).
    curve: np.ndarray
    #: Each training row's estimate with its person left out.
    held_out: np.ndarray
    chosen: Hyperparameters

    @classmethod
    def fit(cls, terms: np.ndarray, ratings: np.ndarray, blocks: Blocks, grid: Hyperparameters) -> Self:
        """`terms` is (visits, terms), each rising with a worse score."""
        # The square root evens out the ratings' spread, which grows with severity.
        weights, index, penalty = _index(terms, np.sqrt(ratings + ratings.mean() + 1e-9), blocks, grid)
        # The curve is learnt from held-out indices, so it is as sure of the index as new patients warrant.
        centre, spread = index.mean(), max(index.std(), 1e-9)
        x = (index - centre) / spread
        slope = max(float(x @ ratings) / len(x), 0)
        bends = ratings - ratings.mean() - slope * x
        ends = x.min() - 1e-6, x.max() + 1e-6
        kernel = tune(x[:, None], bends, blocks, grid.gammas, grid.alphas, _points(ends, _LANDMARKS))
        points = _points(ends, _CURVE_POINTS)
        along = points[:, 0]
        raw = ratings.mean() + slope * along + kernel.predict(points)
        rising = isotonic_regression(raw).x
        curve = np.array([
            centre + spread * np.r_[along[0] - _FAR, along, along[-1] + _FAR],
            np.r_[rising[0] - _FAR * slope, rising, rising[-1] + _FAR * slope],
        ])  # fmt: skip
        held_out = ratings - kernel.held_out + np.interp(x, along, rising - raw)
        return cls(weights, curve, held_out, Hyperparameters([penalty], [kernel.gamma], [kernel.alpha]))

    def severity(self, index: np.ndarray) -> np.ndarray:
        """Beyond the reference people, the curve goes on at their overall slope."""
        return np.interp(index, *self.curve)


def _points(ends: tuple[float, float], count: int) -> np.ndarray:
    return np.linspace(*ends, count)[:, None]


def _index(
    terms: np.ndarray, target: np.ndarray, blocks: Blocks, grid: Hyperparameters
) -> tuple[np.ndarray, np.ndarray, float]:
    """Non-negative ridge weights, each row's held-out index, and the penalty that served best."""
    mean = terms.mean(axis=0)
    terms, target = terms - mean, target - target.mean()
    gram, moments = terms.T @ terms, target @ terms
    fits = []
    for penalty in grid.penalties:
        penalised = gram + penalty * np.eye(len(gram))
        root = cholesky(penalised, check_finite=False)
        weights = nnls(root, solve_triangular(root, moments, trans="T", check_finite=False))[0]
        used = np.flatnonzero(weights)
        whiten = np.linalg.inv(np.linalg.cholesky(penalised[np.ix_(used, used)])).T
        missed = held_out_residuals(terms[:, used] @ whiten, target - terms @ weights, blocks)
        fits.append((missed @ missed, (weights, target - missed + mean @ weights, penalty)))
    return min(fits, key=lambda fit: fit[0])[1]
