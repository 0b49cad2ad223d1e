"""Ordinal variables as latent standard normal ones cut at thresholds, and their polychoric correlations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

#: A test with more values than this is cut at even steps of the normal scale, which keeps its tails.
MOST_LEVELS = 16
#: Stands in for infinity at both ends of the normal scale.
OUTER_THRESHOLD = 30.0
_NEWTON_STEPS = 6


class OrdinalVariable(NamedTuple):
    #: (levels - 1,): the boundaries between levels, in the variable's own units.
    edges: np.ndarray
    #: (levels + 1,): the same boundaries on the normal scale, with both ends.
    thresholds: np.ndarray
    #: (people,): the latent variable's mean within each person's level, and 0 where the value is missing.
    normal_scores: np.ndarray


def cut_into_levels(values: np.ndarray) -> OrdinalVariable:
    """Return one column's levels, with the thresholds that reproduce their frequencies. NaN is missing."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    cumulative_share = np.cumsum(counts)[:-1] / counts.sum()
    if len(distinct) > MOST_LEVELS:
        wanted_shares = ndtr(np.linspace(-2.1, 2.1, MOST_LEVELS - 1))
        nearest = np.searchsorted(cumulative_share, wanted_shares).clip(max=len(cumulative_share) - 1)
        last_in_level = np.unique(nearest)
    else:
        last_in_level = np.arange(len(cumulative_share))
    edges = (distinct[last_in_level] + distinct[last_in_level + 1]) / 2
    inner_thresholds = ndtri(cumulative_share[last_in_level])
    thresholds = np.concatenate([[-OUTER_THRESHOLD], inner_thresholds, [OUTER_THRESHOLD]])
    scores = _level_means(thresholds)[np.searchsorted(edges, values)]
    return OrdinalVariable(edges, thresholds, np.where(np.isnan(values), 0, scores))


def normal_density(z: np.ndarray) -> np.ndarray:
    return np.exp(-z * z / 2) / np.sqrt(2 * np.pi)


def quantisation_variance(thresholds: Sequence[np.ndarray]) -> np.ndarray:
    """Return, for each variable, the variance of the added noise that would lose as much as its levels do."""
    return 1 / np.maximum(_retained_variance(thresholds), 1e-9) - 1


def polychoric_correlation(variables: Sequence[OrdinalVariable], known: np.ndarray) -> np.ndarray:
    """Return the latent variables' correlations, each from the people who have both.

    `known` is (people, variables): 1 where there is a value and 0 elsewhere. Mehler's series gives the normal
    scores' correlation as a polynomial in the latent one, and Newton's method inverts its first four terms.
    """
    scores = np.column_stack([variable.normal_scores for variable in variables])
    sums_of_squares = (scores**2).T @ known
    observed = scores.T @ scores / np.sqrt(np.maximum(sums_of_squares * sums_of_squares.T, 1e-12))

    thresholds = [variable.thresholds for variable in variables]
    score_sd = np.sqrt(np.maximum(_retained_variance(thresholds), 1e-12))
    hermite = np.array([_hermite_coefficients(each) for each in thresholds]).T / score_sd
    # Each pair's coefficients of rho to the powers 1, 2, 3 and 4.
    a, b, c, d = hermite[:, :, None] * hermite[:, None, :]

    rho = observed
    for _ in range(_NEWTON_STEPS):
        implied = rho * (a + rho * (b + rho * (c + rho * d)))
        slope = np.maximum(a + rho * (2 * b + rho * (3 * c + rho * 4 * d)), 0.1)
        rho = np.clip(rho - (implied - observed) / slope, -0.95, 0.95)
    return rho


def _level_means(thresholds: np.ndarray) -> np.ndarray:
    """Return the mean of a standard normal variable within each level."""
    return -np.diff(normal_density(thresholds)) / np.diff(ndtr(thresholds))


def _retained_variance(thresholds: Sequence[np.ndarray]) -> np.ndarray:
    """Return the share of each latent variable's variance that survives its cutting into levels."""
    return np.array([_level_means(each) ** 2 @ np.diff(ndtr(each)) for each in thresholds])


def _hermite_coefficients(thresholds: np.ndarray) -> np.ndarray:
    """Return the first four Hermite coefficients of the step function that gives each level its mean."""
    z = thresholds[1:-1]
    polynomials = np.array([np.ones_like(z), z, z**2 - 1, z**3 - 3 * z])
    root_factorials = np.sqrt([[1], [2], [6], [24]])
    jumps = np.diff(_level_means(thresholds))
    return (polynomials / root_factorials) @ (normal_density(z) * jumps)
