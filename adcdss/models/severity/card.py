"""Held-out figures: overall, by stage and by subset, beside the paper's model and a plain baseline."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from adcdss.domain.measures.stages import BANDS, Scale
from adcdss.domain.modelling.card import Card, Figure, Table, measured_against
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.evaluation.bootstrap import figure
from adcdss.models.evaluation.folds import fold_of, out_of_fold
from adcdss.models.evaluation.metrics import accuracy, r2, rmse, share
from adcdss.models.method import CrossValidation, Model, Progress, Recipe, small_cohort_remarks
from adcdss.models.severity.rivals import BASELINE, OURS, PAPER, Rivals
from adcdss.models.severity.training_data import RatedVisits, training_visits

#: For each rival, the visits that it answered: person, rating, its estimate and, if it is ours, its interval.
Answers = dict[str, pd.DataFrame]


def cross_validated_card(
    train: Callable[[RatedVisits], Model], cohort: Cohort, recipe: Recipe, progress: Progress
) -> CrossValidation:
    """Return the card, and each rated visit's held-out estimate. `train` makes a fold's model."""
    rated, scale = training_visits(cohort, recipe)
    everyone = RatedVisits.fit(rated, scale, recipe)
    rivals = Rivals.choose(everyone)

    def fit_predict(training: Cohort, visits: pd.DataFrame) -> pd.DataFrame:
        reference = RatedVisits.fit(training, scale, recipe)
        if not reference.features.is_test.any():  # near the floors, a fold can be left with none
            return rivals.no_estimates(visits)
        return rivals.estimates(train(reference), reference, visits)

    fold_numbers = fold_of(rated.visits["person_id"], rated.visits[scale.key], seed=recipe.seed)
    estimates = out_of_fold(rated, fold_numbers, fit_predict, progress)
    scores = estimates[OURS].assign(severity_scale=scale.key).dropna().reindex(cohort.visits.index)
    return CrossValidation(_card(everyone, rivals, rated, estimates), scores)


def external_card(model: Model, reference: RatedVisits, rated: Cohort) -> Card:
    """Return the figures on `rated` of a model that learnt from `reference`."""
    rivals = Rivals.choose(reference)
    return _card(reference, rivals, rated, rivals.estimates(model, reference, rated.visits))


def _card(reference: RatedVisits, rivals: Rivals, rated: Cohort, estimates: pd.DataFrame) -> Card:
    scale = reference.scale
    truth = rated.visits[["person_id", scale.key]].set_axis(["person", "rating"], axis=1)
    answers = {rival: estimates[rival].join(truth).dropna() for rival in estimates.columns.unique(level=0)}
    ours = answers[OURS]
    rated_bands = scale.band(ours["rating"])
    estimated_bands = scale.band(ours["severity"])
    figures = {
        "r2": _figure("R²", r2, ours),
        "rmse": _figure(f"RMSE, {scale.label} points", rmse, ours),
        "coverage": figure("Coverage of the 90% interval", share, ours["person"], _covered(ours)),
        "right_band": figure(
            "Estimate in the rated band", accuracy, ours["person"], rated_bands, estimated_bands
        ),
    }
    figures = measured_against(scale.key, figures)
    names = {subset: _named(reference, tests) for subset, tests in rivals.subsets.items()}
    tables = [_rivals_table(answers, rivals, names), _coverage_table(answers, names, scale)]
    remarks = _remarks(ours, scale, rated.people)
    return Card(ours["person"].nunique(), len(ours), figures, reference.features.keys, tables, remarks)


def _named(reference: RatedVisits, tests: list[str]) -> str:
    labels = {measure.key: measure.label for measure in reference.features.measures}
    return ", ".join(labels[key] for key in tests) if len(tests) <= 4 else f"all {len(tests)} tests"


def _figure(label: str, metric: Callable[..., float], answered: pd.DataFrame) -> Figure:
    return figure(label, metric, answered["person"], answered["rating"], answered["severity"])


def _covered(answered: pd.DataFrame) -> np.ndarray:
    return answered["rating"].between(answered["severity_low"], answered["severity_high"]).to_numpy()


def _rivals_table(answers: Answers, rivals: Rivals, subset_names: dict[str, str]) -> Table:
    paper_tests = subset_names[rivals.paper_subset]
    names = {
        OURS: "Ours, on whatever was recorded",
        rivals.paper_subset: f"Ours, on {paper_tests}",
        PAPER: f"The paper's KRR, on {paper_tests}",
        BASELINE: f"Linear baseline, on {rivals.baseline.name}",
    }
    rows = [
        [name, len(answers[rival]), _figure("", r2, answers[rival]), _figure("", rmse, answers[rival])]
        for rival, name in names.items()
    ]
    return Table.of(
        "rivals",
        "Beside the paper's model and a baseline",
        pd.DataFrame(rows, columns=["Model", "Visits", "R²", "RMSE"]),
        "A model on named tests is tried on the visits that have them all.",
    )


def _coverage_table(answers: Answers, subset_names: dict[str, str], scale: Scale) -> Table:
    rows = []
    for rival, name in {OURS: "Whatever was recorded", **subset_names}.items():
        answered = answers[rival]
        covered = _covered(answered)
        bands = scale.band(answered["rating"])
        width = (answered["severity_high"] - answered["severity_low"]).mean()
        by_band = [share(covered[bands == band]) for band in range(len(BANDS))]
        rows.append([name, len(answered), width, share(covered), *by_band])
    counts = np.bincount(scale.band(answers[OURS]["rating"]), minlength=len(BANDS))
    in_each = ", ".join(f"{band.lower()} {count}" for band, count in zip(BANDS, counts, strict=True))
    return Table.of(
        "coverage",
        "Coverage of the 90% interval, by tests and rated stage",
        pd.DataFrame(rows, columns=["Tests", "Visits", "Mean width", "Overall", *BANDS]),
        f"Visits in each stage: {in_each}.",
    )


def _remarks(ours: pd.DataFrame, scale: Scale, people: int) -> list[str]:
    remarks = [f"Severity is estimated as {scale.label}.", *small_cohort_remarks(people)]
    highest = ours["rating"].max()
    if scale.band(highest) < len(BANDS) - 1:
        remarks.append(f"Nobody was rated above {highest:g}, so higher estimates are not checked here.")
    return remarks
