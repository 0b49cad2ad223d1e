"""Ridge logistic regression by Newton's method, for many small fits where a library's overhead would rule."""

from typing import Self

import numpy as np
from scipy.special import expit

from adcdss.models.standardising import standardised

#: The penalty on standardised weights: scikit-learn's 1 / C.
RIDGE = 10.0
_MOST_NEWTON_STEPS = 30


class OrdinalLogistic:
    """Proportional odds for ordered stages: one weight a test, shared by every cut between two stages."""

    def fit(self, values: np.ndarray, stage: np.ndarray) -> Self:
        """Fit to (people, tests) values and stages numbered from 0. A missing value counts as the mean."""
        self.training_ = values
        cuts = stage.max()
        # Each person has a row for each cut, with that cut's intercept, and whether they lie beyond it.
        intercept_columns = np.repeat(np.eye(cuts), len(stage), axis=0)
        test_columns = np.tile(standardised(values, values), (cuts, 1))
        beyond_cut = (stage > np.arange(cuts)[:, None]).ravel()
        weights = _fit_logistic(np.hstack([intercept_columns, test_columns]), beyond_cut, intercepts=cuts)
        self.intercept_ = weights[:cuts]
        self.coef_ = weights[cuts:]
        return self

    def predict_proba(self, values: np.ndarray) -> np.ndarray:
        """Return the chance of each stage, (people, stages)."""
        linear_predictor = standardised(values, self.training_) @ self.coef_
        beyond_cut = expit(linear_predictor[:, None] + self.intercept_)
        return -np.diff(beyond_cut, axis=1, prepend=1, append=0)


def _fit_logistic(design: np.ndarray, outcome: np.ndarray, intercepts: int) -> np.ndarray:
    """Return the weights for a (rows, columns) design. The first `intercepts` columns go unpenalised."""
    columns = design.shape[1]
    ridge = np.where(np.arange(columns) < intercepts, 1e-6, RIDGE)
    weights = np.zeros(columns)
    for _ in range(_MOST_NEWTON_STEPS):
        chance = expit(np.matvec(design, weights))
        gradient = np.vecmat(outcome - chance, design) - ridge * weights
        hessian = design.T @ (design * (chance * (1 - chance))[:, None]) + np.diag(ridge)
        step = np.linalg.solve(hessian, gradient)
        weights = weights + step
        # Convergence is quadratic, so the error left is about the square of this.
        if np.abs(step).max() < 0.01:
            break
    return weights
