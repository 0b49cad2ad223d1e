"""The design matrix that both halves of the risk share, with each column's constraint and penalty."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from adcdss.models.risk.factors import FactorModel
from adcdss.models.risk.history import FIRST, LATEST, MEAN, ScoreHistory

#: What a `lightly_penalised` measure's ridge penalty is divided by.
_LIGHT_PENALTY_DIVISOR = 15.0
#: What the penalty of a test's mean and hinge is multiplied by, as they mostly repeat its latest score.
_REDUNDANT_PENALTY_FACTOR = 3.0
#: Past this score a poor result may count more steeply, so that good results cannot wholly offset it.
_HINGE_KNOT = 0.5
#: Gives the hinge about the SD of a score.
_HINGE_SCALE = 2.0


@dataclass(frozen=True, eq=False)
class RiskDesign:
    """Four blocks of columns: latest scores, means so far, changes from the first score, and hinges.

    A hinge is how far the latest score lies past `_HINGE_KNOT`, or 0. Each field is a mask of the measures.
    """

    #: Its mean and change count beside its latest score.
    time_varying: np.ndarray
    #: A worse value cannot lower the risk.
    monotone: np.ndarray
    #: It may matter far more than one test.
    lightly_penalised: np.ndarray

    def matrix(self, history: ScoreHistory, factors: FactorModel) -> np.ndarray:
        """Return (visits, columns), with each column averaged over what missing and old results could be."""
        scores = factors.posterior_mean(history)
        varying = scores[:, :, self.time_varying]
        change = varying[LATEST] - varying[FIRST]
        past_knot = scores[LATEST][:, self._hinged] - _HINGE_KNOT
        sd = factors.posterior_sd(history)[:, self._hinged]
        # A missing result may be poor even where its mean is not.
        hinge = _HINGE_SCALE * _rectified_normal_mean(past_knot, sd)
        return np.hstack([scores[LATEST], varying[MEAN], change, hinge])

    def monotone_columns(self) -> np.ndarray:
        """Return a mask of the columns in which a higher value cannot lower the risk."""
        varying = self.monotone[self.time_varying]
        return np.concatenate([self.monotone, varying, varying, self.monotone[self._hinged]])

    def penalties(self) -> np.ndarray:
        """Return each column's ridge penalty, which is the precision of its coefficient's prior."""
        by_block = [1, _REDUNDANT_PENALTY_FACTOR, 1, _REDUNDANT_PENALTY_FACTOR]
        relative = np.repeat(by_block, self._block_widths)
        relative[np.flatnonzero(self.lightly_penalised)] /= _LIGHT_PENALTY_DIVISOR  # in the first block
        # More columns get a tighter prior, so that the spread of risk expected beforehand stays the same.
        return (10 + len(relative) / 2) * relative

    def measure_coefficients(self, coef: np.ndarray) -> np.ndarray:
        """Return each measure's slope, given the columns' `coef`, when all its scores shift together.

        Such a shift leaves the change as it was. The hinge counts by its mean slope over a standard normal.
        """
        latest, mean, _change, hinge = np.split(coef, np.cumsum(self._block_widths[:-1]))
        slopes = latest.copy()
        slopes[self.time_varying] += mean
        slopes[self._hinged] += hinge * _HINGE_SCALE * ndtr(-_HINGE_KNOT)
        return slopes

    @property
    def _hinged(self) -> np.ndarray:
        return self.time_varying & self.monotone

    @property
    def _block_widths(self) -> list[int]:
        varying = self.time_varying.sum()
        return [len(self.time_varying), varying, varying, self._hinged.sum()]


def _rectified_normal_mean(mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Return the mean of max(x, 0) for normal x."""
    z = mean / np.maximum(sd, 1e-9)
    return mean * ndtr(z) + sd * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
