"""Protocols for a budget, a penalty on time or a user's own choice, each with held-out figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.measure import LARGEST
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.modelling.protocols import (
    NOT_VALIDATED,
    PENALTIES,
    Plan,
    Point,
    ProtocolStep,
    Terms,
    duration,
)
from adcdss.models.evaluation.folds import FOLDS, predict_held_out
from adcdss.models.evaluation.metrics import accuracy, hand_till_auc
from adcdss.models.method import SMALL_COHORT, Recipe, State
from adcdss.models.protocol.association import Association
from adcdss.models.protocol.cfs import cost_cfs
from adcdss.models.protocol.factors import Factors
from adcdss.models.protocol.logistic import OrdinalLogistic
from adcdss.models.protocol.menu import Menu
from adcdss.models.protocol.search import Search
from adcdss.models.protocol.training_data import FirstVisits

#: The whole instruments that McCombe's figure 5 sets beside the protocols.
STANDARDS = ("mmse", "moca", "adas13", "adas11", "faq")
CURVE_MINUTES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 45, 60)


def plan_for_cohort(cohort: Cohort, seconds: float, seed: int = 0) -> Plan:
    """The best protocol that fits in `seconds`, at the catalogue's times."""
    return ProtocolPlanner.fit(FirstVisits.of(cohort, Recipe(seed))).plan(Terms(), seconds)


