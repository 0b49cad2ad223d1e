"""A factor model of tests and stage together, which gives the stage from any subset of the tests.

Each test is a normal variable cut into levels, and so is the stage (a Gaussian copula). They share a few
factors, so ten questions on one theme count for less than ten on different themes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from adcdss.models.method import State

#: A test with more values than this is cut at even steps of the normal scale, which keeps its tails.
MOST_LEVELS = 16
MOST_FACTORS = 10
#: Beyond those that stand clear of noise. Too few factors make alike tests look independent.
SPARE_FACTORS = 3
#: No test is taken to be freer of noise than this.
LEAST_NOISE = 0.08
#: The ends of the normal scale.
FAR = 30.0


@dataclass(frozen=True, eq=False)
class Factors:
    #: (tests, factors). The last factor is the stage's own.
    loadings: np.ndarray
    #: Each test's variance apart from the factors.
    noise: np.ndarray
    #: Each test's boundaries between levels: in its own units, and on the normal scale with both ends.
    edges: list[np.ndarray]
    cuts: list[np.ndarray]
    stage_loadings: np.ndarray
    stage_cuts: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, stage: np.ndarray) -> Self:
        table = np.column_stack([values, stage])
        edges, cuts, scores = zip(*map(_levels, table.T), strict=True)
        known = (~np.isnan(table)).astype(float)
        pairs = known.T @ known
        correlation = _polychoric(np.column_stack(scores), known, cuts)
        loadings, noise = _principal_axes(correlation, pairs)
        # What a test says of the stage beyond the shared factors is kept, less one standard error.
        beyond = correlation[-1, :-1] - loadings[:-1] @ loadings[-1]
        spread = noise + _coarseness(cuts)
        chance = np.sqrt(spread[:-1] * spread[-1] / np.maximum(pairs[-1, :-1], 1))
        own = np.sign(beyond) * np.maximum(np.abs(beyond) - chance, 0) / np.sqrt(noise[-1])
        room = np.sqrt(np.maximum(noise[:-1] - LEAST_NOISE, 0))
        own = own.clip(-room, room)
        return cls(
            np.column_stack([loadings[:-1], own]),
            noise[:-1] - own**2,
            list(edges[:-1]),
            list(cuts[:-1]),
            np.append(loadings[-1], np.sqrt(noise[-1])),
            cuts[-1],
        )

    def usual_noise(self) -> np.ndarray:
        """Each test's noise together with what its coarse levels lose, for people in general."""
        return self.noise + _coarseness(self.cuts)

    def to_state(self) -> State:
        return {
            "loadings": self.loadings,
            "noise": self.noise,
            "edges": self.edges,
            "cuts": self.cuts,
            "stage_loadings": self.stage_loadings,
            "stage_cuts": self.stage_cuts,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            loadings=state["loadings"],
            noise=state["noise"],
            edges=state["edges"],
            cuts=state["cuts"],
            stage_loadings=state["stage_loadings"],
            stage_cuts=state["stage_cuts"],
        )


def density(z: np.ndarray) -> np.ndarray:
    return np.exp(-z * z / 2) / np.sqrt(2 * np.pi)


def _levels(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Edges, cuts, and each person's mean of the normal scale within their level (0 where missing)."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    below = np.cumsum(counts)[:-1] / counts.sum()
    kept = np.arange(len(below))
    if len(distinct) > MOST_LEVELS:
        steps = ndtr(np.linspace(-2.1, 2.1, MOST_LEVELS - 1))
        kept = np.unique(np.searchsorted(below, steps).clip(max=len(below) - 1))
    edges = (distinct[kept] + distinct[kept + 1]) / 2
    cuts = np.concatenate([[-FAR], ndtri(below[kept]), [FAR]])
    return edges, cuts, np.where(np.isnan(values), 0, _level_means(cuts)[np.searchsorted(edges, values)])


def _level_means(cuts: np.ndarray) -> np.ndarray:
    return -np.diff(density(cuts)) / np.diff(ndtr(cuts))


def _kept(cuts: Sequence[np.ndarray]) -> np.ndarray:
    """The share of each normal variable's variance that survives its cutting into levels."""
    return np.array([_level_means(each) ** 2 @ np.diff(ndtr(each)) for each in cuts])


def _coarseness(cuts: Sequence[np.ndarray]) -> np.ndarray:
    """The added noise that would lose as much as the levels do."""
    return 1 / np.maximum(_kept(cuts), 1e-9) - 1


def _polychoric(scores: np.ndarray, known: np.ndarray, cuts: Sequence[np.ndarray]) -> np.ndarray:
    """The normal variables' correlations, by inverting Mehler's series for the correlations of the levels."""
    squares = (scores**2).T @ known
    observed = scores.T @ scores / np.sqrt(np.maximum(squares * squares.T, 1e-12))
    series = np.array([_hermite(each) for each in cuts]).T / np.sqrt(np.maximum(_kept(cuts), 1e-12))
    a, b, c, d = series[:, :, None] * series[:, None, :]
    rho = observed
    for _ in range(6):
        slope = np.maximum(a + rho * (2 * b + rho * (3 * c + rho * 4 * d)), 0.1)
        rho = np.clip(rho - (rho * (a + rho * (b + rho * (c + rho * d))) - observed) / slope, -0.95, 0.95)
    return rho


def _hermite(cuts: np.ndarray) -> np.ndarray:
    """The first four Hermite coefficients of the step function that gives each level its mean."""
    z = cuts[1:-1]
    terms = np.array([np.ones_like(z), z, z**2 - 1, z**3 - 3 * z]) / np.sqrt([[1], [2], [6], [24]])
    return terms @ (density(z) * np.diff(_level_means(cuts)))


def _principal_axes(correlation: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Loadings and noise. A pair of tests that few people both took leans on what the factors imply."""
    size, people = len(correlation), pairs[-1, -1]
    trust = np.minimum(pairs / min(people / 4, 50), 1) * (1 - np.eye(size))
    # Eigenvalues of pure noise stay below this edge (Marchenko and Pastur).
    edge = (1 + np.sqrt(size / people)) ** 2
    clear = (np.linalg.eigvalsh(correlation * trust) + 1 > edge).sum()
    count = np.clip(min(clear + SPARE_FACTORS, size // 3), 1, MOST_FACTORS)
    implied = np.diag(np.abs(correlation * trust).max(axis=0))
    axes = np.linalg.eigh(trust * correlation + implied)[1][:, -count:]
    for _ in range(25):
        target = trust * correlation + (1 - trust) * implied
        # The axes move little from round to round, so one step of subspace iteration follows them.
        axes = np.linalg.qr(target @ axes)[0]
        strength, turn = np.linalg.eigh(axes.T @ target @ axes)
        loadings = axes @ turn * np.sqrt(strength.clip(0))
        loadings /= np.sqrt(np.maximum((loadings**2).sum(axis=1) / (1 - LEAST_NOISE), 1))[:, None]
        implied = loadings @ loadings.T
    return loadings, 1 - np.diag(implied)
