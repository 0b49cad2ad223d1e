"""The paper's four novelty detectors (Yang, section 2.4). Each is fitted on healthy controls alone."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.svm import OneClassSVM
from sklearn.utils.validation import check_is_fitted, validate_data

from adcdss.models.boundary.distance import signed_distance
from adcdss.models.boundary.region import REJECTED

#: Controls who tie with the threshold are inside, whatever the rounding.
_TIE = 1e-9


class Detector(OutlierMixin, BaseEstimator, ABC):
    """A closed boundary that leaves out at most the share `reject` of its training controls.

    X is (visits, measures), complete and scaled to about 0-1. `predict` gives 1 inside and -1 outside.
    """

    reject: float

    @abstractmethod
    def _learn(self, X: np.ndarray) -> np.ndarray:
        """Fit, and return the training controls' normality."""

    @abstractmethod
    def _normality(self, X: np.ndarray) -> np.ndarray:
        """Return `score_samples` for rows that are already checked."""

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn the boundary from healthy controls. `y` is ignored."""
        if not 0 < self.reject < 1:
            raise ValueError(f"reject must lie between 0 and 1, not {self.reject}")
        self.controls_ = validate_data(self, X, dtype=float, ensure_min_samples=2, copy=True)
        normality = self._learn(self.controls_)
        self.offset_ = np.quantile(normality, self.reject, method="lower") - _TIE
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """Return each row's normality: higher is more like the controls."""
        return self._normality(self._checked(X))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return each row's normality less the threshold, which is negative outside."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> np.ndarray:
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def distance(self, X: ArrayLike) -> np.ndarray:
        """Return DtB: each row's Euclidean distance to the boundary's nearest point, positive outside."""
        points = self._checked(X)

        def decision(points: np.ndarray) -> np.ndarray:
            return self._normality(points) - self.offset_

        anchors = self.controls_[decision(self.controls_) >= 0]
        return np.array([signed_distance(decision, point, anchors) for point in points])

    def _checked(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)


class KnnDetector(Detector):
    """The distance to the k-th neighbour, over that neighbour's distance to its own k-th.

    Tied scores make the divisor 0, so it is never less than `floor`.
    """

    def __init__(self, k: int = 5, floor: float = 0.02, reject: float = REJECTED) -> None:
        self.k = k
        self.floor = floor
        self.reject = reject

    def _learn(self, X: np.ndarray) -> np.ndarray:
        self.tree_ = KDTree(X)
        self.k_ = min(self.k, len(X) - 1)
        # A control is its own nearest neighbour, which does not count.
        distance, neighbour = self.tree_.query(X, [self.k_ + 1])
        self.divisors_ = np.maximum(distance, self.floor)[:, 0]
        return -(distance / self.divisors_[neighbour])[:, 0]

    def _normality(self, X: np.ndarray) -> np.ndarray:
        distance, neighbour = self.tree_.query(X, [self.k_])
        return -(distance / self.divisors_[neighbour])[:, 0]


class MogDetector(Detector):
    """The log density of a Gaussian mixture. `ridge` is added to each variance, for controls at a ceiling."""

    def __init__(
        self, components: int = 1, ridge: float = 1e-3, reject: float = REJECTED, random_state: int = 0
    ) -> None:
        self.components = components
        self.ridge = ridge
        self.reject = reject
        self.random_state = random_state

    def _learn(self, X: np.ndarray) -> np.ndarray:
        self.mixture_ = GaussianMixture(
            _at_most_distinct(self.components, X),
            reg_covar=self.ridge,
            max_iter=1000,
            init_params="k-means++",
            random_state=self.random_state,
        ).fit(X)
        return self._normality(X)

    def _normality(self, X: np.ndarray) -> np.ndarray:
        return self.mixture_.score_samples(X)


class KMeansDetector(Detector):
    """The distance to the nearest of k centres."""

    def __init__(self, k: int = 3, reject: float = REJECTED, random_state: int = 0) -> None:
        self.k = k
        self.reject = reject
        self.random_state = random_state

    def _learn(self, X: np.ndarray) -> np.ndarray:
        clusters = KMeans(_at_most_distinct(self.k, X), random_state=self.random_state).fit(X)
        self.centres_ = KDTree(clusters.cluster_centers_)
        return self._normality(X)

    def _normality(self, X: np.ndarray) -> np.ndarray:
        distance, _ = self.centres_.query(X)
        return -distance


class SvddDetector(Detector):
    """Support vector data description with the kernel exp(-d²/σ²), which equals a one-class SVM."""

    def __init__(self, sigma: float = 1.0, reject: float = REJECTED) -> None:
        self.sigma = sigma
        self.reject = reject

    def _learn(self, X: np.ndarray) -> np.ndarray:
        self.machine_ = OneClassSVM(nu=self.reject, gamma=self.sigma**-2).fit(X)
        return self._normality(X)

    def _normality(self, X: np.ndarray) -> np.ndarray:
        return self.machine_.score_samples(X)


def _at_most_distinct(wanted: int, X: np.ndarray) -> int:
    """Return the number of clusters wanted, or the number of distinct rows if that is less."""
    if wanted <= 1:
        return wanted
    return min(wanted, len(np.unique(X.round(6), axis=0)))
