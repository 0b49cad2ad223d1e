"""Label-conditional conformal intervals: calibrated within each true band, and the bands' ranges joined."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.stages import BANDS, Scale

LEVEL = 0.9
#: The plain quantile covers 90% on average over cohorts, but a clinic trains on only one. This many
#: standard errors above it, three cohorts in four reach 90%.
_MARGIN = 0.67
#: With fewer people a band's 90% quantile is its one worst error, and with very few it has no median either.
_FEW, _VERY_FEW = 19, 3
#: Estimates fall further short of rarer, higher ratings, so a band borrows this much of the reach below it.
_GROWTH = 1.2
_NEIGHBOURS = 25


@dataclass(frozen=True, eq=False)
class Calibration:
    """Reference visits' ratings beside their held-out estimates."""

    scale: Scale
    ratings: np.ndarray
    estimates: np.ndarray
    #: For each band, how far from a rating in it an estimate may fall, on the steadied scale.
    reach: np.ndarray

    @classmethod
    def fit(cls, scale: Scale, ratings: np.ndarray, estimates: np.ndarray, people: np.ndarray) -> Self:
        errors = np.abs(_steady(ratings, scale) - _steady(estimates, scale))
        bands, reach = scale.band(ratings), np.zeros(len(BANDS))
        for band in range(len(BANDS)):
            count = int(np.count_nonzero(np.bincount(people[bands == band])))
            borrowed = _GROWTH * reach[band - 1] if band else np.quantile(errors, LEVEL)
            reach[band] = _reach(np.sort(errors[bands == band]), count, borrowed)
        return cls(scale, ratings, estimates, reach)

    def interval(self, estimates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least range that holds the estimate and every rating within its own band's reach of it."""
        first, last = _band_ratings(self.scale)
        steady = _steady(estimates, self.scale)[:, None]
        low = np.maximum(_unsteady(steady - self.reach - 1e-9, self.scale), first)
        high = np.minimum(_unsteady(steady + self.reach + 1e-9, self.scale), last)
        low, high = (np.where(low <= high, end, estimates[:, None]) for end in (low, high))
        # Past the highest reference estimate nothing has checked the curve, so the range opens as it goes.
        beyond = np.maximum(estimates - self.estimates.max(), 0)
        return (
            np.minimum(low.min(axis=1), estimates),
            np.minimum(np.maximum(high.max(axis=1), estimates) + beyond, self.scale.top),
        )

    def probabilities(self, estimate: float) -> np.ndarray:
        """Each band's chance: the ratings of those with like estimates, moved by the gap to this one."""
        gaps = _steady(np.array(estimate), self.scale) - _steady(self.estimates, self.scale)
        moved = _unsteady(_steady(self.ratings, self.scale) + gaps, self.scale)
        first, last = _band_ratings(self.scale)
        bands = np.searchsorted((last[:-1] + first[1:]) / 2, moved)
        return np.bincount(bands, self._likeness(estimate), len(BANDS))

    def typical_error(self, estimate: float) -> float:
        """The mean absolute error among those with like estimates."""
        return float(self._likeness(estimate) @ np.abs(self.ratings - self.estimates))

    def _likeness(self, estimate: float) -> np.ndarray:
        gaps = np.abs(_steady(np.array(estimate), self.scale) - _steady(self.estimates, self.scale))
        count = min(max(_NEIGHBOURS, len(gaps) ** 0.7), len(gaps) - 1)
        weights = np.maximum(1 - (gaps / (np.sort(gaps)[int(count)] + 1e-6)) ** 2, 0)
        return weights / weights.sum()


def _reach(errors: np.ndarray, people: int, borrowed: float) -> float:
    """The conformal quantile of a band's sorted errors, or what stands in for it in a band of few people."""
    if people >= _FEW:
        level = LEVEL + max(LEVEL / people, _MARGIN * np.sqrt(LEVEL * (1 - LEVEL) / people))
        return errors[int(np.ceil(level * len(errors) - 1e-9)) - 1]
    if people < _VERY_FEW:
        return borrowed
    # Without the limit, one mistyped rating would stretch every patient's range up to its band.
    return max(min(errors[-1], 3 * np.median(errors)), borrowed)


def _steady(values: np.ndarray, scale: Scale) -> np.ndarray:
    """A scale on which errors are about the same size in mild and in severe disease."""
    return np.sqrt(values + scale.top / 18)


def _unsteady(values: np.ndarray, scale: Scale) -> np.ndarray:
    return np.maximum(values, 0) ** 2 - scale.top / 18


@cache
def _band_ratings(scale: Scale) -> np.ndarray:
    """The first and the last possible rating of each band, (2, bands)."""
    possible = np.array(CATALOGUE[scale.key].allowed, dtype=float)
    return np.array([possible[scale.band(possible) == band][[0, -1]] for band in range(len(BANDS))]).T
