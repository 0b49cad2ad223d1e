"""The study's findings, laid out as the paper's Figure 3 and Tables 1, 2 and A.2 to A.4."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adcdss.domain.measures.measure import MODALITIES
from adcdss.domain.measures.stages import CLASSES
from adcdss.domain.modelling.card import CHOSEN_MEASURES, Table
from adcdss.models.evaluation.bootstrap import figure
from adcdss.models.evaluation.metrics import (
    accuracy,
    hand_till_auc,
    r2,
    rmse,
    sensitivity,
    share,
    specificity,
)
from adcdss.models.method import MIN_PEOPLE
from adcdss.models.severity.study.combinations import CombinationResults
from adcdss.models.severity.study.elimination import BAGGED, FOREST, Ensemble, Selection, subset_sizes
from adcdss.models.severity.study.learners import CLASSIFIERS, REGRESSIONS, Learner
from adcdss.models.severity.study.sample import Sample

_HOW_TO_READ = (
    "CFA is cognitive and functional assessment. A row is tried on the people who have something from each "
    f"of its modalities, so rows differ in their people; one with fewer than {MIN_PEOPLE} is left empty. "
    "Measures are chosen and models tuned inside each fold. Brackets hold 95% intervals."
)


def size_profile(sample: Sample, selections: dict[Ensemble, Selection]) -> Table:
    """Return each ensemble's held-out accuracy at each number of measures."""
    profile = {"Measures": subset_sizes(len(sample.measures))} | {
        f"{ensemble.name}, accuracy": [figure("", share, sample.people, right) for right in selection.right]
        for ensemble, selection in selections.items()
    }
    people = len(sample.classes)
    counts = np.bincount(sample.classes, minlength=len(CLASSES))
    drawn = f", drawn at random from {sample.eligible:,}" if sample.eligible > people else ""
    note = (
        f"{people} people{drawn}, each at the visit with most tests: "
        + "; ".join(f"{name} {count}" for name, count in zip(CLASSES, counts, strict=True))
        + f". Accuracy is on held-out people. Guessing the largest class scores {counts.max() / people:.3f}."
    )
    return Table.of("subset_sizes", "Accuracy by number of measures", pd.DataFrame(profile), note)


def chosen_measures(sample: Sample, selections: dict[Ensemble, Selection]) -> Table:
    """Return the forest's most accurate subset, which an admin can adopt as a recipe."""
    forest = selections[FOREST]
    rows = []
    for column in forest.chosen:
        measure = sample.measures[column]
        folds = sum(column in run.kept for run in forest.by_fold)
        bagged = "yes" if column in selections[BAGGED].chosen else "no"
        kept = f"{folds} of {len(forest.by_fold)}"
        rows.append([measure.key, measure.label, MODALITIES[measure.modality], kept, bagged])
    columns = ["Key", "Measure", "Modality", "Folds that kept it", "Bagged trees chose it"]
    note = (
        "The random forest's most accurate subset, strongest first. A model trained on these alone ignores "
        "every other test, and its held-out figures on this cohort are a little optimistic."
    )
    return Table.of(CHOSEN_MEASURES, "Chosen measures", pd.DataFrame(rows, columns=columns), note)


def by_modality(sample: Sample, results: list[CombinationResults]) -> Iterator[Table]:
    """Yield a table for each learner that could be tried, with a row for each combination."""
    if any(result.estimates for result in results):
        for learner in REGRESSIONS:
            yield _table(learner, results, [_regression(sample, result, learner) for result in results])
    if any(result.scores for result in results):
        for learner in CLASSIFIERS:
            yield _table(learner, results, [_classification(sample, result, learner) for result in results])


def _table(learner: Learner, results: list[CombinationResults], figures: list[dict[str, object]]) -> Table:
    rows = [
        {"Modalities": result.name, "People": len(result.rows), "Measures": round(result.measures, 1)} | own
        for result, own in zip(results, figures, strict=True)
    ]
    return Table.of(
        f"modalities_{learner.key}", f"{learner.name}, by modality", pd.DataFrame(rows), _HOW_TO_READ
    )


def _regression(sample: Sample, result: CombinationResults, learner: Learner) -> dict[str, object]:
    if not result.estimates or sample.ratings is None or sample.scale is None:
        return {}
    ratings = sample.ratings[result.rows]
    estimates = result.estimates[learner].clip(0, sample.scale.top)
    people = len(result.rows)
    adjusted = None
    degrees_of_freedom = people - result.measures - 1
    if degrees_of_freedom > 0:
        adjusted = 1 - (1 - r2(ratings, estimates)) * (people - 1) / degrees_of_freedom
    return {
        "R²": figure("", r2, result.rows, ratings, estimates),
        "Adjusted R²": adjusted,
        f"RMSE, {sample.scale.label} points": rmse(ratings, estimates),
    }


def _classification(sample: Sample, result: CombinationResults, learner: Learner) -> dict[str, object]:
    if not result.scores:
        return {}
    truth = sample.classes[result.rows]
    scores = result.scores[learner]
    predicted = scores.argmax(axis=1)
    figures: dict[str, object] = {
        "Accuracy": figure("", accuracy, result.rows, truth, predicted),
        "Multi-class AUC": hand_till_auc(truth, scores),
    }
    for label, metric in (("Sensitivity", sensitivity), ("Specificity", specificity)):
        for number, name in enumerate(CLASSES):
            figures[f"{label}: {name}"] = metric(truth == number, predicted == number)
    return figures
