"""The plain baseline that every method is set beside: a regression on age and one screening test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression

from adcdss.domain.measures.measure import RATING, Measure
from adcdss.models.evaluation.folds import Fold, predict_held_out
from adcdss.models.standardising import standardised

#: A test is common if it has this share of the commonest one's visits, so a few gaps change nothing.
_COMMON = 0.9


def screening_tests(tests: Sequence[str]) -> list[str]:
    """Return the MMSE and MoCA where they are among these tests, and otherwise all of the tests."""
    return [key for key in ("mmse", "moca") if key in tests] or list(tests)


@dataclass(frozen=True)
class Baseline:
    """Its methods take tables of numbers, with a row for each visit and measure keys for columns.

    A visit without the test is not learnt from, and its answer is NaN. A missing age counts as the mean.
    """

    test: Measure
    age: Measure | None

    @classmethod
    def choose(cls, measures: Sequence[Measure], table: pd.DataFrame) -> Self:
        """Return the baseline on the first screening test that is common, with age if that is a measure.

        A rating stands in where the measures hold no test.
        """
        counts = table.count()
        recorded = {measure.key: measure for measure in measures if counts[measure.key]}
        tests = [key for key, measure in recorded.items() if measure.is_test]
        ratings = [key for key, measure in recorded.items() if measure.modality == RATING]
        candidates = counts[screening_tests(tests or ratings)]
        common = candidates[candidates >= _COMMON * candidates.max()]
        return cls(recorded[common.index[0]], recorded.get("age"))

    @property
    def inputs(self) -> list[Measure]:
        return [self.age, self.test] if self.age else [self.test]

    @property
    def name(self) -> str:
        """Such as 'Age and MMSE'."""
        return " and ".join(measure.label for measure in self.inputs)

    def estimates(self, training: pd.DataFrame, ratings: np.ndarray, unseen: pd.DataFrame) -> np.ndarray:
        """Return a linear regression's estimate of the rating of each unseen visit."""
        estimates = np.full(len(unseen), np.nan)
        taught, tested = self._tested(training), self._tested(unseen)
        if taught.any() and tested.any():
            x_train, x_unseen = self._standard_scores(training[taught], unseen[tested])
            estimates[tested] = LinearRegression().fit(x_train, ratings[taught]).predict(x_unseen)
        return estimates

    def chances(
        self, training: pd.DataFrame, label: np.ndarray, unseen: pd.DataFrame, classes: int = 2
    ) -> np.ndarray:
        """Return a logistic regression's chance of each class, (unseen visits, classes).

        `label` numbers the classes from 0, and is NaN where unknown. With one class to learn from, every
        chance is NaN.
        """
        chances = np.full((len(unseen), classes), np.nan)
        taught, tested = self._tested(training) & ~np.isnan(label), self._tested(unseen)
        if len(np.unique(label[taught])) > 1 and tested.any():
            x_train, x_unseen = self._standard_scores(training[taught], unseen[tested])
            model = LogisticRegression().fit(x_train, label[taught].astype(int))
            chances[tested] = 0
            chances[np.ix_(tested, model.classes_)] = model.predict_proba(x_unseen)
        return chances

    def held_out_chances(
        self, table: pd.DataFrame, label: np.ndarray, fold_numbers: np.ndarray
    ) -> np.ndarray:
        """Return every visit's `chances` from the fold that held it out."""
        classes = int(np.nanmax(label)) + 1

        def fit_predict(fold: Fold) -> np.ndarray:
            return self.chances(table[fold.train], label[fold.train], table[fold.test], classes)

        return predict_held_out(fold_numbers, fit_predict)

    def _values(self, table: pd.DataFrame) -> np.ndarray:
        return table.reindex(columns=[measure.key for measure in self.inputs]).to_numpy(dtype=float)

    def _tested(self, table: pd.DataFrame) -> np.ndarray:
        return ~np.isnan(self._values(table)[:, -1])

    def _standard_scores(self, training: pd.DataFrame, unseen: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        known = self._values(training)
        return standardised(known, known), standardised(self._values(unseen), known)
