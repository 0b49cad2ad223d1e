import numpy as np
import pytest
from sklearn import metrics

from adcdss.models.evaluation.metrics import (
    accuracy,
    auc,
    hand_till_auc,
    negative_predictive_value,
    positive_predictive_value,
    r2,
    rmse,
    sensitivity,
    specificity,
)


def test_the_rates_of_a_known_confusion_matrix():
    case, called = np.repeat([[True, True, False, False], [True, False, True, False]], [6, 2, 3, 9], axis=1)
    assert (sensitivity(case, called), specificity(case, called)) == (6 / 8, 9 / 12)
    assert (positive_predictive_value(case, called), negative_predictive_value(case, called)) == (
        6 / 9,
        9 / 11,
    )
    assert accuracy(case, called) == 15 / 20
    assert np.isnan(sensitivity(case[~case], called[~case]))


def test_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth, tied, chances = rng.integers(3, size=200), rng.integers(5, size=200), rng.dirichlet([1] * 3, 200)
    assert auc(truth > 0, tied) == pytest.approx(metrics.roc_auc_score(truth > 0, tied))
    assert hand_till_auc(truth, chances) == pytest.approx(
        metrics.roc_auc_score(truth, chances, multi_class="ovo")
    )
    assert r2(truth, tied) == pytest.approx(metrics.r2_score(truth, tied))
    assert rmse(truth, tied) == pytest.approx(metrics.root_mean_squared_error(truth, tied))
