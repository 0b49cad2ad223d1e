"""How measures vary together, so that a risk can be averaged over the results that a patient lacks."""

from typing import Self

import numpy as np

from adcdss.models.features import MIN_MEASURED
from adcdss.models.risk.history import LATEST, ScoreHistory

_MOST_FACTORS = 6
#: No measure is taken to follow wholly from the others.
_LEAST_UNIQUE = 0.15
_ROUNDS = 20


class FactorModel:
    """Scores as `loadings_ @ f + e`, with f standard normal and e independent, of variance `unique_`.

    Any pattern of missing results then costs one small solve per visit, where a model for each pattern
    would cost a fit.
    """

    loadings_: np.ndarray
    unique_: np.ndarray

    def fit(self, history: ScoreHistory) -> Self:
        """Iterated principal axes on pairwise correlations. A pair seldom seen together follows the model."""
        known = (history.weight > 0).astype(float)
        scores = history.scores[LATEST]
        pairs = np.maximum(known.T @ known, 1)
        mean = scores.T @ known / pairs
        spread = np.sqrt(np.maximum((scores**2).T @ known / pairs - mean**2, 1e-6))
        correlation = (scores.T @ scores / pairs - mean * mean.T) / (spread * spread.T)
        trusted = (pairs >= MIN_MEASURED) & ~np.eye(len(pairs), dtype=bool)
        factors = int(np.clip(len(pairs) // 2, 1, _MOST_FACTORS))
        implied = np.eye(len(pairs)) / 2
        for _ in range(_ROUNDS):
            sizes, axes = np.linalg.eigh(np.where(trusted, correlation, implied))
            loadings = axes[:, -factors:] * np.sqrt(np.maximum(sizes[-factors:], 0))
            shared = (loadings**2).sum(axis=1, keepdims=True)
            loadings /= np.sqrt(np.maximum(shared / (1 - _LEAST_UNIQUE), 1))
            implied = loadings @ loadings.T
        self.loadings_, self.unique_ = loadings, 1 - np.diag(implied)
        return self

    def expect(self, history: ScoreHistory) -> np.ndarray:
        """The mean of `history.scores` given what is known. Today's results stay exactly as they are."""
        evidence = (history.scores * (history.weight / self.unique_)) @ self.loadings_
        factors = np.linalg.solve(self._precision(history), evidence.transpose(1, 2, 0))
        expected = factors.transpose(2, 0, 1) @ self.loadings_.T
        expected *= 1 - history.weight
        expected += history.scores * history.weight
        return expected

    def spread(self, history: ScoreHistory) -> np.ndarray:
        """(visits, measures): the SD of each latest score given what is known, 0 for today's results."""
        covariance = np.linalg.inv(self._precision(history))
        shared = covariance.reshape(-1, self._outer.shape[1]) @ self._outer.T
        return np.sqrt((1 - history.weight) ** 2 * shared + (1 - history.weight**2) * self.unique_)

    def variance(self, history: ScoreHistory, coefficients: np.ndarray) -> np.ndarray:
        """For each visit, the variance of `scores @ coefficients` that missing and old results leave."""
        shared = ((1 - history.weight) * coefficients) @ self.loadings_
        solved = np.linalg.solve(self._precision(history), shared[..., None])[..., 0]
        return (shared * solved).sum(axis=1) + (1 - history.weight**2) @ (coefficients**2 * self.unique_)

    @property
    def _outer(self) -> np.ndarray:
        return np.einsum("mi,mj->mij", self.loadings_, self.loadings_).reshape(len(self.loadings_), -1)

    def _precision(self, history: ScoreHistory) -> np.ndarray:
        factors = self.loadings_.shape[1]
        return ((history.weight / self.unique_) @ self._outer).reshape(-1, factors, factors) + np.eye(factors)
