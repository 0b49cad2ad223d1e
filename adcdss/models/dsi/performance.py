"""The paper's measures of performance (section 2.7.1)."""

import numpy as np

from adcdss.models.evaluation.metrics import auc, share

METRICS = ("AUC", "Balanced accuracy", "Sensitivity", "Specificity", "PPV", "NPV")
#: An index from here upwards counts as a case.
CUT_OFF = 0.5


def judged(label: np.ndarray, index: np.ndarray) -> np.ndarray:
    """The visits that have both a known outcome and an index."""
    return ~np.isnan(label) & ~np.isnan(index)


def performance(label: np.ndarray, index: np.ndarray) -> list[float]:
    """METRICS over the visits that can be judged; NaN for one that is undefined."""
    rows = judged(label, index)
    case, called = label[rows] == 1, index[rows] >= CUT_OFF
    sensitivity, specificity = share(called[case]), share(~called[~case])
    predictive = [share(case[called]), share(~case[~called])]
    return [auc(case, index[rows]), (sensitivity + specificity) / 2, sensitivity, specificity, *predictive]
