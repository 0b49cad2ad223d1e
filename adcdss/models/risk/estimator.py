"""The risk itself: the mean log odds of a smooth model and a forest, averaged over missing results."""

from typing import Self

import numpy as np
from scipy.special import expit, ndtr, ndtri

from adcdss.models.evaluation.censoring import censoring_weights, weighted_auc
from adcdss.models.method import State
from adcdss.models.outcomes import Outcomes
from adcdss.models.risk.calibration import fit_intercept, fit_slopes
from adcdss.models.risk.factors import FactorModel
from adcdss.models.risk.forest import MonotoneForest
from adcdss.models.risk.history import FIRST, LATEST, MEAN, ScoreHistory
from adcdss.models.risk.odds import ProportionalOdds

_Z90 = float(ndtri(0.95))
#: Visits scored at once, which bounds the memory.
_BATCH = 2000
#: The precision of the prior that the two halves count equally.
_EVEN_BLEND = 20.0
#: How much more widely the prior lets a `strong` measure's coefficient vary.
_STRONG = 15.0
#: How much more tightly it holds a test's mean and excess, which mostly repeat its latest score.
_ECHO = 3.0
#: Past this score a poor result may count more steeply, so that good results cannot wholly offset it.
_POOR = 0.5
#: Gives that excess about the spread of a score.
_EXCESS_SCALE = 2.0
_PARTS = {"factors_": FactorModel, "odds_": ProportionalOdds, "forest_": MonotoneForest}


class DementiaRisk:
    """Risks at rising `horizons`. One score serves them all, so risk never falls with time.

    `changing` marks the measures whose mean and change count beside the latest value, `directed` those for
    which a worse value cannot lower the risk, and `strong` those that may matter far more than one test.
    """

    factors_: FactorModel
    odds_: ProportionalOdds
    forest_: MonotoneForest
    #: The weights of the smooth model and the forest, and the intercept for each horizon.
    slopes_: np.ndarray
    intercepts_: np.ndarray
    #: The variance from missing results at an average training visit, which the fit has already absorbed.
    usual_variance_: float
    #: At the longest horizon, on people held out within the fit. NaN in a stored version that lacks it.
    auc_: float = np.nan

    def __init__(
        self,
        horizons: list[int],
        changing: np.ndarray,
        directed: np.ndarray,
        strong: np.ndarray | bool = False,
        random_state: int = 0,
    ) -> None:
        self.horizons = horizons
        self.changing = changing
        self.directed = directed
        self.strong = strong
        self.random_state = random_state

    def fit(self, X: ScoreHistory, y: Outcomes) -> Self:
        """Fit to followed visits."""
        longest = self.horizons[-1]
        self.factors_ = FactorModel().fit(X)
        design = np.concatenate([self._design(batch) for batch in _batches(X)])
        directed = [self.directed, *[self.directed[self.changing]] * 2]
        rising = np.concatenate([*directed, self.directed[self._bending]])
        self.odds_ = ProportionalOdds(longest, self._penalties(), rising)
        self.forest_ = MonotoneForest(rising=rising, random_state=self.random_state)
        targets = [(y.label(horizon) == 1, censoring_weights(y, horizon)) for horizon in self.horizons]
        held_out = np.column_stack(
            [self.odds_.fit_held_out(design, y), self.forest_.fit_held_out(design, *targets[-1], y.person)]
        )
        self.slopes_ = fit_slopes(held_out, *targets[-1], prior=_EVEN_BLEND)
        self.usual_variance_ = float(self._variance(X).mean())
        score = held_out @ self.slopes_
        self.auc_ = weighted_auc(y.label(longest), score, targets[-1][1])
        self.intercepts_ = np.maximum.accumulate([fit_intercept(score, *target) for target in targets])
        return self

    def predict(self, X: ScoreHistory) -> np.ndarray:
        """(visits, horizons)."""
        return np.concatenate([expit(self._log_odds(batch, self._design(batch))) for batch in _batches(X)])

    def predict_interval(self, X: ScoreHistory) -> np.ndarray:
        """(3, visits, horizons): the risk and its 90% interval, from the smooth model's sampling error."""
        design = self._design(X)
        reach = _Z90 * self.odds_.standard_error(design)[:, None]
        return expit(self._log_odds(X, design) + np.multiply.outer([0, -1, 1], reach))

    def unknown_share(self, X: ScoreHistory) -> np.ndarray:
        """How much is left open, from 0 with every result to 1 with the `strong` measures alone.

        Those earn no credit, or a large effect of age would hide that the tests say nothing.
        """
        untested = self._variance(ScoreHistory(X.scores, X.weight * self.strong))
        return self._variance(X) / np.maximum(untested, 1e-9)

    @property
    def _bending(self) -> np.ndarray:
        return self.changing & self.directed

    @property
    def _widths(self) -> list[int]:
        """The design's columns for latest scores, means, changes and excesses."""
        return [len(self.changing), *[self.changing.sum()] * 2, self._bending.sum()]

    def _penalties(self) -> np.ndarray:
        tightness = np.repeat([1, _ECHO, 1, _ECHO], self._widths)
        tightness[np.flatnonzero(self.strong)] /= _STRONG
        # More columns get a tighter prior, so that the spread of risk expected beforehand stays the same.
        return (10 + len(tightness) / 2) * tightness

    def _design(self, history: ScoreHistory) -> np.ndarray:
        scores = self.factors_.expect(history)
        course = scores[:, :, self.changing]
        spread = self.factors_.spread(history)[:, self._bending]
        excess = _EXCESS_SCALE * _mean_above_zero(scores[LATEST][:, self._bending] - _POOR, spread)
        return np.hstack([scores[LATEST], course[MEAN], course[LATEST] - course[FIRST], excess])

    def _variance(self, history: ScoreHistory) -> np.ndarray:
        level, mean, _, excess = np.split(self.odds_.coef_.copy(), np.cumsum(self._widths[:-1]))
        level[self.changing] += mean
        level[self._bending] += excess * _EXCESS_SCALE * ndtr(-_POOR)
        return self.factors_.variance(history, level)

    def _log_odds(self, history: ScoreHistory, design: np.ndarray) -> np.ndarray:
        score = self.slopes_ @ [self.odds_.decision_function(design), self.forest_.decision_function(design)]
        # For normal e of variance v, expit(s + e) averages about expit(s / sqrt(1 + πv/8)) (MacKay 1992).
        flattening = np.sqrt((8 + np.pi * self._variance(history)) / (8 + np.pi * self.usual_variance_))
        return (score[:, None] + self.intercepts_) / flattening[:, None]

    def to_state(self) -> State:
        return vars(self) | {name: dict(vars(getattr(self, name))) for name in _PARTS}

    @classmethod
    def from_state(cls, state: State) -> Self:
        risk = cls(state["horizons"], state["changing"], state["directed"])
        vars(risk).update(state, **{name: part() for name, part in _PARTS.items()})
        for name in _PARTS:
            vars(getattr(risk, name)).update(state[name])
        return risk


def _mean_above_zero(mean: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The mean of max(x, 0) for normal x. A missing result may be poor even where its mean is not."""
    z = mean / np.maximum(spread, 1e-9)
    return mean * ndtr(z) + spread * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


def _batches(history: ScoreHistory) -> list[ScoreHistory]:
    return [history[start : start + _BATCH] for start in range(0, max(len(history.weight), 1), _BATCH)]
