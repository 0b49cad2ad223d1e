"""The study's findings, laid out as the paper's Figure 3 and Tables 1, 2 and A.2 to A.4."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adcdss.domain.measures.measure import MODALITIES
from adcdss.domain.measures.stages import CLASSES
from adcdss.domain.modelling.card import Table
from adcdss.models.evaluation.bootstrap import figure
from adcdss.models.evaluation.metrics import hand_till_auc, r2, rmse, share
from adcdss.models.method import MIN_PEOPLE
from adcdss.models.severity.study.combinations import CombinationResults
from adcdss.models.severity.study.elimination import BAGGED, FOREST, Selection, subset_sizes
from adcdss.models.severity.study.sample import Sample

_HOW_TO_READ = (
    "CFA is cognitive and functional assessment. A row is tried on the people who have something from each "
    f"of its modalities, so rows differ in their people; one with fewer than {MIN_PEOPLE} is left empty. "
    "Measures are chosen and models tuned inside each fold. Brackets hold 95% intervals."
)


def size_profile(sample: Sample, selections: dict[str, Selection]) -> Table:
    profile = {"Measures": subset_sizes(len(sample.measures))} | {
        f"{name}, accuracy": [figure("", share, sample.people, right) for right in selection.right]
        for name, selection in selections.items()
    }
    people, counts = len(sample.classes), np.bincount(sample.classes, minlength=len(CLASSES))
    drawn = f", drawn at random from {sample.eligible:,}" * (sample.eligible > people)
    note = (
        f"{people} people{drawn}, each at the visit with most tests: "
        + "; ".join(f"{name} {count}" for name, count in zip(CLASSES, counts, strict=True))
        + f". Accuracy is on held-out people. Guessing the largest class scores {counts.max() / people:.3f}."
    )
    return Table.of("Accuracy by number of measures", pd.DataFrame(profile), note)


def chosen_measures(sample: Sample, selections: dict[str, Selection]) -> Table:
    forest, rows = selections[FOREST], []
    for column in forest.chosen:
        measure, folds = sample.measures[column], sum(column in run.kept for run in forest.by_fold)
        bagged = "yes" if column in selections[BAGGED].chosen else "no"
        kept = f"{folds} of {len(forest.by_fold)}"
        rows.append([measure.key, measure.label, MODALITIES[measure.modality], kept, bagged])
    columns = ["Key", "Measure", "Modality", "Folds that kept it", "Bagged trees chose it"]
    note = (
        "The random forest's most accurate subset, strongest first. A model trained on these alone ignores "
        "every other test, and its held-out figures on this cohort are a little optimistic."
    )
    return Table.of("Chosen measures", pd.DataFrame(rows, columns=columns), note)


def by_modality(sample: Sample, trials: list[CombinationResults]) -> Iterator[Table]:
    for model in dict.fromkeys(name for trial in trials for name in trial.estimates):
        yield _table(model, trials, [_regression(sample, trial, model) for trial in trials])
    for model in dict.fromkeys(name for trial in trials for name in trial.scores):
        yield _table(model, trials, [_classification(sample, trial, model) for trial in trials])


def _table(model: str, trials: list[CombinationResults], figures: list[dict[str, object]]) -> Table:
    rows = [
        {"Modalities": trial.name, "People": len(trial.rows), "Measures": round(trial.measures, 1)} | own
        for trial, own in zip(trials, figures, strict=True)
    ]
    return Table.of(f"{model}, by modality", pd.DataFrame(rows), _HOW_TO_READ)


def _regression(sample: Sample, trial: CombinationResults, model: str) -> dict[str, object]:
    if model not in trial.estimates or sample.ratings is None or sample.scale is None:
        return {}
    pair = sample.ratings[trial.rows], trial.estimates[model].clip(0, sample.scale.top)
    freedom = len(trial.rows) - trial.measures - 1
    return {
        "R²": figure("", r2, trial.rows, *pair),
        "Adjusted R²": 1 - (1 - r2(*pair)) * (len(trial.rows) - 1) / freedom if freedom > 0 else None,
        f"RMSE, {sample.scale.label} points": rmse(*pair),
    }


def _classification(sample: Sample, trial: CombinationResults, model: str) -> dict[str, object]:
    if model not in trial.scores:
        return {}
    truth, scores = sample.classes[trial.rows], trial.scores[model]
    named = scores.argmax(axis=1)
    return {
        "Accuracy": figure("", share, trial.rows, named == truth),
        "Multi-class AUC": hand_till_auc(truth, scores),
        **{f"Sensitivity: {name}": share(named[truth == k] == k) for k, name in enumerate(CLASSES)},
        **{f"Specificity: {name}": share(named[truth != k] != k) for k, name in enumerate(CLASSES)},
    }
