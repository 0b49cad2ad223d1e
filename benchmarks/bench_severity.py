"""Severity's tuning, training and scoring, beside Bucholc's recipe in plain scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut
from sklearn.preprocessing import scale

from adcdss.cohorts.synthetic import synthesise
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.method import Recipe
from adcdss.models.severity.estimator import KernelRidgeLOO
from adcdss.models.severity.kernel_ridge import ALPHAS, GAMMAS
from adcdss.models.severity.model import SeverityModel
from adcdss.models.severity.study.paper import PAPER_TESTS
from benchmarks.timing import Timing, peak_megabytes, sampled_seconds, seconds

SIZES = (500, 16_000, 160_000)
#: Past this many visits the baseline's kernel matrix does not fit in memory.
BASELINE_VISITS = 16_000
GRID = {"alpha": ALPHAS, "gamma": [gamma / len(PAPER_TESTS) for gamma in GAMMAS]}
FOUR = list(PAPER_TESTS)


def run() -> Iterator[Timing]:
    cohort = synthesise(64_000, seed=0)
    complete = cohort.visits[["person_id", "years", "cdr_sb", *FOUR]].dropna()
    yield _tuning(*_arrays(Cohort(complete.drop_duplicates("person_id")[:440])))
    for size in SIZES:
        yield from _four_tests(Cohort(complete[:size]))
        yield from _every_measure(cohort.with_visits(cohort.visits[:size]))


def _arrays(cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    return scale(cohort.visits[FOUR].to_numpy()), scale(cohort.visits["cdr_sb"].to_numpy())


def _search(cv: object) -> GridSearchCV:
    return GridSearchCV(KernelRidge(kernel="rbf"), GRID, scoring="neg_mean_squared_error", cv=cv, refit=False)


def _plain() -> KernelRidge:
    return KernelRidge(kernel="rbf", gamma=GRID["gamma"][2])


def paper_search(cohort: Cohort, cv: type = LeaveOneOut) -> tuple[float, bool]:
    """Every fit of its grid search, on the visits that have all four tests."""
    x, y = _arrays(cohort.with_visits(cohort.visits.dropna(subset=["cdr_sb", *FOUR])))

    def one_fit(train: np.ndarray, test: np.ndarray) -> None:
        _plain().fit(x[train], y[train]).predict(x[test])

    return sampled_seconds(
        [partial(one_fit, *split) for split in cv().split(x)] * (len(GAMMAS) * len(ALPHAS))
    )


def _tuning(x: np.ndarray, y: np.ndarray) -> Timing:
    """The search runs in full, however long it takes, since its choice is the point."""
    ours, theirs = KernelRidgeLOO(), _search(LeaveOneOut())
    taken, baseline = seconds(lambda: ours.fit(x, y), 5), seconds(lambda: theirs.fit(x, y))
    same = ours.best_params_ == theirs.best_params_
    remark = "the same choice" if same else f"chose {ours.best_params_}, not {theirs.best_params_}"
    name = "GridSearchCV, LeaveOneOut"
    return Timing(
        "Severity: tune KRR on a grid of 20", f"{len(x)} rows", taken, name, baseline, remark=remark
    )


def _four_tests(cohort: Cohort) -> Iterator[Timing]:
    """The paper's own task: complete visits with its four tests."""
    (x, y), size = _arrays(cohort), f"{len(cohort.visits):,} visits"
    train = partial(SeverityModel.train, cohort, Recipe())
    model = train()
    training = Timing("Severity: train on four tests", size, seconds(train, 3))
    scoring = Timing("Severity: score four tests", size, seconds(lambda: model.score(cohort.visits), 5))
    if len(x) > BASELINE_VISITS:
        yield from (training, scoring)
        return
    # Leaving one out of 16,000 would take weeks, so there the baseline is let off with five folds.
    name, cv = ("LeaveOneOut", LeaveOneOut) if len(x) <= SIZES[0] else ("five folds", KFold)
    yield Timing(training.what, size, training.seconds, f"KRR grid, {name}", *paper_search(cohort, cv))
    plain = _plain().fit(x, y)
    predicting = seconds(lambda: plain.predict(x))
    yield Timing(scoring.what, size, scoring.seconds, "KRR predict", predicting, remark="ours with intervals")


def _every_measure(cohort: Cohort) -> Iterator[Timing]:
    """A clinic's table, gaps and all, which the paper's recipe cannot take."""
    size = f"{len(cohort.visits):,} visits"
    train = partial(SeverityModel.train, cohort, Recipe())
    whole = seconds(lambda: (train(), SeverityModel.cross_validate(cohort, Recipe())))
    yield Timing("Severity: train and cross-validate, every measure", size, whole)
    model = train()
    scoring = seconds(lambda: model.score(cohort.visits))
    memory = f"{peak_megabytes(lambda: train().score(cohort.visits)):.0f} MB at most to train and score"
    yield Timing("Severity: score, every measure, new model", size, scoring, remark=memory)
    yield Timing("Severity: assess one visit", size, seconds(lambda: model.assess(cohort.visits[:1]), 9))
