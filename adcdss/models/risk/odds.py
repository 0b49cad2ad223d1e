"""The smooth half of the risk: proportional odds in discrete time, with censoring."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from adcdss.models.outcomes import SLACK, Outcomes

#: Years in a step of time.
STEP = 0.5


class ProportionalOdds:
    """The odds of an event by time t are `odds(t) * exp(X @ coef_)`, and `odds` rises at every STEP.

    An event counts as falling somewhere in its step, and a censored visit as surviving what was seen of it.
    `penalty` is the ridge's precision, for all columns or for each. Those in `rising` cannot lower the odds.
    """

    coef_: np.ndarray
    #: The baseline odds by the end of each step.
    odds_: np.ndarray
    #: Of the intercept and `coef_`, allowing for a person's visits being alike.
    covariance_: np.ndarray

    def __init__(
        self, horizon: int = 5, penalty: float | np.ndarray = 20.0, rising: np.ndarray | None = None
    ) -> None:
        self.horizon = horizon
        self.penalty = penalty
        self.rising = rising

    def fit(self, X: np.ndarray, y: Outcomes) -> Self:
        self.fit_held_out(X, y)
        return self

    def fit_held_out(self, X: np.ndarray, y: Outcomes) -> np.ndarray:
        """Fit, and score each row as if its person had been left out, by one Newton step."""
        likelihood, width = _Likelihood(y, self.horizon), X.shape[1]

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            coef = weights[:width]
            value, by_score, by_step = likelihood(X @ coef, np.exp(weights[width:]))
            gradient = np.concatenate([self.penalty * coef - by_score @ X, -by_step])
            return (self.penalty * coef @ coef / 2 - value) / len(X), gradient / len(X)

        rising = np.zeros(width, dtype=bool) if self.rising is None else self.rising
        bounds = [(0 if up else -5, 5) for up in rising] + [(-20, 10)] * likelihood.steps
        start = np.concatenate([np.zeros(width), np.log(likelihood.crude_rates())])
        weights = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
        self.coef_, rises = weights[:width], np.exp(weights[width:])
        self.odds_ = np.cumsum(rises)
        return self._jackknife(X, y.person, likelihood, rises)

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Log odds, up to a constant for each time."""
        return X @ self.coef_

    def standard_error(self, X: np.ndarray) -> np.ndarray:
        design = _with_intercept(X)
        return np.sqrt(((design @ self.covariance_) * design).sum(axis=1))

    def _jackknife(
        self, X: np.ndarray, person: np.ndarray, likelihood: "_Likelihood", rises: np.ndarray
    ) -> np.ndarray:
        design, scores, rows = _with_intercept(X), X @ self.coef_, np.arange(len(X))
        prior = np.diag([1e-6, *np.broadcast_to(self.penalty, X.shape[1])])
        by_person = csr_array((likelihood(scores, rises)[1], (person, rows))) @ design
        design *= np.sqrt(likelihood.curvature(scores, rises))[:, None]
        curvature = design.T @ design + prior
        bread = np.linalg.inv(curvature)
        self.covariance_ = bread @ (by_person.T @ by_person + prior) @ bread
        # A coefficient that is held at zero would stay there without any one person.
        free = np.concatenate([[True], self.coef_ != 0])
        moves = by_person[:, free] @ np.linalg.inv(curvature[np.ix_(free, free)])
        return scores - np.einsum("ij,ij->i", X[:, free[1:]], moves[person, 1:])


def _with_intercept(X: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(X)), X])


class _Likelihood:
    """With odds a before a visit's last step and b after it, survival is 1/(1+a), and an event has
    probability (b-a)/((1+a)(1+b))."""

    def __init__(self, outcomes: Outcomes, horizon: int) -> None:
        self.steps = round(horizon / STEP)
        self.event = outcomes.label(horizon) == 1
        ending = np.clip(np.ceil((outcomes.time - SLACK) / STEP) - 1, 0, self.steps - 1)
        self.step = ending.astype(int)
        survived = np.where(self.event, ending, outcomes.time / STEP)
        self.exposure = np.clip(survived[:, None] - np.arange(self.steps), 0, 1)

    def crude_rates(self) -> np.ndarray:
        events = np.bincount(self.step, self.event, self.steps)
        return (events + 1e-3) / (self.exposure.sum(axis=0) + events + 1)

    def _odds(self, scores: np.ndarray, rises: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        ratio = np.exp(np.clip(scores, -50, 50))
        before = self.exposure @ rises * ratio
        return ratio, before, before + rises[self.step] * ratio

    def __call__(self, scores: np.ndarray, rises: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log likelihood, and its gradients by each score and by the log of each step's rise in odds."""
        ratio, before, after = self._odds(scores, rises)
        last = rises[self.step] * ratio
        value = self.event @ np.log(last / (1 + after)) - np.log1p(before).sum()
        at_event = self.event / (1 + after)
        by_step = np.bincount(self.step, self.event - at_event * last, self.steps)
        by_step -= (ratio * (1 / (1 + before) + at_event)) @ self.exposure * rises
        return float(value), at_event - before / (1 + before), by_step

    def curvature(self, scores: np.ndarray, rises: np.ndarray) -> np.ndarray:
        _, before, after = self._odds(scores, rises)
        return before / (1 + before) ** 2 + self.event * after / (1 + after) ** 2
