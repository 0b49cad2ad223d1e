"""The tables of Cochrane et al. 2020 on any cohort, from past visits only, with our model beside them."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.risk import within
from adcdss.models.evaluation.folds import person_folds
from adcdss.models.method import Progress, Recipe, part_of, silent
from adcdss.models.outcomes import MIN_EVENTS, dementia_outcomes
from adcdss.models.risk.model import sufficient_reference
from adcdss.models.risk.study.paper import KNN_TREES, TREES, paper_forest
from adcdss.models.risk.study.pipelines import imputers, pipeline_table
from adcdss.models.risk.study.sample import FEWER_TREES, SPLITS, LabelledSample, paper_metrics
from adcdss.models.risk.study.sites import site_table
from adcdss.models.risk.study.visit_counts import visit_count_table
from adcdss.models.risk.training_data import AtRiskVisits

_IMAGING = ("mri", "pet")
_TOP_FEATURES = 25
_CUTS = np.arange(1, 10) / 10


def run_study(cohort: Cohort, seed: int = 0, progress: Progress = silent) -> list[Table]:
    reference = _without_imaging(cohort, seed)
    trial = LabelledSample(reference, cohort.visits, seed)
    forests, predictors, chances = [], [], np.full((3, len(trial.X)), np.nan)
    for fold, (train, test) in enumerate(trial.splits()):
        progress(fold / SPLITS / 3, f"The paper's two best models: split {fold + 1} of {SPLITS}")
        first = paper_forest(seed, TREES)
        second = make_pipeline(imputers()["kNN"], RandomForestClassifier(KNN_TREES, random_state=seed))
        for row, model in enumerate((first, second)):
            chances[row, test] = model.fit(trial.X[train], trial.label[train]).predict_proba(trial.X[test])[
                :, 1
            ]
        forests.append(first)
        predictors.append(trial.predictor(fold))
        chances[2, test] = predictors[-1].risks(trial.cohort.visits)[trial.horizon].iloc[test]
    return [
        _best_models(trial, chances[:, trial.known], cohort),
        _roc(trial.label[trial.known], chances[0, trial.known]),
        pipeline_table(trial, part_of(progress, 1, 3, "Every pipeline")),
        _importance(trial, forests),
        visit_count_table(trial, forests, predictors),
        site_table(reference, seed, part_of(progress, 2, 3, "Across sites")),
        _whole_histories(trial),
    ]


def _without_imaging(cohort: Cohort, seed: int) -> AtRiskVisits:
    """The paper does without scans. So do we, unless the cohort has nothing else."""
    measures = tuple(key for key, measure in cohort.catalogue.items() if measure.modality not in _IMAGING)
    reference = AtRiskVisits(cohort, Recipe(seed, measures))
    return sufficient_reference(cohort, Recipe(seed)) if reference.lacks() else reference


def _best_models(trial: LabelledSample, chances: np.ndarray, cohort: Cohort) -> Table:
    label = trial.label[trial.known]
    names = [f"Forest of {TREES:,}, mean/mode", f"Forest of {KNN_TREES:,}, kNN imputation", "This model"]
    rows = [
        {"Model": name} | paper_metrics(label, chance) | {"Brier": np.mean((label - chance) ** 2)}
        for name, chance in zip(names, chances, strict=True)
    ]
    sample = f"a random sample of {trial.cohort.people:,} of the " if trial.sampled else ""
    note = (
        f"From {sample}{cohort.people:,} people, the {len(label):,} visits with a known outcome, of which "
        f"{label.sum():,.0f} were followed by dementia. Each is predicted from visits up to its own, in "
        f"{SPLITS} splits by person, and called dementia above 0.5. Calling none would be right for "
        f"{1 - label.mean():.0%}. Measures: {', '.join(trial.keys)}."
    )
    if trial.sampled:
        note += f" The sample keeps {2 * MIN_EVENTS} people of each outcome, where the cohort has them."
    return Table.of(
        f"The paper's two best models: dementia {within(trial.horizon)}", pd.DataFrame(rows), note
    )


def _roc(label: np.ndarray, chance: np.ndarray) -> Table:
    ill, called = label == 1, chance > _CUTS[:, None]
    counts = {
        "Threshold": _CUTS,
        "True positives": (called & ill).sum(axis=1),
        "False positives": (called & ~ill).sum(axis=1),
        "False negatives": (~called & ill).sum(axis=1),
        "True negatives": (~called & ~ill).sum(axis=1),
        "Recall": called[:, ill].mean(axis=1),
        "False positive rate": called[:, ~ill].mean(axis=1),
    }
    return Table.of("ROC curve and confusion matrices of the first forest", pd.DataFrame(counts))


def _importance(trial: LabelledSample, forests: list[Pipeline]) -> Table:
    importance = np.mean([forest[-1].feature_importances_ for forest in forests], axis=0)
    frame = pd.DataFrame({"Feature": trial.names, "Importance": importance})
    note = "Mean decrease in impurity in the first forest, averaged over the splits."
    return Table.of("Feature importance", frame.nlargest(_TOP_FEATURES, "Importance"), note)


def _whole_histories(trial: LabelledSample) -> Table:
    """The paper's own design: one row for each person, and whether they ever had dementia."""
    visits, outcomes = trial.cohort.visits, dementia_outcomes(trial.cohort.visits)
    diagnosis = visits.reindex(columns=["diagnosis"])["diagnosis"]
    reverted = np.bincount(trial.person, ~outcomes.at_risk & diagnosis.isin(["cn", "scd", "mci"])) > 0
    ever = np.bincount(trial.person, outcomes.event | ~outcomes.at_risk)[~reverted] > 0
    ends = np.flatnonzero(np.diff(trial.person, append=-1))[~reverted]
    X = trial.X[ends][:, [not name.startswith("diagnosis = ") for name in trial.names]]
    chance = np.empty(len(X))
    for train, test in person_folds(ends, ever, SPLITS, trial.seed):
        chance[test] = (
            paper_forest(trial.seed, FEWER_TREES).fit(X[train], ever[train]).predict_proba(X[test])[:, -1]
        )
    row = {"People": len(X), "Ever with dementia": ever.sum()} | paper_metrics(ever, chance)
    note = (
        f"A forest of {FEWER_TREES} on all of a person's visits, those after the diagnosis included, "
        "leaving out anyone whose diagnosis reverted. It recognises dementia and does not predict it."
    )
    return Table.of("The paper's own design, which sees the future", pd.DataFrame([row]), note)
