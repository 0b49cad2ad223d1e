from pathlib import Path

import numpy as np
from numpy.testing import assert_equal

from adcdss.models.method import Recipe
from adcdss.models.risk.model import RiskModel
from adcdss.models.storage import pack, unpack


def stored(model):
    return unpack(pack(model.to_state()))


def state_from_0_1_0():
    return unpack((Path(__file__).parent / "stored/0.1.0.npz").read_bytes())


def test_the_stored_names_are_those_of_format_1(model):
    state = stored(model)
    assert set(state) == {"predictor", "group", "left_out"}
    assert set(state["group"]) == {"name", "people", "visits", "ages", "events", "base_rates"}
    assert set(state["predictor"]) == {"features", "knots", "estimator"}
    estimator = state["predictor"]["estimator"]
    parameters = {"horizons", "changing", "directed", "strong", "random_state"}
    learnt = {"factors_", "odds_", "forest_", "slopes_", "intercepts_", "usual_variance_", "auc_"}
    assert set(estimator) == parameters | learnt
    assert set(estimator["factors_"]) == {"loadings_", "unique_"}
    assert set(estimator["odds_"]) == {"horizon", "penalty", "rising", "coef_", "odds_", "covariance_"}
    forest = {"trees", "rising", "random_state", "features_", "thresholds_", "leaves_", "slope_"}
    assert set(estimator["forest_"]) == forest


def test_a_group_without_ages_and_a_left_out_horizon_come_back(cohort):
    visits = cohort.visits[cohort.visits["years"] < 4].drop(columns="age")
    model = RiskModel.train(cohort.with_visits(visits), Recipe(measures=("mmse", "faq")))
    restored = RiskModel.from_state(stored(model))
    assert restored.group == model.group
    assert restored.group.ages is None
    assert restored.left_out == model.left_out
    assert list(restored.left_out) == [5]


def test_what_0_1_0_stored_is_read_whole_and_what_it_lacked_has_a_default():
    old = state_from_0_1_0()
    again = stored(RiskModel.from_state(state_from_0_1_0()))
    estimator = again["predictor"]["estimator"]
    assert np.isnan(estimator.pop("auc_"))
    assert not estimator.pop("strong").any()
    assert_equal(estimator, old["predictor"]["estimator"])
    assert again["group"] == old["group"]
