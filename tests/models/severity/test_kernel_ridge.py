import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from adcdss.models.severity.estimator import KernelRidgeLOO


def wave(rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 2))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] + rng.normal(0, 0.3, rows)


@pytest.mark.parametrize("people", [np.arange(30), np.random.default_rng(1).integers(10, size=30)])
def test_the_closed_form_equals_refitting_without_each_person(people):
    x, y = wave(30)
    ours = KernelRidgeLOO([0.4], [0.1]).fit(x, y, people)
    plain = KernelRidge(kernel="rbf", gamma=0.4, alpha=0.1)
    refitted = cross_val_predict(plain, x, y, groups=people, cv=LeaveOneGroupOut())
    assert y - ours.fit_.held_out_residuals == pytest.approx(refitted, abs=1e-6)
    assert ours.predict(x + 0.3) == pytest.approx(plain.fit(x, y).predict(x + 0.3), abs=1e-6)


def test_it_chooses_the_hyperparameters_that_a_grid_search_does():
    x, y = wave(30)
    grid = {"gamma": [0.01, 0.2, 5], "alpha": [0.03, 3]}
    search = GridSearchCV(
        KernelRidge(kernel="rbf"), grid, scoring="neg_mean_squared_error", cv=LeaveOneGroupOut()
    )
    search.fit(x, y, groups=np.arange(30))
    assert KernelRidgeLOO(grid["gamma"], grid["alpha"]).fit(x, y).best_params_ == search.best_params_


def test_landmarks_come_close_to_the_exact_fit():
    x, y = wave(300)
    exact, approximate = (KernelRidgeLOO(landmarks=count).fit(x, y).predict(x) for count in (300, 80))
    assert np.abs(exact - approximate).mean() < 0.03


@parametrize_with_checks([KernelRidgeLOO()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
