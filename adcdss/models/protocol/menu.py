"""The tests on offer under a clinic's terms: what each costs, needs and rules out."""

from collections.abc import Iterable, Sequence

import numpy as np

from adcdss.domain.errors import InvalidInput, Problem
from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.measure import LARGEST, Measure
from adcdss.domain.measures.totals import PARTS
from adcdss.domain.modelling.protocols import Terms, domain_name

#: A total gives way to its items in a set that holds at least this share of them.
MOST_OF_ITS_ITEMS = 0.75
_INSTRUMENTS = {measure.parent for measure in CATALOGUE.values() if measure.parent}
#: The keys of the items in each total.
_PARTS = {key: [item.key for item in CATALOGUE.items_of(key)] for key in _INSTRUMENTS} | PARTS


def parts(key: str) -> set[str]:
    """Return the items that giving this measure involves. A test without items is its own only part."""
    return set(_PARTS.get(key, [key]))


def domains(measure: Measure) -> set[str]:
    """Return a measure's modality, and the domains that it or any of its items probes."""
    items = [CATALOGUE[key] for key in _PARTS.get(measure.key, [])]
    probed = {each.domain for each in [measure, *items] if each.domain}
    return {measure.modality} | probed


class Menu:
    """A set of tests is a boolean mask over `measures`, which include all their own prerequisites."""

    def __init__(self, measures: Sequence[Measure], terms: Terms) -> None:
        _check_costs(terms)
        self.measures = tuple(measures)
        self.terms = terms
        self.keys = [measure.key for measure in measures]

        times = [terms.seconds_of(measure) for measure in measures]
        self.timed = np.array([time is not None for time in times])
        self.seconds = np.array([time or 0 for time in times], dtype=float)
        prices = dict(terms.prices)
        self.prices = np.array([prices.get(key, 0.0) for key in self.keys])

        #: (tests, tests). Row i marks test i and all that must be given before it.
        self.brings = _prerequisite_closure(self.measures)
        #: (tests, tests): those that ask the same questions, such as a total and its items. No set has both.
        self.overlaps = _overlaps(self.keys)
        self._permitted = _permitted(self.measures, terms)
        unavailable = ~(self.timed & self._permitted)
        #: The tests that have a time and that the terms permit, as do all their prerequisites.
        self.allowed = ~(self.brings & unavailable).any(axis=1)

        self._brings_as_float = self.brings.astype(float)
        #: (tests, tests). Not zero at [i, j] where test i, or one of its prerequisites, overlaps test j.
        self._clashes = self._brings_as_float @ self.overlaps
        totals = [(len(_PARTS[key]), test) for test, key in enumerate(self.keys) if key in _PARTS]
        #: Each total's number of items and its position, the largest first.
        self._totals = sorted(totals, reverse=True)

    def mask(self, keys: Iterable[str]) -> np.ndarray:
        """Return the set with these keys, or raise InvalidInput for those that are not on the menu."""
        wanted = set(keys)
        if unknown := sorted(wanted - set(self.keys)):
            raise InvalidInput(Problem(f"The reference cohort has too few results for {k}.") for k in unknown)
        return np.array([key in wanted for key in self.keys])

    def in_domain(self, domain: str) -> np.ndarray:
        return np.array([domain in domains(measure) for measure in self.measures])

    def with_needs(self, chosen: np.ndarray) -> np.ndarray:
        """Return a set together with all its prerequisites."""
        return self.brings[chosen].any(axis=0)

    def marginal(self, amounts: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Return what each test would add to the total of `amounts` for a set, or for each row of sets.

        `amounts` are seconds, prices or gains. A test brings those of the prerequisites not yet `given`.
        """
        outstanding = amounts * ~given
        return outstanding @ self._brings_as_float.T

    def open_after(self, given: np.ndarray) -> np.ndarray:
        """Return a mask of the tests that may join a set, or each row of sets."""
        clashes = given @ self._clashes.T
        return self.allowed & ~given & (clashes == 0)

    def without_repeats(self, sets: np.ndarray) -> np.ndarray:
        """Return a set, or each row of sets, with no question counted twice.

        A total gives way to most of its items, and fewer items give way to their total.
        """
        sets = sets.copy()
        for item_count, total in self._totals:
            overlapping = self.overlaps[total]
            sets[..., total] &= sets[..., overlapping].sum(axis=-1) < MOST_OF_ITS_ITEMS * item_count
            sets[..., overlapping] &= ~sets[..., [total]]
        return sets

    def first_step(self, tests: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Return, for each row of `given`, its test or the earliest of its prerequisites still to come."""
        to_come = self.brings[tests] & ~given
        # A prerequisite brings fewer tests than any test that needs it.
        return np.where(to_come, self.brings.sum(axis=1), np.inf).argmin(axis=1)

    def fits(self, chosen: np.ndarray, budget: float) -> bool:
        """Return whether a set is within `budget` seconds and within the spending limit."""
        if self.seconds[chosen].sum() > budget:
            return False
        return self.terms.money is None or self.prices[chosen].sum() <= self.terms.money

    def affordable(self, given: np.ndarray, budget: float) -> np.ndarray:
        """Return a mask of the tests that may join a set and keep it within the time and the money."""
        within = self.marginal(self.seconds, given) <= budget - self.seconds[given].sum()
        if self.terms.money is not None:
            within &= self.marginal(self.prices, given) <= self.terms.money - self.prices[given].sum()
        return within & self.open_after(given)

    def givable(self, keys: Iterable[str]) -> np.ndarray:
        """Return these tests with their prerequisites, or raise InvalidInput with all that prevents them."""
        chosen = self.with_needs(self.mask(keys))
        labels = np.array([measure.label for measure in self.measures])
        faults = []
        for label in labels[chosen & ~self.timed]:
            faults.append(f"{label} has no time yet: give it one.")
        for label in labels[chosen & ~self._permitted]:
            faults.append(f"{label} is needed, but is excluded or calls for an informant.")
        for first, second in np.argwhere(np.triu(self.overlaps) & np.outer(chosen, chosen)):
            faults.append(f"{labels[first]} and {labels[second]} ask the same questions: keep one.")
        for domain in self.terms.require_domains:
            if not (self.in_domain(domain) & self.allowed).any():
                faults.append(f"No test of {domain_name(domain).lower()} is left to choose from.")
        if faults:
            raise InvalidInput(map(Problem, faults))
        return chosen


def _check_costs(terms: Terms) -> None:
    costs = [*terms.times, *terms.prices]
    if terms.money is not None:
        costs.append(("the spending limit", terms.money))
    if bad := [key for key, cost in costs if not 0 <= cost <= LARGEST]:
        raise InvalidInput(Problem(f"A time or price must be zero or more: see {key}.") for key in bad)


def _permitted(measures: Sequence[Measure], terms: Terms) -> np.ndarray:
    """Return a mask of the measures that no exclusion, and no lack of an informant, rules out."""
    excluded = set(terms.exclude)
    excluded_instruments = [parts(key) for key in terms.exclude if key in _PARTS]

    def is_permitted(measure: Measure) -> bool:
        items = parts(measure.key)
        if measure.informant and not terms.informant:
            return False
        if measure.key in excluded or items & excluded:
            return False
        if any(items <= instrument for instrument in excluded_instruments):
            return False
        return domains(measure).isdisjoint(terms.exclude_domains)

    return np.array([is_permitted(measure) for measure in measures])


def _prerequisite_closure(measures: Sequence[Measure]) -> np.ndarray:
    position = {measure.key: test for test, measure in enumerate(measures)}
    brings = np.eye(len(measures), dtype=bool)
    for test, measure in enumerate(measures):
        waiting = list(measure.needs)
        while waiting:
            needed = position[waiting.pop()]
            brings[test, needed] = True
            waiting += measures[needed].needs
    return brings


def _overlaps(keys: Sequence[str]) -> np.ndarray:
    items = [parts(key) for key in keys]
    overlaps = np.zeros((len(keys), len(keys)), dtype=bool)
    for test, key in enumerate(keys):
        if key in _PARTS:
            shares_an_item = [not items[test].isdisjoint(others) for others in items]
            overlaps[test, :] = shares_an_item
            overlaps[:, test] = shares_an_item
    np.fill_diagonal(overlaps, False)
    return overlaps
