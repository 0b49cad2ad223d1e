"""The smooth half of the risk: proportional odds in discrete time, with censoring."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from adcdss.models.method import State
from adcdss.models.outcomes import SLACK, Outcomes

#: Years in a step of time.
STEP = 0.5
_LARGEST_COEFFICIENT = 5
_LOG_INCREMENT_BOUNDS = (-20, 10)


class ProportionalOdds:
    """The odds of an event by the end of a step are `baseline_odds_[step] * exp(X @ coef_)`.

    An event counts as falling somewhere in its step, and a censored visit as surviving what was seen of it.
    `penalty` is the ridge's precision, for all columns or for each. A column marked in `monotone` cannot
    lower the odds.
    """

    coef_: np.ndarray
    #: By the end of each step. They rise at every one.
    baseline_odds_: np.ndarray
    #: The sandwich covariance of the intercept and `coef_`, clustered by person.
    covariance_: np.ndarray

    def __init__(
        self, horizon: int = 5, penalty: float | np.ndarray = 20.0, monotone: np.ndarray | None = None
    ) -> None:
        self.horizon = horizon
        self.penalty = penalty
        self.monotone = monotone

    def fit(self, X: np.ndarray, y: Outcomes) -> Self:
        self.fit_held_out(X, y)
        return self

    def fit_held_out(self, X: np.ndarray, y: Outcomes) -> np.ndarray:
        """Fit, and return each row's score as if its person had been left out, by one Newton step."""
        likelihood = _OddsLikelihood(y, self.horizon)
        self.coef_, increments = self._maximise(X, likelihood)
        self.baseline_odds_ = np.cumsum(increments)

        scores = X @ self.coef_
        design = _with_intercept(X)
        _, score_gradient, _ = likelihood.value_and_gradients(scores, increments)
        # Row p of this sparse matrix holds person p's visits, so the product sums over them.
        person_gradients = csr_array((score_gradient, (y.person, np.arange(len(X))))) @ design
        prior_precision = np.diag([1e-6, *np.broadcast_to(self.penalty, X.shape[1])])
        design *= np.sqrt(likelihood.information(scores, increments))[:, None]
        hessian = design.T @ design + prior_precision

        bread = np.linalg.inv(hessian)
        meat = person_gradients.T @ person_gradients + prior_precision
        self.covariance_ = bread @ meat @ bread
        return scores - self._own_influence(X, y.person, person_gradients, hessian)

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Return each row's log odds, up to a constant for each time."""
        return X @ self.coef_

    def standard_error(self, X: np.ndarray) -> np.ndarray:
        """Return the standard error of each row's log odds."""
        design = _with_intercept(X)
        return np.sqrt(((design @ self.covariance_) * design).sum(axis=1))

    def _maximise(self, X: np.ndarray, likelihood: "_OddsLikelihood") -> tuple[np.ndarray, np.ndarray]:
        """Return the coefficients, and each step's increment in baseline odds, of the penalised fit."""
        rows, columns = X.shape

        def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            coef = parameters[:columns]
            increments = np.exp(parameters[columns:])
            value, score_gradient, step_gradient = likelihood.value_and_gradients(X @ coef, increments)
            loss = self.penalty * coef @ coef / 2 - value
            gradient = np.concatenate([self.penalty * coef - score_gradient @ X, -step_gradient])
            return loss / rows, gradient / rows

        monotone = np.zeros(columns, dtype=bool) if self.monotone is None else self.monotone
        bounds = [(lowest, _LARGEST_COEFFICIENT) for lowest in np.where(monotone, 0, -_LARGEST_COEFFICIENT)]
        bounds += [_LOG_INCREMENT_BOUNDS for _ in range(likelihood.steps)]
        start = np.concatenate([np.zeros(columns), np.log(likelihood.crude_rates())])
        best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
        return best[:columns], np.exp(best[columns:])

    def _own_influence(
        self, X: np.ndarray, person: np.ndarray, person_gradients: np.ndarray, hessian: np.ndarray
    ) -> np.ndarray:
        """Return how far each row's own person moved its score: the one-step jackknife.

        `person_gradients` is (people, 1 + columns) and `hessian` is square, each with the intercept first.
        """
        # A coefficient that is held at zero would stay there without any one person.
        free_columns = self.coef_ != 0
        free = np.concatenate([[True], free_columns])
        newton_steps = person_gradients[:, free] @ np.linalg.inv(hessian[np.ix_(free, free)])
        return np.einsum("ij,ij->i", X[:, free_columns], newton_steps[person, 1:])

    def to_state(self) -> State:
        return {
            "horizon": self.horizon,
            "penalty": self.penalty,
            "rising": self.monotone,
            "coef_": self.coef_,
            "odds_": self.baseline_odds_,
            "covariance_": self.covariance_,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        model = cls(horizon=state["horizon"], penalty=state["penalty"], monotone=state["rising"])
        model.coef_ = state["coef_"]
        model.baseline_odds_ = state["odds_"]
        model.covariance_ = state["covariance_"]
        return model


def _with_intercept(X: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(X)), X])


class _OddsLikelihood:
    """The likelihood of some visits' outcomes, given each one's score and each step's increment in odds.

    With odds a before a visit's last step and b after it, survival has probability 1/(1+a), and an event
    (b-a)/((1+a)(1+b)).
    """

    def __init__(self, outcomes: Outcomes, horizon: int) -> None:
        self.steps = round(horizon / STEP)
        self.event = outcomes.label(horizon) == 1
        steps_entered = np.ceil((outcomes.time - SLACK) / STEP)
        self.last_step = np.clip(steps_entered - 1, 0, self.steps - 1).astype(int)
        steps_survived = np.where(self.event, self.last_step, outcomes.time / STEP)
        #: (visits, steps): the fraction of each step that a visit is known to have survived.
        self.exposure = np.clip(steps_survived[:, None] - np.arange(self.steps), 0, 1)

    def crude_rates(self) -> np.ndarray:
        """Return each step's events per visit at risk, kept above 0 so that it has a logarithm."""
        events = np.bincount(self.last_step, self.event, self.steps)
        return (events + 1e-3) / (self.exposure.sum(axis=0) + events + 1)

    def value_and_gradients(
        self, scores: np.ndarray, increments: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Return the log likelihood, and its gradients by each score and by the log of each increment."""
        odds_ratio, before, after = self._odds(scores, increments)
        last_increment = increments[self.last_step] * odds_ratio
        value = self.event @ np.log(last_increment / (1 + after)) - np.log1p(before).sum()
        event_term = self.event / (1 + after)
        score_gradient = event_term - before / (1 + before)
        from_last_step = np.bincount(self.last_step, self.event - event_term * last_increment, self.steps)
        from_steps_survived = (odds_ratio * (1 / (1 + before) + event_term)) @ self.exposure * increments
        return float(value), score_gradient, from_last_step - from_steps_survived

    def information(self, scores: np.ndarray, increments: np.ndarray) -> np.ndarray:
        """Return each visit's observed information: minus the second derivative by its score."""
        _, before, after = self._odds(scores, increments)
        return before / (1 + before) ** 2 + self.event * after / (1 + after) ** 2

    def _odds(self, scores: np.ndarray, increments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each visit's odds ratio to the baseline, and its odds before and after its last step."""
        odds_ratio = np.exp(np.clip(scores, -50, 50))
        before = self.exposure @ increments * odds_ratio
        after = before + increments[self.last_step] * odds_ratio
        return odds_ratio, before, after
