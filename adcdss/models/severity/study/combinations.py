"""The rows of the paper's Tables 1 and 2, and each model's held-out answers on one of them."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from adcdss.domain.measures.measure import BACKGROUND, MODALITIES
from adcdss.domain.measures.stages import CLASSES
from adcdss.models.features import MIN_MEASURED
from adcdss.models.method import MIN_PEOPLE
from adcdss.models.severity.card import PAPER_TESTS
from adcdss.models.severity.study.elimination import Elimination
from adcdss.models.severity.study.learners import class_scores, classifiers, estimates, regressions
from adcdss.models.severity.study.sample import Fold, Sample, standardised

_CFA, _BACKGROUND = "CFA", "Age and background"
_GROUPS = dict.fromkeys(("cognitive", "functional", "mood"), _CFA) | dict.fromkeys(BACKGROUND, _BACKGROUND)
_PAPER_GROUPS = (_CFA, "PET", "MRI", "CSF")


@dataclass(frozen=True)
class Combination:
    name: str
    #: The columns of each modality in it. A person takes part who has something from every one.
    groups: list[list[int]]

    def columns(self, elimination: Elimination) -> list[int]:
        """What the elimination kept of each modality; failing that, the modality's best measure."""
        ranked = [[c for c in elimination.ranking.tolist() if c in group] for group in self.groups]
        return [c for group in ranked for c in [c for c in group if c in elimination.kept] or group[:1]]


@dataclass(frozen=True, eq=False)
class CombinationResults:
    name: str
    #: The people who took part, and the mean number of measures that a fold used.
    rows: np.ndarray
    measures: float = np.nan
    #: By model: (rows,) estimates, and (rows, CLASSES) scores. Empty where the people were too few.
    estimates: dict[str, np.ndarray] = field(default_factory=dict)
    scores: dict[str, np.ndarray] = field(default_factory=dict)


def combinations_of(sample: Sample) -> list[Combination]:
    groups: dict[str, list[int]] = {}
    for column, measure in enumerate(sample.measures):
        groups.setdefault(_GROUPS.get(measure.modality, MODALITIES[measure.modality]), []).append(column)
    paper = [name for name in _PAPER_GROUPS if name in groups]
    sets = [names for size in range(len(paper), 0, -1) for names in combinations(paper, size)]
    sets += [(name,) for name in groups if name not in paper]
    rows = [Combination(", ".join(names), [groups[name] for name in names]) for names in sets]
    if len(groups) > max(len(paper), 1):
        rows.insert(0, Combination("All", list(groups.values())))
    keys = [measure.key for measure in sample.measures]
    if set(PAPER_TESTS) <= set(keys):
        four = [keys.index(key) for key in PAPER_TESTS]
        rows.append(Combination(", ".join(sample.measures[c].label for c in four), [[c] for c in four]))
    return rows


def held_out(
    sample: Sample, folds: list[Fold], eliminations: list[Elimination], combination: Combination, seed: int
) -> CombinationResults:
    """Each fold uses the measures that its own training people chose."""
    known, ratings = ~np.isnan(folds[0][2]), sample.ratings
    has = np.all([known[:, group].any(axis=1) for group in combination.groups], axis=0)
    if has.sum() < MIN_PEOPLE or min(has[train].sum() for train, _, _ in folds) < MIN_MEASURED:
        return CombinationResults(combination.name, np.flatnonzero(has))
    estimated: dict[str, np.ndarray] = {}
    scored: dict[str, np.ndarray] = {}
    used = []
    for (train, test, values), elimination in zip(folds, eliminations, strict=True):
        train, test, columns = train[has[train]], test[has[test]], combination.columns(elimination)
        if not len(test):
            continue
        x = standardised(values[:, columns], train)
        used.append(len(columns))
        for name, candidates in classifiers(len(train), seed).items():
            scores = class_scores(candidates, x[train], sample.classes[train], x[test], seed)
            scored.setdefault(name, np.zeros((len(has), len(CLASSES))))[test] = scores
        if ratings is not None:
            for name, candidates in regressions(len(train), seed).items():
                answers = estimates(candidates, x[train], ratings[train], x[test], seed)
                estimated.setdefault(name, np.zeros(len(has)))[test] = answers
    by_model = ({name: answers[has] for name, answers in kind.items()} for kind in (estimated, scored))
    return CombinationResults(combination.name, np.flatnonzero(has), float(np.mean(used)), *by_model)
