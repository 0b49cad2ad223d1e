import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from adcdss.domain.modelling.cohort import Cohort
from adcdss.models import evaluation
from adcdss.models.evaluation import figure, fold_of, out_of_fold, person_folds, share


def test_a_person_stays_in_one_fold_and_rare_people_are_spread():
    people = np.repeat(np.arange(100), 3)
    rare = (people < 5) & (np.arange(300) % 3 == 2)
    folds = fold_of(people, rare)
    assert (folds.reshape(100, 3) == folds[::3, None]).all()
    assert np.bincount(folds).tolist() == [60] * 5
    assert sorted(folds[rare]) == [0, 1, 2, 3, 4]


def test_repeats_differ_and_a_seed_repeats():
    tests, again = ([tuple(test) for _, test in person_folds(range(50), repeats=2)] for _ in range(2))
    assert len(set(tests)) == 10
    assert tests == again


def test_no_prediction_comes_from_a_fit_that_saw_its_person():
    visits = pd.DataFrame({"person_id": list("aabbccddeeff"), "x": range(12)}, index=range(40, 28, -1))

    def fit_predict(training, unseen):
        return unseen[["x"]].assign(seen=unseen["person_id"].isin(training.visits["person_id"]))

    held_out = out_of_fold(Cohort(visits), fit_predict)
    assert held_out["x"].equals(visits["x"])
    assert not held_out["seen"].any()


@pytest.mark.parametrize(("people", "visits"), [(400, 1), (400, 6), (10_000, 1)])
def test_an_interval_is_as_wide_as_its_people_warrant_however_many_their_visits(people, visits):
    result = figure("", share, np.repeat(range(people), visits), np.repeat(np.arange(people) % 2, visits))
    assert result.low < result.value == 0.5 < result.high
    assert result.high - result.low == pytest.approx(1.96 / np.sqrt(people), rel=0.2)


def test_an_undefined_figure_is_none():
    assert figure("", share, [], []).value is None
    assert figure("", evaluation.auc, [1, 2], [1, 1], [0.2, 0.4]).value is None
    assert figure("", evaluation.r2, [1, 2], [1, 1], [0.2, 0.4]).value is None


def test_metrics_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth, tied, chances = rng.integers(3, size=200), rng.integers(5, size=200), rng.dirichlet([1] * 3, 200)
    assert evaluation.auc(truth > 0, tied) == pytest.approx(metrics.roc_auc_score(truth > 0, tied))
    assert evaluation.hand_till_auc(truth, chances) == pytest.approx(
        metrics.roc_auc_score(truth, chances, multi_class="ovo")
    )
    assert evaluation.r2(truth, tied) == pytest.approx(metrics.r2_score(truth, tied))
    assert evaluation.rmse(truth, tied) == pytest.approx(metrics.root_mean_squared_error(truth, tied))
