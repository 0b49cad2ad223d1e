"""The paper's three regressions and three classifiers, each tuned on its training rows alone (2.1.3.2)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import KDTree
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR

from adcdss.domain.measures.stages import CLASSES
from adcdss.models.evaluation.folds import person_folds
from adcdss.models.severity.estimator import KernelRidgeLOO

Candidates = Sequence[Callable[[], BaseEstimator]]
TREES = 80
_INNER_FOLDS = 3
_SMOTE_NEIGHBOURS = 5
_KERNELS = [
    {"kernel": kernel, "C": cost, "degree": 2, "coef0": 1, "gamma": "auto"}
    for kernel in ("linear", "poly", "rbf")
    for cost in (0.2, 2)
]


@dataclass(frozen=True)
class Learner:
    key: str
    name: str
    #: Given the number of training rows and a seed, returns an estimator's maker for each point of its grid.
    candidates: Callable[[int, int], Candidates]


def _kernel_ridge(rows: int, seed: int) -> Candidates:
    return [partial(KernelRidgeLOO, landmarks=200, random_state=seed)]


def _support_vectors(kind: type, rows: int, seed: int) -> Candidates:
    return [partial(kind, **kernel) for kernel in _KERNELS]


def _neighbours(kind: type, rows: int, seed: int) -> Candidates:
    return [partial(kind, k) for k in (3, 7, 15, 31) if k <= rows // 2]


def _forest(rows: int, seed: int) -> Candidates:
    return [partial(RandomForestClassifier, TREES, min_samples_leaf=2, random_state=seed)]


REGRESSIONS = (
    Learner("krr", "Kernel ridge regression", _kernel_ridge),
    Learner("svr", "Support vector regression", partial(_support_vectors, SVR)),
    Learner("knn_regression", "Nearest-neighbour regression", partial(_neighbours, KNeighborsRegressor)),
)
CLASSIFIERS = (
    Learner("svm", "Support vector machine", partial(_support_vectors, SVC)),
    Learner("forest", "Random forest", _forest),
    Learner("knn_classifier", "Nearest-neighbour classification", partial(_neighbours, KNeighborsClassifier)),
)


def estimates(
    learner: Learner, x: np.ndarray, ratings: np.ndarray, unseen: np.ndarray, seed: int
) -> np.ndarray:
    """Return the tuned regression's estimate for each unseen row. It learns the ratings in standard units."""
    candidates = learner.candidates(len(x), seed)
    mean = ratings.mean()
    sd = ratings.std() or 1
    y = (ratings - mean) / sd

    def loss(train: np.ndarray, test: np.ndarray) -> list[float]:
        return [np.sum((new().fit(x[train], y[train]).predict(x[test]) - y[test]) ** 2) for new in candidates]

    return mean + sd * _tuned(candidates, loss, y, seed).fit(x, y).predict(unseen)


def class_scores(
    learner: Learner, x: np.ndarray, classes: np.ndarray, unseen: np.ndarray, seed: int
) -> np.ndarray:
    """Return the tuned classifier's scores, (unseen, CLASSES), each row adding up to 1.

    Only the rows being learnt from are ever oversampled.
    """
    candidates = learner.candidates(len(x), seed)

    def loss(train: np.ndarray, test: np.ndarray) -> list[float]:
        balanced = smote(x[train], classes[train], seed)
        return [np.sum(_scores(new(), *balanced, x[test]).argmax(1) != classes[test]) for new in candidates]

    return _scores(_tuned(candidates, loss, classes, seed), *smote(x, classes, seed), unseen)


def smote(x: np.ndarray, classes: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return rows and classes with every class as large as the largest, by points between neighbours."""
    rng = np.random.default_rng(seed)
    counts = np.bincount(classes)
    points, labels = [x], [classes]
    for label in np.flatnonzero((counts > 0) & (counts < counts.max())):
        own = x[classes == label]
        wanted = counts.max() - counts[label]
        # The nearest is the member itself, which is all that a class of one has.
        ranks = list(range(2, min(_SMOTE_NEIGHBOURS + 1, len(own)) + 1)) or [1]
        starts = rng.integers(len(own), size=wanted)
        _, neighbours = KDTree(own).query(own, ranks)
        ends = neighbours[starts, rng.integers(len(ranks), size=wanted)]
        points.append(own[starts] + rng.random((wanted, 1)) * (own[ends] - own[starts]))
        labels.append(np.full(wanted, label))
    return np.concatenate(points), np.concatenate(labels)


def _tuned(
    candidates: Candidates, loss: Callable[[np.ndarray, np.ndarray], list[float]], y: np.ndarray, seed: int
) -> BaseEstimator:
    """Return, unfitted, the candidate with the least loss over the inner folds."""
    if len(candidates) == 1:
        return candidates[0]()
    losses = [loss(train, test) for train, test in person_folds(np.arange(len(y)), y, _INNER_FOLDS, seed)]
    return candidates[int(np.sum(losses, axis=0).argmin())]()


def _scores(model: BaseEstimator, x: np.ndarray, classes: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """Fit the classifier and return its scores, (unseen, CLASSES). A class that it never saw scores 0."""
    scores = np.zeros((len(unseen), len(CLASSES)))
    seen = np.unique(classes)
    if len(seen) == 1:
        scores[:, seen] = 1
    elif isinstance(model, SVC):
        margins = model.fit(x, classes).decision_function(unseen)
        if margins.ndim == 1:  # two classes share one margin
            margins = np.column_stack([-margins, margins])
        scores[:, seen] = softmax(margins, axis=1)
    else:
        scores[:, seen] = model.fit(x, classes).predict_proba(unseen)
    return scores
