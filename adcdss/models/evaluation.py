"""The one evaluation harness: folds by person, fitting inside the fold, and bootstrap intervals."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adcdss.domain.modelling.card import Figure
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.method import Progress, silent

FOLDS = 5
RESAMPLES = 200
#: Past this many people a resample draws this many, and its spread is scaled to the full number.
RESAMPLED_PEOPLE = 1000


def fold_of(
    people: ArrayLike, strata: ArrayLike | None = None, folds: int = FOLDS, seed: int = 0
) -> np.ndarray:
    """Each row's fold. A person's rows share one, and each person's highest stratum is spread evenly."""
    person, names = pd.factorize(np.asarray(people))
    stratum = np.full(len(names), -np.inf)
    if strata is not None:
        np.fmax.at(stratum, person, np.asarray(strata, dtype=float))
    order = np.lexsort((np.random.default_rng(seed).random(len(names)), stratum))
    return (np.argsort(order) % folds)[person]


def person_folds(
    people: ArrayLike, strata: ArrayLike | None = None, folds: int = FOLDS, seed: int = 0, repeats: int = 1
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Training and test row positions, usable as scikit-learn's `cv`."""
    for repeat in range(repeats):
        fold = fold_of(people, strata, folds, seed + repeat)
        for held_out in np.unique(fold):
            yield np.flatnonzero(fold != held_out), np.flatnonzero(fold == held_out)


def out_of_fold(
    cohort: Cohort,
    fit_predict: Callable[[Cohort, pd.DataFrame], pd.DataFrame],
    strata: ArrayLike | None = None,
    folds: int = FOLDS,
    seed: int = 0,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Every visit's prediction by a fit that never saw its person, on the visit table's index.

    `fit_predict(training, visits)` does all scaling, selection and tuning, and keeps the index of `visits`.
    """
    visits, parts = cohort.visits, []
    for number, (train, test) in enumerate(person_folds(visits["person_id"], strata, folds, seed)):
        progress(number / folds, f"Held-out fold {number + 1} of {folds}")
        parts.append(fit_predict(cohort.with_visits(visits.iloc[train]), visits.iloc[test]))
    return pd.concat(parts).reindex(visits.index)


def figure(
    label: str, metric: Callable[..., float], people: ArrayLike, *columns: ArrayLike, seed: int = 0
) -> Figure:
    """`metric(*columns)` with a 95% interval from resampling people. A metric gives NaN where undefined."""
    arrays = [np.asarray(column) for column in columns]
    value = float(metric(*arrays)) if len(arrays[0]) else np.nan
    if not np.isfinite(value):
        return Figure(label, None)
    person, names = pd.factorize(np.asarray(people))
    drawn = min(len(names), RESAMPLED_PEOPLE)
    draws = np.array([metric(*(a[rows] for a in arrays)) for rows in _resamples(person, drawn, seed)])
    draws = draws[np.isfinite(draws)]
    if len(draws) < RESAMPLES / 2:
        return Figure(label, value)
    low, high = value + (np.percentile(draws, [2.5, 97.5]) - value) * np.sqrt(drawn / len(names))
    return Figure(label, value, float(low), float(high))


def _resamples(person: np.ndarray, drawn: int, seed: int) -> Iterator[np.ndarray]:
    order, counts = np.argsort(person, kind="stable"), np.bincount(person)
    starts = np.cumsum(counts) - counts
    for chosen in np.random.default_rng(seed).integers(len(counts), size=(RESAMPLES, drawn)):
        sizes = counts[chosen]
        yield order[np.repeat(starts[chosen] - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())]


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
