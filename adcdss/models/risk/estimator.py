"""The risk itself: the mean log odds of a smooth model and a forest, averaged over missing results."""

from typing import Self

import numpy as np
from scipy.special import expit, ndtri

from adcdss.models.evaluation.censoring import censoring_weights, weighted_auc
from adcdss.models.method import State
from adcdss.models.outcomes import Outcomes
from adcdss.models.risk.calibration import fit_intercept, fit_slopes
from adcdss.models.risk.design import RiskDesign
from adcdss.models.risk.factors import FactorModel
from adcdss.models.risk.forest import MonotoneForest
from adcdss.models.risk.history import ScoreHistory
from adcdss.models.risk.odds import ProportionalOdds

_Z90 = float(ndtri(0.95))
#: Visits scored at once, which bounds the memory.
_BATCH = 2000
#: The precision of the prior that the two halves count equally.
_BLEND_PRIOR_PRECISION = 20.0


class DementiaRisk:
    """Risks at rising `horizons`. One score serves them all, so risk never falls with time."""

    factors_: FactorModel
    odds_: ProportionalOdds
    forest_: MonotoneForest
    #: The calibration slopes of the smooth model and the forest.
    slopes_: np.ndarray
    #: One for each horizon.
    intercepts_: np.ndarray
    #: The posterior variance at an average training visit, which the fit has already absorbed.
    training_variance_: float
    #: At the longest horizon, on people held out within the fit. NaN in a stored version that lacks it.
    auc_: float

    def __init__(self, horizons: list[int], design: RiskDesign, random_state: int = 0) -> None:
        self.horizons = horizons
        self.design = design
        self.random_state = random_state

    def fit(self, history: ScoreHistory, outcomes: Outcomes) -> Self:
        """Fit both halves, then calibrate their blend on held-out scores. Every visit must be followed."""
        longest = self.horizons[-1]
        events = {horizon: outcomes.label(horizon) == 1 for horizon in self.horizons}
        weights = {horizon: censoring_weights(outcomes, horizon) for horizon in self.horizons}

        self.factors_ = FactorModel().fit(history)
        X = np.concatenate([self.design.matrix(batch, self.factors_) for batch in _batches(history)])
        monotone = self.design.monotone_columns()
        self.odds_ = ProportionalOdds(longest, self.design.penalties(), monotone)
        self.forest_ = MonotoneForest(monotone=monotone, random_state=self.random_state)
        by_odds = self.odds_.fit_held_out(X, outcomes)
        by_forest = self.forest_.fit_held_out(X, events[longest], weights[longest], outcomes.person)
        self.training_variance_ = float(self._posterior_variance(history).mean())

        held_out = np.column_stack([by_odds, by_forest])
        self.slopes_ = fit_slopes(held_out, events[longest], weights[longest], _BLEND_PRIOR_PRECISION)
        score = held_out @ self.slopes_
        intercepts = [fit_intercept(score, events[horizon], weights[horizon]) for horizon in self.horizons]
        self.intercepts_ = np.maximum.accumulate(intercepts)
        self.auc_ = weighted_auc(outcomes.label(longest), score, weights[longest])
        return self

    def predict(self, history: ScoreHistory) -> np.ndarray:
        """Return the risks, (visits, horizons)."""
        risks = []
        for batch in _batches(history):
            X = self.design.matrix(batch, self.factors_)
            risks.append(expit(self._log_odds(batch, X)))
        return np.concatenate(risks)

    def predict_interval(self, history: ScoreHistory) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the risks and the low and high ends of their 90% intervals, each (visits, horizons).

        The interval is from the smooth model's sampling error.
        """
        X = self.design.matrix(history, self.factors_)
        log_odds = self._log_odds(history, X)
        half_width = _Z90 * self.odds_.standard_error(X)[:, None]
        return expit(log_odds), expit(log_odds - half_width), expit(log_odds + half_width)

    def missing_information(self, history: ScoreHistory) -> np.ndarray:
        """Return each visit's posterior variance, as a fraction of what it would be without any test.

        It runs from 0 with every result to 1 with the lightly penalised measures alone. Those earn no credit,
        or a large effect of age would hide that the tests say nothing.
        """
        untested = ScoreHistory(history.scores, np.where(self.design.lightly_penalised, history.weight, 0))
        return self._posterior_variance(history) / np.maximum(self._posterior_variance(untested), 1e-9)

    def _posterior_variance(self, history: ScoreHistory) -> np.ndarray:
        """Return each visit's variance of the smooth model's log odds, from missing and old results."""
        return self.factors_.posterior_variance(history, self.design.measure_coefficients(self.odds_.coef_))

    def _log_odds(self, history: ScoreHistory, X: np.ndarray) -> np.ndarray:
        """Return the calibrated log odds, (visits, horizons). `X` is the design matrix of `history`."""
        score = self.slopes_ @ [self.odds_.decision_function(X), self.forest_.decision_function(X)]
        variance = self._posterior_variance(history)
        # For normal e of variance v, expit(s + e) averages about expit(s / sqrt(1 + πv/8)) (MacKay 1992).
        attenuation = np.sqrt((8 + np.pi * variance) / (8 + np.pi * self.training_variance_))
        return (score[:, None] + self.intercepts_) / attenuation[:, None]

    def to_state(self) -> State:
        return {
            "horizons": self.horizons,
            "changing": self.design.time_varying,
            "directed": self.design.monotone,
            "strong": self.design.lightly_penalised,
            "random_state": self.random_state,
            "factors_": self.factors_.to_state(),
            "odds_": self.odds_.to_state(),
            "forest_": self.forest_.to_state(),
            "slopes_": self.slopes_,
            "usual_variance_": self.training_variance_,
            "auc_": self.auc_,
            "intercepts_": self.intercepts_,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Restore a fit. Release 0.1.0 penalised every measure alike, and stored no AUC."""
        no_measure = np.zeros(len(state["changing"]), dtype=bool)
        design = RiskDesign(
            time_varying=state["changing"],
            monotone=state["directed"],
            lightly_penalised=state.get("strong", no_measure),
        )
        risk = cls(state["horizons"], design, state["random_state"])
        risk.factors_ = FactorModel.from_state(state["factors_"])
        risk.odds_ = ProportionalOdds.from_state(state["odds_"])
        risk.forest_ = MonotoneForest.from_state(state["forest_"])
        risk.slopes_ = state["slopes_"]
        risk.intercepts_ = state["intercepts_"]
        risk.training_variance_ = state["usual_variance_"]
        risk.auc_ = state.get("auc_", np.nan)
        return risk


def _batches(history: ScoreHistory) -> list[ScoreHistory]:
    """Return the visits in runs of `_BATCH`. No visits make one empty batch, so that results keep a shape."""
    starts = range(0, max(len(history.weight), 1), _BATCH)
    return [history[start : start + _BATCH] for start in starts]
