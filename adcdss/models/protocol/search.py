"""The set of tests that leaves the least doubt about the stage, within a hard budget.

A set is judged by the stage's variance that it leaves under the factor model. That needs no fitting, and is
steadier than a sample's AUC, so a search on it overfits little.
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


class Search:
    """Every set here holds its own prerequisites."""

    def __init__(self, factors: Factors, menu: Menu) -> None:
        self.menu, self.loadings, self.target = menu, factors.loadings, factors.stage_loadings
        self.noise = factors.usual_noise()
        self._precisions = self.loadings.T / self.noise
        self._prior = np.eye(len(self.target))

    def best(self, budget: float, candidates: Iterable[np.ndarray]) -> np.ndarray:
        """Greedy gain for cost, and each candidate cut or filled to fit; then exchanges on the best."""
        kept = self.required(budget)
        starts = [kept, *(self._trimmed(each | kept, kept, budget) for each in candidates)]
        best = min((self._filled(start, budget) for start in starts), key=self.doubt)
        possible = self.menu.open_after(best) & self.menu.affordable(kept, budget)
        for test in np.argsort(-self.gains(best) * possible)[: min(EXCHANGES, possible.sum())]:
            forced = self.menu.brings[test]
            if self.menu.open_after(best)[test]:
                other = self._filled(self._trimmed(best | forced, kept | forced, budget), budget)
                best = min(best, other, key=self.doubt)
        return self._trimmed(best, kept, budget)

    def required(self, budget: float) -> np.ndarray:
        """The required tests, and one from each required domain: the best value, or else the quickest."""
        menu = self.menu
        for by_value in (True, False):
            chosen = menu.givable(menu.terms.require)
            for domain in map(menu.in_domain, menu.terms.require_domains):
                chosen = self._covering(chosen, domain, budget, by_value)
            if menu.fits(chosen, budget):
                return chosen
        price = "" if menu.terms.money is None else f" and costs {menu.prices[chosen].sum():g}"
        time = duration(menu.seconds[chosen].sum())
        raise InvalidInput(f"What is required takes {time}{price}. Allow more, or require less.")

    def doubt(self, chosen: np.ndarray) -> float:
        return float(self.target @ self._covariance(chosen) @ self.target)

    def gains(self, chosen: np.ndarray) -> np.ndarray:
        """The doubt that each test outside the set would remove, or that each one inside it is removing."""
        spread = self.loadings @ self._covariance(chosen)
        explained = np.vecdot(spread, self.loadings)
        return (spread @ self.target) ** 2 / (self.noise + np.where(chosen, -explained, explained))

    def giving_order(self, chosen: np.ndarray) -> list[int]:
        """Learning trials first and what recalls them last; between them, the most telling per second."""
        menu, given, order = self.menu, np.zeros_like(chosen), []
        needs = menu.brings.sum(axis=1) - 1
        learning = (menu.brings[chosen].sum(axis=0) > 1) & (needs == 0)
        while (left := chosen & ~given).any():
            value = self.gains(given) / np.maximum(menu.seconds, 1)
            order.append(int(np.lexsort((-value, ~learning, needs, ~left))[0]))
            given[order[-1]] = True
        return order

    def _covariance(self, chosen: np.ndarray) -> np.ndarray:
        return np.linalg.inv(self._prior + (self._precisions * chosen) @ self.loadings)

    def _costs(self, budget: float) -> np.ndarray:
        """Each test's share of the time, plus its share of the money where that is limited."""
        money = self.menu.terms.money
        return np.maximum(self.menu.seconds, 1) / budget + (self.menu.prices / money if money else 0)

    def _value(self, chosen: np.ndarray, gains: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """Gain for cost of adding each test with the prerequisites that it still lacks."""
        return self.menu.added(gains, chosen) / np.maximum(self.menu.added(costs, chosen), 1e-300)

    def _covering(self, chosen: np.ndarray, domain: np.ndarray, budget: float, by_value: bool) -> np.ndarray:
        if (chosen & domain).any():
            return chosen
        possible, costs = self.menu.open_after(chosen) & domain, self._costs(budget)
        if not possible.any():
            raise InvalidInput("A required domain has only tests that repeat a required one.")
        rank = self._value(chosen, self.gains(chosen), costs) if by_value else -self.menu.added(costs, chosen)
        return chosen | self.menu.brings[np.argmax(np.where(possible, rank, -np.inf))]

    def _filled(self, chosen: np.ndarray, budget: float) -> np.ndarray:
        costs = self._costs(budget)
        while (possible := self.menu.affordable(chosen, budget)).any():
            gains = self.gains(chosen)
            value = self._value(chosen, gains, costs) * (possible & (gains > LEAST_GAIN))
            if not value.any():
                break
            chosen = chosen | self.menu.brings[value.argmax()]
        return chosen

    def _trimmed(self, chosen: np.ndarray, kept: np.ndarray, budget: float) -> np.ndarray:
        """Less its poorest value until it fits, and less any test that no longer tells anything."""
        chosen, costs = chosen.copy(), self._costs(budget)
        while True:
            gains = self.gains(chosen)
            loose = chosen & ~kept & (self.menu.brings[chosen].sum(axis=0) == 1)
            if self.menu.fits(chosen, budget):
                loose &= gains < LEAST_GAIN / 2
            if not loose.any():
                return chosen
            chosen[np.argmin(np.where(loose, gains / costs, np.inf))] = False
