"""Fitness and relevance of one measure (section 2.7). Values are turned so that higher is worse."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from adcdss.models.method import State

#: A larger group is represented by this many of its quantiles, which moves no error rate by over 0.0005.
MOST_QUANTILES = 1000


@dataclass(frozen=True, eq=False)
class Fitness:
    """f(x) = FN(x) / (FN(x) + FP(x)), or 0.5 where both are 0. A tie counts half in each error rate."""

    #: The distinct reference values, ascending.
    knots: np.ndarray
    #: f below the first knot, at it, between it and the next, and so on: (2 * knots + 1,).
    steps: np.ndarray
    #: Youden's index: sensitivity + specificity - 1 at the best cut-off.
    relevance: float

    @classmethod
    def fit(cls, controls: np.ndarray, cases: np.ndarray) -> Self:
        controls, cases = _quantiles(controls), _quantiles(cases)
        knots = np.union1d(controls, cases)
        false_negative_rate = _mid_distribution(cases, knots)
        specificity = _mid_distribution(controls, knots)
        errors = false_negative_rate + (1 - specificity)
        steps = np.divide(false_negative_rate, errors, out=np.full(len(errors), 0.5), where=errors > 0)
        return cls(knots, steps, float(np.max(specificity - false_negative_rate)))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the fitness of each value. None may be NaN."""
        knots_below = np.searchsorted(self.knots, values)
        next_knot = self.knots[np.minimum(knots_below, len(self.knots) - 1)]
        step_before_knot = 2 * knots_below
        return self.steps[np.where(values == next_knot, step_before_knot + 1, step_before_knot)]

    def to_state(self) -> State:
        return {"knots": self.knots, "steps": self.steps, "relevance": self.relevance}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(knots=state["knots"], steps=state["steps"], relevance=state["relevance"])


def chance_relevance(controls: int, cases: int, directed: bool = True) -> float:
    """Return the mean relevance of pure noise, which is that of the two-sample Kolmogorov-Smirnov statistic.

    It is larger where the direction is chosen from the same data.
    """
    mean = np.sqrt(np.pi / 8) if directed else np.sqrt(np.pi / 2) * np.log(2)
    return float(mean * np.sqrt(1 / controls + 1 / cases))


def _quantiles(values: np.ndarray) -> np.ndarray:
    """Return the values in order, or MOST_QUANTILES evenly spaced ones if there are more."""
    kept = min(len(values), MOST_QUANTILES)
    positions = (np.arange(kept) + 0.5) * len(values) / kept
    return np.sort(values)[positions.astype(int)]


def _mid_distribution(group: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Return P(group < x) + P(group = x) / 2 for the places x of `Fitness.steps`. `group` is sorted."""
    shares = np.zeros(2 * len(knots) + 1)
    # Even places lie between the knots, and odd ones at them.
    shares[2::2] = np.searchsorted(group, knots, side="right") / len(group)
    shares[1::2] = (shares[:-1:2] + shares[2::2]) / 2
    return shares
