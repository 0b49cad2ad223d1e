"""How measures vary together, so that a risk can be averaged over the results that a patient lacks."""

from typing import Self

import numpy as np

from adcdss.models.features import MIN_MEASURED
from adcdss.models.method import State
from adcdss.models.risk.history import LATEST, ScoreHistory

_MOST_FACTORS = 6
#: No measure is taken to follow wholly from the others.
_LEAST_UNIQUENESS = 0.15
_ITERATIONS = 20


class FactorModel:
    """Scores as `loadings_ @ f + e`, with f standard normal and e independent, of variance `uniqueness_`.

    Any pattern of missing results then costs one small solve per visit, where a model for each pattern
    would cost a fit.
    """

    #: (measures, factors).
    loadings_: np.ndarray
    uniqueness_: np.ndarray

    def fit(self, history: ScoreHistory) -> Self:
        """Fit by iterated principal axis factoring of the latest scores' pairwise correlations.

        A pair of measures that is seldom seen together takes the correlation that the model implies.
        """
        correlation, pair_counts = _pairwise_correlations(history)
        measures = len(correlation)
        trusted = (pair_counts >= MIN_MEASURED) & ~np.eye(measures, dtype=bool)
        factors = int(np.clip(measures // 2, 1, _MOST_FACTORS))
        implied = np.eye(measures) / 2
        for _ in range(_ITERATIONS):
            eigenvalues, eigenvectors = np.linalg.eigh(np.where(trusted, correlation, implied))
            loadings = eigenvectors[:, -factors:] * np.sqrt(np.maximum(eigenvalues[-factors:], 0))
            communality = (loadings**2).sum(axis=1, keepdims=True)
            loadings /= np.sqrt(np.maximum(communality / (1 - _LEAST_UNIQUENESS), 1))
            implied = loadings @ loadings.T
        self.loadings_ = loadings
        self.uniqueness_ = 1 - np.diag(implied)
        return self

    def posterior_mean(self, history: ScoreHistory) -> np.ndarray:
        """Return the mean of `history.scores` given what is known, in the same shape.

        Today's results stay exactly as they are.
        """
        evidence = (history.scores * (history.weight / self.uniqueness_)) @ self.loadings_
        # Each visit is one solve, with its three summaries as the right-hand sides.
        factor_scores = np.linalg.solve(self._factor_precision(history), evidence.transpose(1, 2, 0))
        mean = factor_scores.transpose(2, 0, 1) @ self.loadings_.T
        mean *= 1 - history.weight
        mean += history.scores * history.weight
        return mean

    def posterior_sd(self, history: ScoreHistory) -> np.ndarray:
        """Return the SD of each latest score given what is known, (visits, measures): 0 for today's."""
        products = self._loading_products()
        factor_covariance = np.linalg.inv(self._factor_precision(history))
        common_variance = factor_covariance.reshape(-1, products.shape[1]) @ products.T
        weight = history.weight
        return np.sqrt((1 - weight) ** 2 * common_variance + (1 - weight**2) * self.uniqueness_)

    def posterior_variance(self, history: ScoreHistory, coefficients: np.ndarray) -> np.ndarray:
        """Return each visit's variance of `scores @ coefficients`, which missing and old results leave."""
        on_factors = ((1 - history.weight) * coefficients) @ self.loadings_
        solved = np.linalg.solve(self._factor_precision(history), on_factors[..., None])[..., 0]
        common_variance = (on_factors * solved).sum(axis=1)
        unique_variance = (1 - history.weight**2) @ (coefficients**2 * self.uniqueness_)
        return common_variance + unique_variance

    def _loading_products(self) -> np.ndarray:
        """Return the outer product of each measure's loadings, flattened: (measures, factors²)."""
        return np.einsum("mi,mj->mij", self.loadings_, self.loadings_).reshape(len(self.loadings_), -1)

    def _factor_precision(self, history: ScoreHistory) -> np.ndarray:
        """Return the posterior precision of the factors, (visits, factors, factors)."""
        factors = self.loadings_.shape[1]
        from_results = (history.weight / self.uniqueness_) @ self._loading_products()
        return from_results.reshape(-1, factors, factors) + np.eye(factors)

    def to_state(self) -> State:
        return {"loadings_": self.loadings_, "unique_": self.uniqueness_}

    @classmethod
    def from_state(cls, state: State) -> Self:
        model = cls()
        model.loadings_ = state["loadings_"]
        model.uniqueness_ = state["unique_"]
        return model


def _pairwise_correlations(history: ScoreHistory) -> tuple[np.ndarray, np.ndarray]:
    """Return the latest scores' correlations, each from the visits with both, and those visits' number.

    Both are (measures, measures). A count of 0 is given as 1.
    """
    known = (history.weight > 0).astype(float)
    scores = history.scores[LATEST]
    pair_counts = np.maximum(known.T @ known, 1)
    # Entry (i, j) is of measure i, over the visits that also have measure j.
    mean = scores.T @ known / pair_counts
    variance = (scores**2).T @ known / pair_counts - mean**2
    sd = np.sqrt(np.maximum(variance, 1e-6))
    covariance = scores.T @ scores / pair_counts - mean * mean.T
    return covariance / (sd * sd.T), pair_counts
