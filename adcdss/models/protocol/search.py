"""The set of tests that leaves the least posterior variance of the stage, within a hard budget.

The variance comes from the factor model. That needs no fitting, and is steadier than a sample's AUC, so a
search on it overfits little.
"""

from collections.abc import Iterable

import numpy as np

from adcdss.domain.errors import InvalidInput
from adcdss.domain.modelling.protocols import duration
from adcdss.models.protocol.factors import Factors
from adcdss.models.protocol.menu import Menu

#: A test that explains less of the stage's variance than this is not worth a patient's effort.
LEAST_GAIN = 3e-4
#: How many of the most telling tests left out are each tried in exchange for others.
EXCHANGES = 4


class BudgetSearch:
    """A set is a mask over the menu that holds its own prerequisites. A budget is in seconds."""

    def __init__(self, factors: Factors, menu: Menu) -> None:
        self.menu = menu
        self._loadings = factors.loadings
        self._stage_loadings = factors.stage_loadings
        self._error_variance = factors.error_variance()
        self._weighted_loadings = self._loadings.T / self._error_variance
        self._prior_precision = np.eye(len(self._stage_loadings))

    def best(self, budget: float, candidates: Iterable[np.ndarray]) -> np.ndarray:
        """Return the best set found within the budget.

        The starts are greedy gain for cost, and each candidate cut or filled to fit. Exchanges are then tried
        on the best of them.
        """
        required = self.required(budget)
        starts = [required]
        for candidate in candidates:
            starts.append(self._trimmed(candidate | required, required, budget))
        best = min((self._filled(start, budget) for start in starts), key=self.posterior_variance)
        best = self._exchanged(best, required, budget)
        return self._trimmed(best, required, budget)

    def required(self, budget: float) -> np.ndarray:
        """Return the required tests, with one from each required domain, or raise InvalidInput.

        A domain's test is the one of most gain for cost, or the cheapest where the set would not fit.
        """
        menu = self.menu
        for cheapest in (False, True):
            chosen = menu.givable(menu.terms.require)
            for domain in menu.terms.require_domains:
                chosen = self._covering(chosen, menu.in_domain(domain), budget, cheapest)
            if menu.fits(chosen, budget):
                return chosen
        price = "" if menu.terms.money is None else f" and costs {menu.prices[chosen].sum():g}"
        time = duration(menu.seconds[chosen].sum())
        raise InvalidInput(f"What is required takes {time}{price}. Allow more, or require less.")

    def posterior_variance(self, chosen: np.ndarray) -> float:
        """Return the variance of the latent stage that a set leaves, for people in general."""
        return float(self._stage_loadings @ self._posterior_covariance(chosen) @ self._stage_loadings)

    def gains(self, chosen: np.ndarray) -> np.ndarray:
        """Return the variance that each test outside the set would remove, or that each inside it removes."""
        cross_covariance = self._loadings @ self._posterior_covariance(chosen)
        common_variance = np.vecdot(cross_covariance, self._loadings)
        # Sherman-Morrison: a rank-one update adds a test, and a downdate takes one out.
        denominator = self._error_variance + np.where(chosen, -common_variance, common_variance)
        return (cross_covariance @ self._stage_loadings) ** 2 / denominator

    def giving_order(self, chosen: np.ndarray) -> list[int]:
        """Return a set's tests in the order in which to give them.

        Learning trials come first and what recalls them last; between them, the most telling per second.
        """
        menu = self.menu
        prerequisite_count = menu.brings.sum(axis=1) - 1
        is_learning_trial = self._needed_by_another(chosen) & (prerequisite_count == 0)
        given = np.zeros_like(chosen)
        order = []
        while (to_come := chosen & ~given).any():
            gain_per_second = self.gains(given) / np.maximum(menu.seconds, 1)
            # The last key decides first, and False sorts before True.
            ranking = np.lexsort((-gain_per_second, ~is_learning_trial, prerequisite_count, ~to_come))
            test = int(ranking[0])
            order.append(test)
            given[test] = True
        return order

    def _posterior_covariance(self, chosen: np.ndarray) -> np.ndarray:
        """Return the factors' covariance given a set's results."""
        information = (self._weighted_loadings * chosen) @ self._loadings
        return np.linalg.inv(self._prior_precision + information)

    def _costs(self, budget: float) -> np.ndarray:
        """Return each test's share of the time, plus its share of the money where that is limited."""
        costs = np.maximum(self.menu.seconds, 1) / budget
        if self.menu.terms.money:
            costs += self.menu.prices / self.menu.terms.money
        return costs

    def _gain_for_cost(self, chosen: np.ndarray, gains: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """Return the gain for cost of adding each test with the prerequisites that it still lacks."""
        return self.menu.marginal(gains, chosen) / np.maximum(self.menu.marginal(costs, chosen), 1e-300)

    def _needed_by_another(self, chosen: np.ndarray) -> np.ndarray:
        """Return a mask of the tests in a set that are a prerequisite of another in it."""
        return self.menu.brings[chosen].sum(axis=0) > 1

    def _covering(self, chosen: np.ndarray, domain: np.ndarray, budget: float, cheapest: bool) -> np.ndarray:
        """Return the set with one test of the mask `domain` added, unless it has one already."""
        if (chosen & domain).any():
            return chosen
        possible = self.menu.open_after(chosen) & domain
        if not possible.any():
            raise InvalidInput("A required domain has only tests that repeat a required one.")
        costs = self._costs(budget)
        if cheapest:
            preference = -self.menu.marginal(costs, chosen)
        else:
            preference = self._gain_for_cost(chosen, self.gains(chosen), costs)
        test = np.argmax(np.where(possible, preference, -np.inf))
        return chosen | self.menu.brings[test]

    def _exchanged(self, chosen: np.ndarray, required: np.ndarray, budget: float) -> np.ndarray:
        """Return the set after forcing in each of the most telling tests left out, wherever that helps."""
        possible = self.menu.open_after(chosen) & self.menu.affordable(required, budget)
        most_telling_first = np.argsort(-np.where(possible, self.gains(chosen), 0))
        for test in most_telling_first[: min(EXCHANGES, possible.sum())]:
            if self.menu.open_after(chosen)[test]:
                forced = self.menu.brings[test]
                trimmed = self._trimmed(chosen | forced, required | forced, budget)
                chosen = min(chosen, self._filled(trimmed, budget), key=self.posterior_variance)
        return chosen

    def _filled(self, chosen: np.ndarray, budget: float) -> np.ndarray:
        """Return the set with tests added by gain for cost, until none that fits is worth giving."""
        costs = self._costs(budget)
        while (possible := self.menu.affordable(chosen, budget)).any():
            gains = self.gains(chosen)
            worth_giving = possible & (gains > LEAST_GAIN)
            gain_for_cost = np.where(worth_giving, self._gain_for_cost(chosen, gains, costs), 0)
            if not gain_for_cost.any():
                break
            chosen = chosen | self.menu.brings[gain_for_cost.argmax()]
        return chosen

    def _trimmed(self, chosen: np.ndarray, kept: np.ndarray, budget: float) -> np.ndarray:
        """Return the set cut to fit, by dropping the tests of poorest gain for cost.

        A test that no longer tells anything goes too. The tests in `kept` stay.
        """
        chosen = chosen.copy()
        costs = self._costs(budget)
        while True:
            gains = self.gains(chosen)
            removable = chosen & ~kept & ~self._needed_by_another(chosen)
            if self.menu.fits(chosen, budget):
                removable &= gains < LEAST_GAIN / 2
            if not removable.any():
                return chosen
            poorest = np.argmin(np.where(removable, gains / costs, np.inf))
            chosen[poorest] = False
