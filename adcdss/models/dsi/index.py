"""The index itself: measures, then their modalities, then the total. Nothing is imputed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from adcdss.models.dsi.fitness import Fitness, chance_relevance
from adcdss.models.method import State

#: A measure needs this many people on each side.
MIN_EACH_SIDE = 10
#: Tests with less relevance than this between them move the index only part of the way from 0.5.
FIRM_RELEVANCE = 0.2


@dataclass(frozen=True)
class Design:
    """What is decided before any data is seen. `groups` and `directions` have one entry a column."""

    groups: Sequence[str]
    #: +1 where higher is worse, -1 where lower is, and 0 where it is to be learnt.
    directions: Sequence[float]
    #: The groups that may adjust an index but never make one alone.
    background: Sequence[str] = ()
    #: False gives the paper's version: no minimum counts, and chance relevance taken at face value.
    guarded: bool = True

    @property
    def group_names(self) -> list[str]:
        """The distinct groups, in order of first appearance."""
        return list(dict.fromkeys(self.groups))

    def to_state(self) -> State:
        return {
            "groups": self.groups,
            "directions": self.directions,
            "background": self.background,
            "guarded": self.guarded,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            groups=state["groups"],
            directions=state["directions"],
            background=state["background"],
            guarded=state["guarded"],
        )


@dataclass(frozen=True, eq=False)
class Tree:
    """Every level of the fingerprint for each row. NaN where nothing under a node was measured."""

    #: (rows, measures)
    fitness: np.ndarray
    #: Each group's index, and its weight in the total: both (rows, groups).
    groups: np.ndarray
    weights: np.ndarray
    #: The shrinkage factor on the total's distance from 0.5, from 0 to 1, where 1 is no shrinkage: (rows,).
    firmness: np.ndarray
    #: (rows,)
    total: np.ndarray


@dataclass(frozen=True, eq=False)
class Index:
    """DSI = Σ relevance x fitness / Σ relevance, over what each row has. It is no probability."""

    design: Design
    #: For each measure: its curve (None if too few had it), the sign that makes higher worse, its relevance.
    curves: Sequence[Fitness | None]
    signs: np.ndarray
    relevance: np.ndarray
    group_relevance: np.ndarray

    @classmethod
    def fit(cls, design: Design, values: np.ndarray, case: np.ndarray, person: np.ndarray) -> Self:
        """Learn each measure's fitness and relevance, and then each group's relevance (section 2.7).

        `values` is (rows, measures), NaN where missing. `person` numbers each row's person from 0.
        """
        columns = np.ascontiguousarray(values.T)
        fits = [
            _fit_measure(column, direction, case, person, design.guarded)
            for column, direction in zip(columns, design.directions, strict=True)
        ]
        curves = [fit.curve for fit in fits]
        signs = np.array([fit.sign for fit in fits], dtype=float)
        relevance = np.array([fit.relevance for fit in fits])
        group_indices, _ = _group_indices(design, _fitness(curves, signs, columns), relevance)
        group_fits = [_fit_measure(indices, 1, case, person, design.guarded) for indices in group_indices]
        return cls(design, curves, signs, relevance, np.array([fit.relevance for fit in group_fits]))

    def tree(self, values: np.ndarray) -> Tree:
        """Return every level of the index for `values`, (rows, measures). Without a test the total is NaN."""
        fitness = _fitness(self.curves, self.signs, values.T)
        groups, relevance_present = _group_indices(self.design, fitness, self.relevance)
        # One weak test must not borrow the weight that its modality earned with the others.
        weights = np.minimum(self.group_relevance[:, None], relevance_present)
        mean = _weighted_mean(_sum_in_order(np.nan_to_num(groups) * weights), _sum_in_order(weights))
        test_groups = ~np.isin(self.design.group_names, self.design.background)
        firmness = np.ones(len(mean))
        if self.design.guarded:
            firmness = np.minimum(_sum_in_order(weights[test_groups]) / FIRM_RELEVANCE, 1)
        untested = np.isnan(groups[test_groups]).all(axis=0)
        total = np.where(untested, np.nan, 0.5 + firmness * (mean - 0.5))
        return Tree(fitness.T, groups.T, weights.T, firmness, total.clip(0, 1))

    def to_state(self) -> State:
        return {
            "design": self.design.to_state(),
            "curves": [curve.to_state() if curve else None for curve in self.curves],
            "signs": self.signs,
            "relevance": self.relevance,
            "group_relevance": self.group_relevance,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            design=Design.from_state(state["design"]),
            curves=[Fitness.from_state(curve) if curve else None for curve in state["curves"]],
            signs=state["signs"],
            relevance=state["relevance"],
            group_relevance=state["group_relevance"],
        )


class _MeasureFit(NamedTuple):
    curve: Fitness | None
    sign: float
    relevance: float


def _fit_measure(
    values: np.ndarray, direction: float, case: np.ndarray, person: np.ndarray, guarded: bool
) -> _MeasureFit:
    """Return the curve, sign and relevance of a measure, or of a group's index taken as one.

    A direction of 0 takes the sign with the greater relevance. A guarded relevance is corrected for chance.
    """
    known = ~np.isnan(values)
    control_rows, case_rows = np.flatnonzero(known & ~case), np.flatnonzero(known & case)
    controls, cases = count_people(person[control_rows]), count_people(person[case_rows])
    floor = MIN_EACH_SIDE if guarded else 1
    if min(controls, cases) < floor:
        return _MeasureFit(curve=None, sign=1, relevance=0)
    signs = [direction] if direction else [1, -1]
    curves = {sign: Fitness.fit(sign * values[control_rows], sign * values[case_rows]) for sign in signs}
    sign = max(curves, key=lambda sign: curves[sign].relevance)
    chance = chance_relevance(controls, cases, directed=bool(direction)) if guarded else 0
    corrected = max(curves[sign].relevance - chance, 0) / (1 - chance)
    return _MeasureFit(curves[sign], sign, corrected)


def count_people(person: np.ndarray) -> int:
    """Return how many distinct numbers these are. People are numbered from 0."""
    return int(np.count_nonzero(np.bincount(person)))


def _fitness(curves: Sequence[Fitness | None], signs: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return the fitness of each value, or NaN without a value or a curve. Both are (measures, rows)."""
    fitness = np.full(columns.shape, np.nan)
    for number, curve in enumerate(curves):
        if curve:
            known = np.flatnonzero(~np.isnan(columns[number]))
            fitness[number, known] = curve(signs[number] * columns[number][known])
    return fitness


