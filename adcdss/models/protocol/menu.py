"""The tests on offer under a clinic's terms: what each costs, needs and rules out."""

from collections.abc import Iterable, Sequence

import numpy as np

from adcdss.domain.errors import InvalidInput, Problem
from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.measure import LARGEST, Measure
from adcdss.domain.measures.totals import PARTS
from adcdss.domain.modelling.protocols import Terms, domain_name

_PARTS = {m.parent: [i.key for i in CATALOGUE.items_of(m.parent)] for m in CATALOGUE.values() if m.parent}
_PARTS |= PARTS
MOST_OF_ITS_ITEMS = 0.75


def parts(key: str) -> set[str]:
    """The items that giving this measure involves. A test without items is its own only part."""
    return set(_PARTS.get(key, [key]))


def domains(measure: Measure) -> set[str]:
    probed = [measure.domain, *(CATALOGUE[key].domain for key in _PARTS.get(measure.key, []))]
    return {measure.modality, *filter(None, probed)}


class Menu:
    """A set of tests is a boolean mask over `measures`, which include all their own prerequisites."""

    def __init__(self, measures: Sequence[Measure], terms: Terms) -> None:
        self.measures, self.terms = tuple(measures), terms
        self.keys = [measure.key for measure in measures]
        _check_costs(terms)
        times, prices = [terms.seconds_of(measure) for measure in measures], dict(terms.prices)
        self.timed = np.array([time is not None for time in times])
        self.seconds = np.array([time or 0 for time in times], dtype=float)
        self.prices = np.array([prices.get(key, 0.0) for key in self.keys])
        #: Row i marks test i and all that must be given before it.
        self.brings = self._brings()
        #: Tests that ask the same questions, such as a total and its items. No set holds both.
        self.overlaps = self._overlaps()
        self._brings_cost = self.brings.astype(float)
        self._clashes = self._brings_cost @ self.overlaps
        totals = ((len(_PARTS[key]), i) for i, key in enumerate(self.keys) if key in _PARTS)
        self._totals = sorted(totals, reverse=True)
        self.allowed = ~(self.brings & ~(self.timed & self._wanted())).any(axis=1)

    def mask(self, keys: Iterable[str]) -> np.ndarray:
        wanted = set(keys)
        if unknown := sorted(wanted - set(self.keys)):
            raise InvalidInput(Problem(f"The reference cohort has too few results for {k}.") for k in unknown)
        return np.array([key in wanted for key in self.keys])

    def in_domain(self, domain: str) -> np.ndarray:
        return np.array([domain in domains(measure) for measure in self.measures])

    def with_needs(self, chosen: np.ndarray) -> np.ndarray:
        return self.brings[chosen].any(axis=0)

    def added(self, costs: np.ndarray, paid: np.ndarray) -> np.ndarray:
        """What each test would add to a set, or to each row of sets: a prerequisite is charged once."""
        return (costs * ~paid) @ self._brings_cost.T

    def open_after(self, given: np.ndarray) -> np.ndarray:
        """The tests that may join a set, or each row of sets."""
        return self.allowed & ~given & (given @ self._clashes.T == 0)

    def without_repeats(self, sets: np.ndarray) -> np.ndarray:
        """Rows of sets in which no question counts twice: a total gives way to most of its items."""
        sets = sets.copy()
        for size, total in self._totals:
            others = self.overlaps[total]
            sets[:, total] &= sets[:, others].sum(axis=1) < MOST_OF_ITS_ITEMS * size
            sets[:, others] &= ~sets[:, [total]]
        return sets

    def first_step(self, tests: np.ndarray, given: np.ndarray) -> np.ndarray:
        """For each row of `given`, its test or the earliest of that test's prerequisites still to come."""
        return np.where(self.brings[tests] & ~given, self.brings.sum(axis=1), np.inf).argmin(axis=1)

    def fits(self, chosen: np.ndarray, budget: float) -> bool:
        money = self.terms.money
        return self.seconds[chosen].sum() <= budget and (money is None or self.prices[chosen].sum() <= money)

    def affordable(self, given: np.ndarray, budget: float) -> np.ndarray:
        """The tests that may join a set and keep it within the time and the money."""
        fit = self.added(self.seconds, given) <= budget - self.seconds[given].sum()
        if self.terms.money is not None:
            fit &= self.added(self.prices, given) <= self.terms.money - self.prices[given].sum()
        return fit & self.open_after(given)

    def givable(self, keys: Iterable[str]) -> np.ndarray:
        """These tests with their prerequisites, or a refusal that says why they cannot be given."""
        chosen = self.with_needs(self.mask(keys))
        labels = np.array([measure.label for measure in self.measures])
        faults = [f"{label} has no time yet: give it one." for label in labels[chosen & ~self.timed]]
        faults += [
            f"{label} is needed, but is excluded or calls for an informant."
            for label in labels[chosen & ~self._wanted()]
        ]
        faults += [
            f"{labels[i]} and {labels[j]} ask the same questions: keep one."
            for i, j in np.argwhere(np.triu(self.overlaps) & np.outer(chosen, chosen))
        ]
        faults += [
            f"No test of {domain_name(domain).lower()} is left to choose from."
            for domain in self.terms.require_domains
            if not (self.in_domain(domain) & self.allowed).any()
        ]
        if faults:
            raise InvalidInput(map(Problem, faults))
        return chosen

    def _wanted(self) -> np.ndarray:
        terms = self.terms
        barred, instruments = set(terms.exclude), [parts(key) for key in terms.exclude if key in _PARTS]
        return np.array(
            [
                (terms.informant or not measure.informant)
                and barred.isdisjoint({measure.key, *parts(measure.key)})
                and not any(parts(measure.key) <= items for items in instruments)
                and domains(measure).isdisjoint(terms.exclude_domains)
                for measure in self.measures
            ]
        )

    def _brings(self) -> np.ndarray:
        position = {key: i for i, key in enumerate(self.keys)}
        brings = np.eye(len(self.keys), dtype=bool)
        for i, measure in enumerate(self.measures):
            waiting = list(measure.needs)
            while waiting:
                needed = position[waiting.pop()]
                brings[i, needed] = True
                waiting += self.measures[needed].needs
        return brings

    def _overlaps(self) -> np.ndarray:
        each = [parts(key) for key in self.keys]
        overlaps = np.zeros((len(each), len(each)), dtype=bool)
        for i in (i for i, key in enumerate(self.keys) if key in _PARTS):
            overlaps[i] = overlaps[:, i] = [not each[i].isdisjoint(other) for other in each]
        np.fill_diagonal(overlaps, False)
        return overlaps


def _check_costs(terms: Terms) -> None:
    costs = [*terms.times, *terms.prices, ("the spending limit", terms.money or 0)]
    if bad := [key for key, cost in costs if not 0 <= cost <= LARGEST]:
        raise InvalidInput(Problem(f"A time or price must be zero or more: see {key}.") for key in bad)
