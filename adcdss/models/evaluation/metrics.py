"""Measures of accuracy. Each returns NaN where it is undefined."""

from itertools import combinations

import numpy as np


def auc(truth: np.ndarray, score: np.ndarray) -> float:
    """The chance that a case scores above a control, ties counting half."""
    case = np.asarray(truth, dtype=bool)
    cases, controls = np.sort(score[case]), np.sort(score[~case])
    if not len(cases) or not len(controls):
        return np.nan
    below = np.searchsorted(controls, cases, "left") + np.searchsorted(controls, cases, "right")
    return float(below.sum() / (2 * len(cases) * len(controls)))


def hand_till_auc(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """Mean pairwise AUC (Hand and Till 2001). Column k of `probabilities` belongs to class k."""
    pairs = []
    for a, b in combinations(np.unique(truth).astype(int), 2):
        rows = (truth == a) | (truth == b)
        pairs += [auc(truth[rows] == k, probabilities[rows, k]) for k in (a, b)]
    return float(np.mean(pairs)) if pairs else np.nan


def r2(truth: np.ndarray, estimate: np.ndarray) -> float:
    return float(1 - np.mean((truth - estimate) ** 2) / truth.var()) if np.ptp(truth) else np.nan


def rmse(truth: np.ndarray, estimate: np.ndarray) -> float:
    return float(np.sqrt(np.mean((truth - estimate) ** 2)))


def share(holds: np.ndarray) -> float:
    """The fraction of rows for which something holds: accuracy, coverage, sensitivity."""
    return float(np.mean(holds)) if len(holds) else np.nan
