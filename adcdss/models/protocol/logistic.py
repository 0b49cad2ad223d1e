"""Ridge logistic regression by Newton's method, for many small fits where a library's overhead would rule."""

from typing import Self

import numpy as np
from scipy.special import expit

from adcdss.models.standardising import standardised

#: The penalty on standardised weights: scikit-learn's 1 / C.
RIDGE = 10.0


def fit_logistic(
    design: np.ndarray, outcome: np.ndarray, intercepts: int = 1, start: np.ndarray | None = None
) -> np.ndarray:
    """Weights (..., columns) for designs (..., rows, columns). The first `intercepts` go unpenalised."""
    columns = design.shape[-1]
    ridge = np.where(np.arange(columns) < intercepts, 1e-6, RIDGE)
    weights = np.zeros((*design.shape[:-2], columns)) if start is None else start
    for _ in range(30):
        chance = expit(np.matvec(design, weights))
        gradient = np.vecmat(outcome - chance, design) - ridge * weights
        hessian = design.mT @ (design * (chance * (1 - chance))[..., None]) + np.diag(ridge)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        weights = weights + step
        # Convergence is quadratic, so the error left is about the square of this.
        if np.abs(step).max() < 0.01:
            break
    return weights


class OrdinalLogistic:
    """Proportional odds for ordered stages: one weight a test, shared by every cut between two stages."""

    def fit(self, values: np.ndarray, stage: np.ndarray) -> Self:
        self.training_, cuts = values, stage.max()
        scores = standardised(values, values)
        design = np.hstack([np.repeat(np.eye(cuts), len(stage), axis=0), np.tile(scores, (cuts, 1))])
        weights = fit_logistic(design, (stage > np.arange(cuts)[:, None]).ravel(), cuts)
        self.intercept_, self.coef_ = weights[:cuts], weights[cuts:]
        return self

    def predict_proba(self, values: np.ndarray) -> np.ndarray:
        beyond = expit((standardised(values, self.training_) @ self.coef_)[:, None] + self.intercept_)
        return -np.diff(beyond, axis=1, prepend=1, append=0)
