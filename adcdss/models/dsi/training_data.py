"""What a cohort can teach the index, and the one way in which an index is fitted to it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.measure import BACKGROUND, Measure
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.dsi.contrasts import MIN_HEALTHY_AND_IMPAIRED, Groups, Labels
from adcdss.models.dsi.index import MIN_EACH_SIDE, Design, Index
from adcdss.models.evaluation.folds import FOLDS, Fold, each_fold, fold_of, predict_held_out
from adcdss.models.features import MIN_MEASURED, Features, as_numbers, predictors, tested
from adcdss.models.method import MIN_PEOPLE, Progress, Recipe, silent
from adcdss.models.outcomes import MIN_EVENTS

_DIRECTIONS = {"higher": 1, "lower": -1, "unknown": 0}


def design_of(measures: Sequence[Measure], paper: bool = False) -> Design:
    """Return our tree over these measures, or the paper's flat and unguarded formula."""
    directions = [_DIRECTIONS[measure.worse] for measure in measures]
    if paper:
        return Design(["all"] * len(measures), directions, guarded=False)
    return Design([measure.modality for measure in measures], directions, sorted(BACKGROUND))


@dataclass(frozen=True, eq=False)
class Split:
    """Every visit's values as the training visits define them, and which visits those are."""

    measures: tuple[Measure, ...]
    values: np.ndarray
    training: np.ndarray

    def only(self, columns: Sequence[int]) -> "Split":
        return Split(tuple(self.measures[c] for c in columns), self.values[:, columns], self.training)

    def fit(self, groups: Groups, paper: bool = False) -> Index:
        rows = self.learnt_from(groups)
        design = design_of(self.measures, paper)
        return Index.fit(design, self.values[rows], groups.label[rows] == 1, groups.person[rows])

    def learnt_from(self, groups: Groups) -> np.ndarray:
        return self.training & groups.known

    def held_out(self, groups: Groups) -> np.ndarray:
        return ~self.training & groups.eligible

    def indices(self, groups: Groups, paper: bool = False) -> np.ndarray:
        """Return the index of each held-out visit that is eligible."""
        rows = self.held_out(groups)
        if not rows.any() or not self.teaches(groups):
            return np.full(rows.sum(), np.nan)
        return self.fit(groups, paper).tree(self.values[rows]).total

    def teaches(self, groups: Groups) -> bool:
        return all((groups.label[self.training] == side).any() for side in (0, 1))


class ContrastCohort:
    """A cohort's usable measures, and the contrasts that it supports."""

    def __init__(self, cohort: Cohort, recipe: Recipe) -> None:
        self.keys = predictors(cohort, recipe.measures)
        self.measures = [cohort.catalogue[key] for key in self.keys]
        self.labels = Labels(cohort.visits, tested(cohort.visits, self.measures))
        self.contrasts = [groups for groups in self.labels.supported() if self._informs(cohort, groups)]
        # Test items would be copied for nothing in every fold.
        needed = {"person_id", "icv", "sex", *self.keys}
        self.cohort = cohort.with_visits(cohort.visits[[key for key in cohort.visits if key in needed]])

    def _informs(self, cohort: Cohort, groups: Groups) -> bool:
        """Return whether any one test was done by enough people on both sides."""
        done = (~np.isnan(as_numbers(cohort.visits, [m])[:, 0]) for m in self.measures if m.is_test)
        return any(min(groups.among(rows).sides) >= MIN_EACH_SIDE for rows in done)

    def lacks(self) -> str | None:
        if not any(measure.is_test for measure in self.measures):
            return f"The index needs a test that at least {MIN_MEASURED} people have done."
        if not self.contrasts:
            return (
                f"The index needs {MIN_PEOPLE} tested people, among them {MIN_HEALTHY_AND_IMPAIRED} healthy "
                f"and {MIN_HEALTHY_AND_IMPAIRED} impaired by CDR or diagnosis, or {MIN_EVENTS} who "
                f"progressed and {MIN_EVENTS} who stayed stable on follow-up."
            )
        return None

    @classmethod
    def required(cls, cohort: Cohort, recipe: Recipe) -> "ContrastCohort":
        reference = cls(cohort, recipe)
        if reason := reference.lacks():
            raise InvalidInput(reason)
        return reference

    def split(self, training: np.ndarray) -> Split:
        features = Features.fit(self.cohort.with_visits(self.cohort.visits[training]), self.keys)
        return Split(features.measures, features.transform(self.cohort.visits), training)

    def splits(self, folds: int, seed: int, repeats: int) -> Iterator[Split]:
        """Yield the split of each fold of a repeated cross-validation."""
        for repeat in range(repeats):
            for fold in each_fold(self._fold_numbers(folds, seed + repeat)):
                yield self.split(fold.train)

    def held_out_indices(
        self, models: Sequence[Callable[[Split, Groups], np.ndarray]], seed: int, progress: Progress = silent
    ) -> list[dict[Groups, np.ndarray]]:
        """Return, for each model and each contrast, every visit's held-out index. It is NaN if not eligible.

        A model answers as `Split.indices` does.
        """

        def fit_predict(fold: Fold) -> np.ndarray:
            split = self.split(fold.train)
            indices = np.full((len(fold.test), len(models), len(self.contrasts)), np.nan)
            for m, model in enumerate(models):
                for c, groups in enumerate(self.contrasts):
                    indices[split.held_out(groups), m, c] = model(split, groups)
            return indices[fold.test]

        held_out = predict_held_out(self._fold_numbers(FOLDS, seed), fit_predict, progress)
        return [dict(zip(self.contrasts, held_out[:, m].T, strict=True)) for m in range(len(models))]

    def _fold_numbers(self, folds: int, seed: int) -> np.ndarray:
        """Return folds that all contrasts share, stratified by which contrasts a visit is a case in."""
        strata = np.zeros(len(self.cohort.visits))
        for groups in self.contrasts:
            strata = 2 * strata + (groups.label == 1)
        return fold_of(self.contrasts[0].person, strata, folds, seed)
