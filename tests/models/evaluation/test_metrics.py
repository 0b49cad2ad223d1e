import numpy as np
import pytest
from sklearn import metrics

from adcdss.models.evaluation.metrics import auc, hand_till_auc, r2, rmse


def test_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth, tied, chances = rng.integers(3, size=200), rng.integers(5, size=200), rng.dirichlet([1] * 3, 200)
    assert auc(truth > 0, tied) == pytest.approx(metrics.roc_auc_score(truth > 0, tied))
    assert hand_till_auc(truth, chances) == pytest.approx(
        metrics.roc_auc_score(truth, chances, multi_class="ovo")
    )
    assert r2(truth, tied) == pytest.approx(metrics.r2_score(truth, tied))
    assert rmse(truth, tied) == pytest.approx(metrics.root_mean_squared_error(truth, tied))
