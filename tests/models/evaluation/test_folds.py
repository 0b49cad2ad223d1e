import numpy as np
import pandas as pd

from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.evaluation.folds import fold_of, out_of_fold, person_folds, predict_held_out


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

    held_out = out_of_fold(Cohort(visits), fold_of(visits["person_id"]), fit_predict)
    assert held_out["x"].equals(visits["x"])
    assert not held_out["seen"].any()


def test_predictions_come_back_in_the_rows_own_order_and_an_empty_fold_is_skipped():
    fold_numbers, steps = np.array([4, 0, 2, 0, 4, 2, 0]), []

    def fit_predict(fold):
        assert (fold.train == ~fold.test).all()
        return np.array([(row, fold.number) for row in np.flatnonzero(fold.test)])

    rows, numbers = predict_held_out(fold_numbers, fit_predict, lambda _, step: steps.append(step)).T
    assert rows.tolist() == list(range(7))
    assert (numbers == fold_numbers).all()
    assert steps == [f"Held-out fold {number} of 3" for number in (1, 2, 3)]
