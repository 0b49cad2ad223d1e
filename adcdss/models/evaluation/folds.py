"""Cross-validation by person: assigning the folds, and the one loop over them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.method import Progress, silent

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Fold:
    """One round of cross-validation. `train` and `test` are boolean masks over all the rows."""

    number: int
    train: np.ndarray
    test: np.ndarray


def fold_of(
    people: ArrayLike, strata: ArrayLike | None = None, folds: int = FOLDS, seed: int = 0
) -> np.ndarray:
    """Return each row's fold number. A person's rows share one.

    People are stratified by the highest of their rows' `strata`.
    """
    person, names = pd.factorize(np.asarray(people))
    stratum = np.full(len(names), -np.inf)
    if strata is not None:
        np.fmax.at(stratum, person, np.asarray(strata, dtype=float))
    order = np.lexsort((np.random.default_rng(seed).random(len(names)), stratum))
    return (np.argsort(order) % folds)[person]


def each_fold(fold_numbers: np.ndarray, progress: Progress = silent) -> Iterator[Fold]:
    """Yield every fold that has a row, in order of number, and report each to `progress`."""
    numbers = np.unique(fold_numbers).tolist()
    for done, number in enumerate(numbers):
        progress(done / len(numbers), f"Held-out fold {done + 1} of {len(numbers)}")
        yield Fold(number, train=fold_numbers != number, test=fold_numbers == number)


def person_folds(
    people: ArrayLike, strata: ArrayLike | None = None, folds: int = FOLDS, seed: int = 0, repeats: int = 1
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each fold's training and test row positions, as scikit-learn's `cv` takes them."""
    for repeat in range(repeats):
        for fold in each_fold(fold_of(people, strata, folds, seed + repeat)):
            yield np.flatnonzero(fold.train), np.flatnonzero(fold.test)


def predict_held_out(
    fold_numbers: np.ndarray, fit_predict: Callable[[Fold], np.ndarray], progress: Progress = silent
) -> np.ndarray:
    """Return every row's prediction from the fold that held it out, in the rows' own order.

    `fit_predict` learns from the fold's training rows alone, scaling, selection and tuning included. The
    first axis of its answer is the fold's test rows.
    """
    by_fold = np.concatenate([fit_predict(fold) for fold in each_fold(fold_numbers, progress)])
    predictions = np.empty_like(by_fold)
    predictions[np.argsort(fold_numbers, kind="stable")] = by_fold
    return predictions


def out_of_fold(
    cohort: Cohort,
    fold_numbers: np.ndarray,
    fit_predict: Callable[[Cohort, pd.DataFrame], pd.DataFrame],
    progress: Progress = silent,
) -> pd.DataFrame:
    """Return every visit's prediction from the fold that held it out, on the visit table's index.

    This is `predict_held_out` for a model that reads visit tables. `fit_predict(training, visits)` keeps the
    index of `visits`; a visit or a column that it leaves out is NaN.
    """
    visits = cohort.visits
    by_fold = [
        fit_predict(cohort.with_visits(visits[fold.train]), visits[fold.test])
        for fold in each_fold(fold_numbers, progress)
    ]
    return pd.concat(by_fold).reindex(visits.index)
