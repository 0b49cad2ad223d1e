"""Recursive feature elimination by a random forest and by bagged trees (Bucholc 2.1.3.1)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from adcdss.models.evaluation.folds import each_fold, predict_held_out
from adcdss.models.method import Progress
from adcdss.models.severity.study.sample import Sample, median_imputed_scores

TREES = 80


@dataclass(frozen=True)
class Ensemble:
    name: str
    #: How many measures a split may try. Bagged trees are a forest whose splits try them all.
    max_features: str | None


FOREST, BAGGED = Ensemble("Random forest", "sqrt"), Ensemble("Bagged trees", None)


def subset_sizes(measures: int) -> list[int]:
    """Return sizes from all the measures to one, dropping a quarter at each step and then one at a time."""
    sizes = [measures]
    while sizes[-1] > 1:
        sizes.append(sizes[-1] - max(sizes[-1] // 4, 1))
    return sizes


@dataclass(frozen=True, eq=False)
class Elimination:
    #: Columns, the last to be dropped first.
    ranking: np.ndarray
    #: The size whose ensemble did best on its own out-of-bag rows.
    size: int
    #: (sizes, test rows): the class that each size's ensemble gave to people it never saw.
    predicted: np.ndarray

    @classmethod
    def run(
        cls, x: np.ndarray, classes: np.ndarray, unseen: np.ndarray, ensemble: Ensemble, seed: int
    ) -> Self:
        ranking = np.arange(x.shape[1])
        sizes = subset_sizes(x.shape[1])
        accuracy, predicted = [], []
        for size in sizes:
            kept = ranking[:size].copy()
            trees = RandomForestClassifier(
                TREES,
                max_features=ensemble.max_features,
                min_samples_leaf=2,
                oob_score=True,
                random_state=seed,
            ).fit(x[:, kept], classes)
            ranking[:size] = kept[np.argsort(-trees.feature_importances_, kind="stable")]
            accuracy.append(trees.oob_score_)
            predicted.append(trees.predict(unseen[:, kept]))
        return cls(ranking, _best_size(sizes, accuracy), np.array(predicted))

    @property
    def kept(self) -> list[int]:
        return self.ranking[: self.size].tolist()


@dataclass(frozen=True, eq=False)
class Selection:
    """One ensemble's elimination within each fold, and on everyone."""

    by_fold: list[Elimination]
    #: (sizes, people): whether each held-out person was put in the right class.
    right: np.ndarray
    #: Everyone's ranking, cut at the size with the best held-out accuracy.
    chosen: list[int]

    @classmethod
    def run(cls, sample: Sample, ensemble: Ensemble, seed: int, progress: Progress) -> Self:
        classes = sample.classes
        by_fold = []
        for fold in each_fold(sample.fold_numbers, progress):
            x = median_imputed_scores(sample.values_by_fold[fold.number], fold.train)
            by_fold.append(Elimination.run(x[fold.train], classes[fold.train], x[fold.test], ensemble, seed))
        predicted = predict_held_out(sample.fold_numbers, lambda fold: by_fold[fold.number].predicted.T)
        right = (predicted == classes[:, None]).T
        progress(1, "Ranking the measures on everyone")
        everyone = np.arange(len(classes))
        x = median_imputed_scores(sample.values(everyone), everyone)
        ranking = Elimination.run(x, classes, x[:1], ensemble, seed).ranking.tolist()
        best_size = _best_size(subset_sizes(len(sample.measures)), right.mean(axis=1).tolist())
        # A recipe with no test in it could not train.
        is_test = [sample.measures[column].is_test for column in ranking]
        to_first_test = is_test.index(True) + 1
        return cls(by_fold, right, ranking[: max(best_size, to_first_test)])


def _best_size(sizes: list[int], accuracy: list[float]) -> int:
    """Return the smallest of the most accurate sizes."""
    return min(size for size, value in zip(sizes, accuracy, strict=True) if value == max(accuracy))