@dataclass(frozen=True, eq=False)
class Fit:
    """All that selection knows of one set of people. None of it depends on costs or constraints."""

    factors: Factors
    association: Association

    @classmethod
    def of(cls, people: FirstVisits) -> Self:
        return cls(Factors.fit(people.values, people.stage), Association.of(people.values, people.stage))

    def to_state(self) -> State:
        return {"factors": self.factors.to_state(), "association": self.association.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(Factors.from_state(state["factors"]), Association.from_state(state["association"]))


class ProtocolPlanner:
    """`fits[k]` never saw fold k, and the last fit saw everyone."""

    def __init__(self, reference: FirstVisits, fits: Sequence[Fit]) -> None:
        self.reference, self.fits = reference, list(fits)
        # A page asks again and again with one thing changed, so each stage of the work is remembered.
        self.menu = lru_cache(16)(lambda terms: Menu(reference.features.measures, terms))
        self.select = lru_cache(256)(self._select)
        self.plan = lru_cache(256)(self._plan)
        self.curve = lru_cache(32)(self._curve)
        self.standards = lru_cache(16)(self._standards)
        self._searches = lru_cache(16)(self._prepare)
        self._fold_chances = lru_cache(1024)(self._predict_fold)

    @classmethod
    def fit(cls, reference: FirstVisits) -> Self:
        return cls(reference, [Fit.of(reference.rows(reference.fold != k)) for k in range(FOLDS + 1)])

    def quickest(self, terms: Terms) -> float:
        """The seconds of the shortest test that may be given, with its prerequisites."""
        menu = self.menu(terms)
        return float((menu.brings @ menu.seconds)[menu.allowed & self.reference.scored].min(initial=np.inf))

    def held_out(self, sets: Sequence[np.ndarray]) -> np.ndarray:
        """(people, stages) from each fold's own set and model. NaN for someone with none of its tests."""
        return predict_held_out(
            self.reference.fold, lambda fold: self._fold_chances(fold.number, sets[fold.number].tobytes())
        )

    def figures(self, sets: Sequence[np.ndarray]) -> tuple[float, float, int]:
        """AUC, accuracy and the number of people, from `held_out`."""
        chances = self.held_out(sets)
        tested = ~np.isnan(chances[:, 0])
        stage, chances = self.reference.stage[tested], chances[tested]
        return hand_till_auc(stage, chances), accuracy(stage, chances.argmax(axis=1)), len(stage)

    def evaluate(self, terms: Terms, keys: Iterable[str]) -> Plan:
        """A user's own set, with its prerequisites. Only the terms' costs apply."""
        costs = Terms(terms.times, terms.prices)
        chosen = self.menu(costs).givable(keys)
        if not (chosen & self.reference.scored).any():
            raise InvalidInput("Choose at least one test that the reference cohort took.")
        return self._described(costs, [chosen] * len(self.fits))

    def to_state(self) -> State:
        return {"reference": self.reference.to_state(), "fits": [fit.to_state() for fit in self.fits]}

    @classmethod
    def from_state(cls, state: State) -> Self:
        fits = [Fit.from_state(fit) for fit in state["fits"]]
        return cls(FirstVisits.from_state(state["reference"]), fits)

    def _select(self, terms: Terms, seconds: float, penalty: float | None = None) -> list[np.ndarray]:
        """Each fit's set: the best for the time, or with a `penalty` the one that cost-CFS picks in it."""
        if not 0 < seconds <= LARGEST:
            raise InvalidInput("The time available must be a number of seconds above zero.")
        if penalty is not None and not 0 <= penalty <= LARGEST:
            raise InvalidInput("λ must be a number, zero or more.")
        menu, sets = self.menu(terms), []
        for fit, (search, candidates) in zip(self.fits, self._searches(terms), strict=True):
            if penalty is None:
                nearest = min(candidates, key=lambda each: abs(menu.seconds @ each - seconds))
                sets.append(search.best(seconds, _unless_clashing(nearest, search.required(seconds), menu)))
            else:
                start = search.required(seconds)
                sets.append(menu.with_needs(cost_cfs(fit.association, menu, penalty, seconds, start)))
        if not (sets[-1] & self.reference.scored).any():
            raise InvalidInput(self._why_none(terms, seconds))
        return sets

    def _plan(self, terms: Terms, seconds: float, penalty: float | None = None) -> Plan:
        return self._described(terms, self.select(terms, seconds, penalty))

    def _curve(self, terms: Terms, by_penalty: bool = False) -> tuple[Point, ...]:
        """The protocols for a range of budgets, or for the paper's six values of λ without a budget."""
        asks = [(LARGEST, p) for p in PENALTIES] if by_penalty else [(60.0 * m, None) for m in CURVE_MINUTES]
        menu = self.menu(terms)
        points: dict[float, Point] = {}
        for seconds, penalty in asks:
            try:
                sets = self.select(terms, seconds, penalty)
            except InvalidInput:
                continue  # The curve starts where the first protocol fits.
            label = f"Best in {duration(seconds)}" if penalty is None else f"λ = {penalty:g}"
            point = Point(label, float(menu.seconds @ sets[-1]), self.figures(sets)[0])
            points.setdefault(point.seconds, point)
        return tuple(points[seconds] for seconds in sorted(points))

    def _standards(self, terms: Terms) -> tuple[Point, ...]:
        menu = self.menu(terms)
        whole = np.flatnonzero(np.isin(menu.keys, STANDARDS) & menu.timed)
        return tuple(
            Point(menu.measures[i].label, float(menu.seconds[i]), self.figures([menu.brings[i]] * FOLDS)[0])
            for i in whole
        )

    def _prepare(self, terms: Terms) -> list[tuple[Search, list[np.ndarray]]]:
        menu = self.menu(terms)
        return [
            (
                Search(fit.factors, menu),
                [menu.with_needs(cost_cfs(fit.association, menu, penalty)) for penalty in PENALTIES[::2]],
            )
            for fit in self.fits
        ]

    def _predict_fold(self, fold: int, chosen: bytes) -> np.ndarray:
        reference, held = self.reference, self.reference.fold == fold
        values = reference.values[:, np.frombuffer(chosen, dtype=bool) & reference.scored]
        # Where a fold could choose nothing, its people count against the protocol, at the base rates.
        tested = ~np.isnan(values).all(axis=1) | (values.shape[1] == 0)
        model = OrdinalLogistic().fit(values[tested & ~held], reference.stage[tested & ~held])
        return np.where(tested[held, None], model.predict_proba(values[held]), np.nan)

    def _described(self, terms: Terms, sets: Sequence[np.ndarray]) -> Plan:
        menu = self.menu(terms)
        order = Search(self.fits[-1].factors, menu).giving_order(sets[-1])
        values = self.reference.values[:, order]
        tested = ~np.isnan(values).all(axis=1)
        weights = np.abs(OrdinalLogistic().fit(values[tested], self.reference.stage[tested]).coef_)
        shares = (weights / (weights.sum() or 1)).tolist()
        steps = tuple(
            ProtocolStep(
                m.key, m.label, float(menu.seconds[i]), float(menu.prices[i]), m.informant, importance
            )
            for i, importance in zip(order, shares, strict=True)
            for m in [menu.measures[i]]
        )
        seconds, price = float(menu.seconds[sets[-1]].sum()), float(menu.prices[sets[-1]].sum())
        auc, share_right, people = self.figures(sets)
        if np.isnan(auc):
            raise InvalidInput("Too few people in the reference cohort took these tests to judge them.")
        plan = Plan(tuple(step.key for step in steps), seconds, price, auc, share_right, people, steps, ())
        return replace(plan, cautions=tuple(self._cautions(plan, menu, sets[-1])))

    def _cautions(self, plan: Plan, menu: Menu, chosen: np.ndarray) -> Iterable[str]:
        if len(plan.items) > 1 or any(menu.measures[i].parent for i in np.flatnonzero(chosen)):
            yield NOT_VALIDATED
        if (menu.brings[chosen].sum(axis=1) > 1).any():
            yield "The time counts testing only: keep any wait that a delayed recall calls for."
        if plan.people < SMALL_COHORT:
            yield f"The figures rest on only {plan.people} people, so small differences in AUC mean little."
        complete = (~np.isnan(self.reference.values[:, chosen & self.reference.scored])).all(axis=1).sum()
        if complete < 0.8 * plan.people:
            yield f"Only {complete} of the {plan.people} people took all of these, so the AUC may be too low."

    def _why_none(self, terms: Terms, seconds: float) -> str:
        quickest = self.quickest(terms)
        if quickest == np.inf:
            return "Every test is excluded, has no time or calls for an informant."
        if quickest > seconds:
            return f"No test fits in {seconds:g} s: the quickest takes {duration(quickest)}."
        return "No test that fits the time and money says anything about the stage in this cohort."


def _unless_clashing(candidate: np.ndarray, required: np.ndarray, menu: Menu) -> list[np.ndarray]:
    return [] if menu.overlaps[candidate][:, required].any() else [candidate]
