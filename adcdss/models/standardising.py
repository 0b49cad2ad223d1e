"""Standard scores by the mean and standard deviation of the training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

#: A smaller standard deviation is rounding error in a constant column.
_LEAST_SD = 1e-12


@dataclass(frozen=True, eq=False)
class Standardiser:
    mean: np.ndarray
    #: Infinite for a column that is constant or empty, so that its every score is 0.
    sd: np.ndarray

    @classmethod
    def fit(cls, training: np.ndarray) -> Self:
        """Learn each column's mean and standard deviation from its values that are not NaN."""
        counts = np.maximum((~np.isnan(training)).sum(axis=0), 1)
        mean = np.nansum(training, axis=0) / counts
        sd = np.sqrt(np.nansum((training - mean) ** 2, axis=0) / counts)
        return cls(mean, np.where(sd > _LEAST_SD, sd, np.inf))

    def transform(self, values: np.ndarray) -> np.ndarray:
        """Return standard scores. A missing value stays NaN."""
        return (values - self.mean) / self.sd


def standardised(values: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Return `values` in the standard units of `training`, with a missing value at the mean."""
    return np.nan_to_num(Standardiser.fit(training).transform(values))
