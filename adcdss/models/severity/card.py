"""Held-out figures: overall, by stage and by subset, beside the paper's model and a plain baseline."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.linear_model import LinearRegression

from adcdss.domain.measures.stages import BANDS, Scale
from adcdss.domain.modelling.card import Card, Figure, Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.evaluation.bootstrap import figure
from adcdss.models.evaluation.metrics import r2, rmse, share
from adcdss.models.features import MIN_MEASURED, screening_tests
from adcdss.models.method import SMALL_COHORT
from adcdss.models.severity.estimator import KernelRidgeLOO
from adcdss.models.severity.training_data import RatedVisits

#: The tests that the paper's tool asks for.
PAPER_TESTS = ("faq", "adas13", "moca", "mmse")
_ALL, _PAPER, _BASELINE = "Whatever was recorded", "paper", "baseline"
_NUMBERS = ["severity", "severity_low", "severity_high"]
#: The comparisons learn from no more visits than this, with this many Nyström landmarks.
_VISITS, _LANDMARKS = 4000, 100


class Trials:
    """What the card tries on held-out visits. It is fixed by which measures a cohort has, not by values."""

    def __init__(self, reference: RatedVisits) -> None:
        self._reference = reference
        features = reference.features
        tests = [measure.key for measure in features.measures if measure.is_test]
        self._paper = [key for key in PAPER_TESTS if key in tests] or tests
        screening = screening_tests(tests)[:1]
        self._baseline = [key for key in features.keys if key == "age"] + screening
        subsets = [self._paper, *[["moca", "faq"]] * ({"moca", "faq"} <= set(tests)), screening]
        self._subsets = {self._name(keys): keys for keys in subsets}

    def run(
        self, training: RatedVisits, score: Callable[[pd.DataFrame], pd.DataFrame], visits: pd.DataFrame
    ) -> pd.DataFrame:
        """Columns are (trial, number). `score` and the comparisons learn from `training` alone."""
        parts = {_ALL: score(visits)[_NUMBERS]}
        for name, keys in self._subsets.items():
            parts[name] = score(visits.reindex(columns=keys).dropna())[_NUMBERS]
        parts[_PAPER] = _compared(KernelRidgeLOO(landmarks=_LANDMARKS), self._paper, training, visits)
        parts[_BASELINE] = _compared(LinearRegression(), self._baseline, training, visits)
        return pd.concat({name: part.reindex(visits.index) for name, part in parts.items()}, axis=1)

    def unanswered(self, visits: pd.DataFrame) -> pd.DataFrame:
        """What `run` gives where there is no model to try."""
        trials = [(name, number) for name in (_ALL, *self._subsets) for number in _NUMBERS]
        columns = pd.MultiIndex.from_tuples([*trials, (_PAPER, "severity"), (_BASELINE, "severity")])
        return pd.DataFrame(np.nan, visits.index, columns)

    def card(self, rated: Cohort, results: pd.DataFrame) -> Card:
        scale = self._reference.scale
        truth = rated.visits[["person_id", scale.key]].set_axis(["person", "rating"], axis=1)
        trials = {
            name: results[name].join(truth).dropna() for name in (_ALL, *self._subsets, _PAPER, _BASELINE)
        }
        ours, people = trials[_ALL], trials[_ALL]["person"].nunique()
        like = trials[self._name(self._paper)]
        figures = {
            "r2": _estimated("R²", r2, ours),
            "rmse": _estimated(f"RMSE, {scale.label} points", rmse, ours),
            "coverage": figure("Coverage of the 90% interval", share, ours["person"], _covered(ours)),
            "right_band": figure("Estimate in the rated band", share, ours["person"], _right(ours, scale)),
        }
        compared = {
            "Ours, on whatever was recorded": ours,
            f"Ours, on {self._name(self._paper)}": like,
            f"The paper's KRR, on {self._name(self._paper)}": trials[_PAPER],
            f"Linear baseline, on {self._name(self._baseline)}": trials[_BASELINE],
        }
        tables = [_comparison(compared), _coverage({n: trials[n] for n in (_ALL, *self._subsets)}, scale)]
        remarks = _remarks(ours, scale, rated.people)
        return Card(people, len(ours), figures, self._reference.features.keys, tables, remarks)

    def _name(self, keys: list[str]) -> str:
        labels = {measure.key: measure.label for measure in self._reference.features.measures}
        return ", ".join(labels[key] for key in keys) if len(keys) <= 4 else f"all {len(keys)} tests"


def _compared(
    model: RegressorMixin, keys: list[str], training: RatedVisits, visits: pd.DataFrame
) -> pd.DataFrame:
    """A comparison's estimates. Like the paper's, it needs every one of its inputs."""
    estimates = np.full(len(visits), np.nan)
    columns = np.isin(training.features.keys, keys)
    rows = np.flatnonzero(training.known[columns].all(axis=0))[:_VISITS]
    scores = training.standard(training.features.transform(visits))[:, columns]
    whole = ~np.isnan(scores).any(axis=1)
    if columns.sum() == len(keys) and len(rows) >= MIN_MEASURED and whole.any():
        ratings = training.ratings[rows]
        people = {"groups": training.people[rows]} if isinstance(model, KernelRidgeLOO) else {}
        model.fit(training.scores[rows][:, columns], ratings - ratings.mean(), **people)
        estimates[whole] = (model.predict(scores[whole]) + ratings.mean()).clip(0, training.scale.top)
    return pd.DataFrame({"severity": estimates}, visits.index)


def _estimated(label: str, metric: Callable[..., float], trial: pd.DataFrame) -> Figure:
    return figure(label, metric, trial["person"], trial["rating"], trial["severity"])


def _covered(trial: pd.DataFrame) -> np.ndarray:
    return trial["rating"].between(trial["severity_low"], trial["severity_high"]).to_numpy()


def _right(trial: pd.DataFrame, scale: Scale) -> np.ndarray:
    return scale.band(trial["rating"]) == scale.band(trial["severity"])


def _comparison(trials: dict[str, pd.DataFrame]) -> Table:
    rows = [[name, len(t), _estimated("", r2, t), _estimated("", rmse, t)] for name, t in trials.items()]
    return Table.of(
        "Beside the paper's model and a baseline",
        pd.DataFrame(rows, columns=["Model", "Visits", "R²", "RMSE"]),
        "A model on named tests is tried on the visits that have them all.",
    )


def _coverage(trials: dict[str, pd.DataFrame], scale: Scale) -> Table:
    rows = []
    for name, trial in trials.items():
        covered, bands = _covered(trial), scale.band(trial["rating"])
        width = (trial["severity_high"] - trial["severity_low"]).mean()
        rows.append(
            [name, len(trial), width, share(covered), *(share(covered[bands == b]) for b in range(5))]
        )
    counts = np.bincount(scale.band(trials[_ALL]["rating"]), minlength=len(BANDS))
    return Table.of(
        "Coverage of the 90% interval, by tests and rated stage",
        pd.DataFrame(rows, columns=["Tests", "Visits", "Mean width", "Overall", *BANDS]),
        "Visits in each stage: "
        + ", ".join(f"{b.lower()} {n}" for b, n in zip(BANDS, counts, strict=True))
        + ".",
    )


def _remarks(ours: pd.DataFrame, scale: Scale, people: int) -> list[str]:
    remarks = [f"Severity is estimated as {scale.label}."]
    if people < SMALL_COHORT:
        remarks.append(f"The cohort is small ({people} people), so these figures are uncertain.")
    highest = ours["rating"].max()
    if scale.band(highest) < len(BANDS) - 1:
        remarks.append(f"Nobody was rated above {highest:g}, so higher estimates are not checked here.")
    return remarks
