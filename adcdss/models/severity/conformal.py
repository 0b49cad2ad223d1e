"""Label-conditional conformal intervals: calibrated within each true band, and the bands' ranges joined.

The nonconformity score is the absolute held-out error on a variance-stabilising, square-root scale.
"""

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
#: With fewer people, a band's 90% quantile is its one worst error.
_PEOPLE_FOR_QUANTILE = 19
_PEOPLE_FOR_MEDIAN = 3
#: Estimates fall further short of rarer, higher ratings, so a band of few people takes at least this
#: multiple of the quantile of the band below.
_GROWTH = 1.2
_LEAST_NEIGHBOURS = 25


@dataclass(frozen=True, eq=False)
class ConformalCalibration:
    """Reference visits' ratings beside their held-out estimates."""

    scale: Scale
    ratings: np.ndarray
    estimates: np.ndarray
    #: Each band's conformal quantile: how far an estimate may fall from a rating in it, once stabilised.
    quantiles: np.ndarray

    @classmethod
    def fit(cls, scale: Scale, ratings: np.ndarray, estimates: np.ndarray, people: np.ndarray) -> Self:
        """Find each band's conformal quantile. Each array has an entry for each visit."""
        errors = np.abs(_stabilise(ratings, scale) - _stabilise(estimates, scale))
        bands = scale.band(ratings)
        quantiles = np.zeros(len(BANDS))
        fallback = np.quantile(errors, LEVEL)  # the first band has none below it
        for band in range(len(BANDS)):
            in_band = bands == band
            people_in_band = int(np.count_nonzero(np.bincount(people[in_band])))
            quantiles[band] = _conformal_quantile(np.sort(errors[in_band]), people_in_band, fallback)
            fallback = _GROWTH * quantiles[band]
        return cls(scale, ratings, estimates, quantiles)

    def interval(self, estimates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the low and the high end of each estimate's 90% interval.

        It is the least range that holds the estimate and every rating within its own band's quantile of it.
        """
        first, last = _band_ratings(self.scale)
        stabilised = _stabilise(estimates, self.scale)[:, None]
        # (visits, bands): the stretch of each band that conforms with the estimate.
        band_low = np.maximum(_unstabilise(stabilised - self.quantiles - 1e-9, self.scale), first)
        band_high = np.minimum(_unstabilise(stabilised + self.quantiles + 1e-9, self.scale), last)
        conforms = band_low <= band_high
        lowest = np.where(conforms, band_low, np.inf).min(axis=1)
        highest = np.where(conforms, band_high, -np.inf).max(axis=1)
        # Past the highest reference estimate nothing has checked the curve, so the range opens as it goes.
        beyond = np.maximum(estimates - self.estimates.max(), 0)
        low = np.minimum(lowest, estimates)
        high = np.maximum(highest, estimates) + beyond
        return low, np.minimum(high, self.scale.top)

    def probabilities(self, estimate: float) -> np.ndarray:
        """Return each band's probability, from the ratings of the visits with the nearest estimates.

        Each rating is first shifted by the difference between this estimate and its own.
        """
        shifted = _unstabilise(_stabilise(self.ratings, self.scale) + self._differences(estimate), self.scale)
        first, last = _band_ratings(self.scale)
        between_bands = (last[:-1] + first[1:]) / 2
        bands = np.searchsorted(between_bands, shifted)
        return np.bincount(bands, weights=self._neighbour_weights(estimate), minlength=len(BANDS))

    def local_error(self, estimate: float) -> float:
        """Return the mean absolute error among the visits with the nearest estimates."""
        return float(self._neighbour_weights(estimate) @ np.abs(self.ratings - self.estimates))

    def _differences(self, estimate: float) -> np.ndarray:
        """Return this estimate less each reference visit's, on the stabilised scale."""
        return _stabilise(np.array(estimate), self.scale) - _stabilise(self.estimates, self.scale)

    def _neighbour_weights(self, estimate: float) -> np.ndarray:
        """Return Epanechnikov weights that add up to 1, with a nearest-neighbour bandwidth."""
        distances = np.abs(self._differences(estimate))
        neighbours = int(max(_LEAST_NEIGHBOURS, len(distances) ** 0.7))
        bandwidth = np.sort(distances)[min(neighbours, len(distances) - 1)] + 1e-6
        weights = np.maximum(1 - (distances / bandwidth) ** 2, 0)
        return weights / weights.sum()


def _conformal_quantile(errors: np.ndarray, people: int, fallback: float) -> float:
    """Return the conformal quantile of a band's sorted errors, or its stand-in for a band of few people."""
    if people >= _PEOPLE_FOR_QUANTILE:
        finite_sample_correction = LEVEL / people
        standard_error = np.sqrt(LEVEL * (1 - LEVEL) / people)
        level = LEVEL + max(finite_sample_correction, _MARGIN * standard_error)
        rank = int(np.ceil(level * len(errors) - 1e-9))
        return errors[rank - 1]
    if people < _PEOPLE_FOR_MEDIAN:
        return fallback
    # Without the limit, one mistyped rating would stretch every patient's range up to its band.
    worst = min(errors[-1], 3 * np.median(errors))
    return max(worst, fallback)


def _stabilise(values: np.ndarray, scale: Scale) -> np.ndarray:
    """Return values on a square-root scale, where errors are about as large in mild as in severe disease.

    The offset is one point of CDR-SB, or the same share of another scale.
    """
    return np.sqrt(values + scale.top / 18)


def _unstabilise(values: np.ndarray, scale: Scale) -> np.ndarray:
    return np.maximum(values, 0) ** 2 - scale.top / 18


@cache
def _band_ratings(scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last possible rating of each band."""
    possible = np.array(CATALOGUE[scale.key].allowed, dtype=float)
    by_band = [possible[scale.band(possible) == band] for band in range(len(BANDS))]
    first = np.array([ratings[0] for ratings in by_band])
    last = np.array([ratings[-1] for ratings in by_band])
    return first, last
