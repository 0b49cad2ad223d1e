"""Patterns of missing tests, and their imputation for the controls who set a threshold."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from adcdss.models.boundary.correlation import correlation_root, pairwise_correlations


def patterns_of(taken: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows of a boolean table, and each row's position among them."""
    # One string of bytes for each row sorts much faster than the rows themselves.
    packed = np.ascontiguousarray(np.packbits(taken, axis=1))
    as_bytes = packed.view(f"V{packed.shape[1]}").ravel()
    _, first_rows, pattern_numbers = np.unique(as_bytes, return_index=True, return_inverse=True)
    return taken[first_rows], pattern_numbers


def impute_by_copula(values: np.ndarray, seed: int) -> np.ndarray:
    """Return the table with each gap drawn from its column's own values, given the rest of its row.

    The columns are joined by a Gaussian copula. A threshold needs controls who took exactly a patient's
    tests, and few may have. Means would narrow the spread and put too many healthy people outside; draws
    keep each test's skew and its correlations.
    """
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    ranks = pd.DataFrame(values).rank().to_numpy()
    normal_scores = ndtri(ranks / ((~gaps).sum(axis=0) + 1))
    draws = _conditional_draws(normal_scores, gaps, seed)
    imputed = values.copy()
    for column, gap in enumerate(gaps.T):
        observed = np.sort(values[~gap, column])
        positions = (ndtr(draws[gap, column]) * len(observed)).astype(int)
        imputed[gap, column] = observed[positions.clip(max=len(observed) - 1)]
    return imputed


def _conditional_draws(normal_scores: np.ndarray, gaps: np.ndarray, seed: int) -> np.ndarray:
    """Return a multivariate normal draw for each row, conditional on its observed scores.

    By Matheron's rule, that is an unconditional draw plus the regression on its observed residuals.
    """
    root = correlation_root(pairwise_correlations(normal_scores))
    covariance = root @ root.T
    draws = np.random.default_rng(seed).standard_normal(normal_scores.shape) @ root.T
    patterns, pattern_numbers = patterns_of(~gaps)
    for number, taken in enumerate(patterns):
        rows = np.flatnonzero(pattern_numbers == number)
        cross_covariance = covariance[taken]
        residuals = (normal_scores[rows] - draws[rows])[:, taken]
        draws[rows] += np.linalg.solve(cross_covariance[:, taken], residuals.T).T @ cross_covariance
    return draws
