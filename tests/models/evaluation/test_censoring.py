import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from adcdss.models.evaluation.censoring import (
    brier,
    censoring_weights,
    net_benefit,
    observed_risk,
    weighted_auc,
)
from adcdss.models.outcomes import Outcomes

FIVE = Outcomes(np.arange(5), np.ones(5, bool), np.array([1.0, 2, 3, 6, 6]), np.array([1, 0, 1, 0, 1], bool))


def test_kaplan_meier_and_the_censoring_weights_agree():
    weight = censoring_weights(FIVE, 5)
    assert_allclose(weight, [1, 0, 4 / 3, 4 / 3, 4 / 3])
    assert observed_risk(FIVE.time, FIVE.event, 5) == pytest.approx(1 - 4 / 5 * 2 / 3)
    assert np.average(FIVE.label(5) == 1, weights=weight) == pytest.approx(7 / 15)
    assert np.isnan(observed_risk(FIVE.time, FIVE.event, 7))


def test_brier_score_and_net_benefit_by_hand():
    risk = np.array([1, 0.3, 0.5, 0, 0.5])
    assert brier(FIVE.label(5), risk, censoring_weights(FIVE, 5)) == pytest.approx(2 * 0.25 * 4 / 3 / 5)
    assert net_benefit(risk >= 0.5, FIVE, 5, 0.5) == pytest.approx(2 / 5 - 1 / 5)
    assert net_benefit(risk > 1, FIVE, 5, 0.5) == 0


def test_weighted_auc_matches_scikit_learn():
    rng = np.random.default_rng(0)
    label, weight, risk = rng.integers(2, size=200), rng.random(200), rng.random(200).round(1)
    assert weighted_auc(label, risk, weight) == pytest.approx(
        roc_auc_score(label, risk, sample_weight=weight)
    )
