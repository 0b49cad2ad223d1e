"""The one evaluation harness: folds by person, fitting inside the fold, and bootstrap intervals."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.method import Progress, silent

FOLDS = 5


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
