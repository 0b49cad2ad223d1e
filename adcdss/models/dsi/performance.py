"""The paper's measures of performance (section 2.7.1)."""

import numpy as np

from adcdss.models.evaluation.metrics import (
    auc,
    negative_predictive_value,
    positive_predictive_value,
    sensitivity,
    specificity,
)

METRICS = ("AUC", "Balanced accuracy", "Sensitivity", "Specificity", "PPV", "NPV")
#: An index from here upwards counts as a case.
CUT_OFF = 0.5


def judged(label: np.ndarray, index: np.ndarray) -> np.ndarray:
    """Return a mask of the visits that have both a known outcome and an index."""
    return ~np.isnan(label) & ~np.isnan(index)


def performance(label: np.ndarray, index: np.ndarray) -> list[float]:
    """Return METRICS over the visits that can be judged; NaN for one that is undefined."""
    rows = judged(label, index)
    case, called = label[rows] == 1, index[rows] >= CUT_OFF
    rates = sensitivity(case, called), specificity(case, called)
    predictive_values = positive_predictive_value(case, called), negative_predictive_value(case, called)
    return [auc(case, index[rows]), sum(rates) / 2, *rates, *predictive_values]
