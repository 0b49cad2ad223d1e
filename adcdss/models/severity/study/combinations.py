"""The rows of the paper's Tables 1 and 2, and each model's held-out answers on one of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from adcdss.domain.measures.measure import BACKGROUND, MODALITIES
from adcdss.models.evaluation.folds import Fold, each_fold, predict_held_out
from adcdss.models.features import MIN_MEASURED
from adcdss.models.method import MIN_PEOPLE
from adcdss.models.severity.study.elimination import Elimination
from adcdss.models.severity.study.learners import CLASSIFIERS, REGRESSIONS, Learner, class_scores, estimates
from adcdss.models.severity.study.paper import PAPER_TESTS
from adcdss.models.severity.study.sample import Sample, median_imputed_scores

#: The modalities that the study takes together. Any other is a group of its own.
_GROUP_OF = dict.fromkeys(("cognitive", "functional", "mood"), "cfa") | dict.fromkeys(
    BACKGROUND, "background"
)
_GROUP_NAMES = MODALITIES | {"cfa": "CFA", "background": "Age and background"}
_PAPER_GROUPS = ("cfa", "pet", "mri", "csf")


@dataclass(frozen=True)
class Combination:
    name: str
    #: The columns of each modality in it. A person takes part who has something from every one.
    groups: list[list[int]]

    def columns(self, elimination: Elimination) -> list[int]:
        """Return what the elimination kept of each modality or, failing that, the modality's best measure."""
        columns = []
        for group in self.groups:
            ranked = [column for column in elimination.ranking.tolist() if column in group]
            kept = [column for column in ranked if column in elimination.kept]
            columns += kept or ranked[:1]
        return columns


@dataclass(frozen=True, eq=False)
class CombinationResults:
    name: str
    #: The people who took part, and the mean number of measures that a fold used.
    rows: np.ndarray
    measures: float = np.nan
    #: By learner: (rows,) estimates, and (rows, CLASSES) scores. Empty where the people were too few.
    estimates: dict[Learner, np.ndarray] = field(default_factory=dict)
    scores: dict[Learner, np.ndarray] = field(default_factory=dict)


def combinations_of(sample: Sample) -> list[Combination]:
    """Return everything together, each mix of the paper's modalities, each other one, and its four tests."""
    groups: dict[str, list[int]] = {}
    for column, measure in enumerate(sample.measures):
        groups.setdefault(_GROUP_OF.get(measure.modality, measure.modality), []).append(column)
    paper = [group for group in _PAPER_GROUPS if group in groups]
    mixes = [mix for size in range(len(paper), 0, -1) for mix in combinations(paper, size)]
    mixes += [(group,) for group in groups if group not in paper]
    rows = [
        Combination(", ".join(_GROUP_NAMES[group] for group in mix), [groups[group] for group in mix])
        for mix in mixes
    ]
    if len(groups) > max(len(paper), 1):
        rows.insert(0, Combination("All", list(groups.values())))
    keys = [measure.key for measure in sample.measures]
    if set(PAPER_TESTS) <= set(keys):
        four = [keys.index(key) for key in PAPER_TESTS]
        rows.append(Combination(", ".join(sample.measures[c].label for c in four), [[c] for c in four]))
    return rows


def held_out_results(
    sample: Sample, eliminations: list[Elimination], combination: Combination, seed: int
) -> CombinationResults:
    """Return each learner's held-out answers. A fold uses the measures that its own elimination chose."""
    known = ~np.isnan(sample.values_by_fold[0])
    rows = np.flatnonzero(np.all([known[:, group].any(axis=1) for group in combination.groups], axis=0))
    fold_numbers = sample.fold_numbers[rows]
    if len(rows) < MIN_PEOPLE or any(fold.train.sum() < MIN_MEASURED for fold in each_fold(fold_numbers)):
        return CombinationResults(combination.name, rows)
    inputs = {}
    for fold in each_fold(fold_numbers):
        values = sample.values_by_fold[fold.number][rows][:, combination.columns(eliminations[fold.number])]
        inputs[fold.number] = median_imputed_scores(values, fold.train)

    def held_out(answer: Callable[..., np.ndarray], learner: Learner, y: np.ndarray) -> np.ndarray:
        def fit_predict(fold: Fold) -> np.ndarray:
            x = inputs[fold.number]
            return answer(learner, x[fold.train], y[fold.train], x[fold.test], seed)

        return predict_held_out(fold_numbers, fit_predict)

    scores = {learner: held_out(class_scores, learner, sample.classes[rows]) for learner in CLASSIFIERS}
    estimated = {}
    if sample.ratings is not None:
        estimated = {learner: held_out(estimates, learner, sample.ratings[rows]) for learner in REGRESSIONS}
    measures = float(np.mean([x.shape[1] for x in inputs.values()]))
    return CombinationResults(combination.name, rows, measures, estimated, scores)