def _group_indices(
    design: Design, fitness: np.ndarray, relevance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's index, and the summed relevance of its measures that are present.

    Both are (groups, rows). The index is NaN where the group has no measure present.
    """
    positions = {name: number for number, name in enumerate(design.group_names)}
    shape = (len(positions), fitness.shape[1])
    weighted_sum = np.zeros(shape)
    relevance_present = np.zeros(shape)
    measured = np.zeros(shape, dtype=bool)
    for name, column, weight in zip(design.groups, fitness, relevance, strict=True):
        group = positions[name]
        known = ~np.isnan(column)
        weighted_sum[group] += weight * np.fmax(column, 0)  # fmax takes NaN as 0
        relevance_present[group] += weight * known
        measured[group] |= known
    indices = np.where(measured, _weighted_mean(weighted_sum, relevance_present), np.nan)
    return indices, relevance_present


def _sum_in_order(terms: np.ndarray) -> np.ndarray:
    """Return the sum over the first axis, term by term.

    A visit's rounding then does not depend on how many visits come with it.
    """
    return sum(terms, np.zeros(terms.shape[1]))


def _weighted_mean(weighted_sum: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return a weighted mean of indices from its two sums. It is 0.5 where nothing has any weight."""
    return np.divide(weighted_sum, weight, out=np.full_like(weighted_sum, 0.5), where=weight > 0)
