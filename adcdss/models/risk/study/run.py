"""The tables of Cochrane et al. 2020 on any cohort, from past visits only, with our model beside them."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.risk import within
from adcdss.models.evaluation.folds import Fold, fold_of, predict_held_out
from adcdss.models.evaluation.metrics import mean_squared_error, sensitivity, specificity
from adcdss.models.method import Progress, Recipe, part_of, silent
from adcdss.models.outcomes import MIN_EVENTS, dementia_outcomes
from adcdss.models.risk.study.paper import KNN_TREES, TREES, paper_forest, paper_metrics, summary_features
from adcdss.models.risk.study.pipelines import knn_imputer, pipeline_table
from adcdss.models.risk.study.sample import FEWER_TREES, SPLITS, LabelledSample
from adcdss.models.risk.study.sites import site_table
from adcdss.models.risk.study.visit_counts import visit_count_table
from adcdss.models.risk.training_data import AtRiskVisits

_IMAGING = ("mri", "pet")
_TOP_FEATURES = 25
_CUTS = np.arange(1, 10) / 10


def run_study(cohort: Cohort, seed: int = 0, progress: Progress = silent) -> list[Table]:
    """Return the paper's tables for the longest horizon that the cohort supports."""
    reference = _without_imaging(cohort, seed)
    sample = LabelledSample(reference, cohort.visits, seed)
    forests, knn_forests, predictors = [], [], []
    for fold in sample.folds(part_of(progress, 0, 3, "The paper's two best models")):
        X, y = sample.X[fold.train], sample.label[fold.train]
        forests.append(paper_forest(seed, TREES).fit(X, y))
        knn_forest = make_pipeline(knn_imputer(), RandomForestClassifier(KNN_TREES, random_state=seed))
        knn_forests.append(knn_forest.fit(X, y))
        predictors.append(sample.predictor(fold.number))

    def predict(fold: Fold) -> np.ndarray:
        papers = [
            fits[fold.number].predict_proba(sample.X[fold.test])[:, 1] for fits in (forests, knn_forests)
        ]
        return np.column_stack([*papers, sample.risks(predictors[fold.number])[fold.test]])

    chances = sample.held_out(predict).T
    return [
        _best_models(sample, chances, cohort),
        _roc(sample.label[sample.known], chances[0]),
        pipeline_table(sample, part_of(progress, 1, 3, "Every pipeline")),
        _importance(sample, forests),
        visit_count_table(sample, forests, predictors),
        site_table(reference, seed, part_of(progress, 2, 3, "Across sites")),
        _whole_histories(sample),
    ]


def _without_imaging(cohort: Cohort, seed: int) -> AtRiskVisits:
    """Return the training data without scans, as in the paper, unless the cohort has nothing else."""
    measures = tuple(key for key, measure in cohort.catalogue.items() if measure.modality not in _IMAGING)
    reference = AtRiskVisits(cohort, Recipe(seed, measures))
    return AtRiskVisits.required(cohort, Recipe(seed)) if reference.lacks() else reference


def _best_models(sample: LabelledSample, chances: np.ndarray, cohort: Cohort) -> Table:
    label = sample.label[sample.known]
    names = [f"Forest of {TREES:,}, mean/mode", f"Forest of {KNN_TREES:,}, kNN imputation", "This model"]
    rows = [
        {"Model": name} | paper_metrics(label, chance) | {"Brier": mean_squared_error(label, chance)}
        for name, chance in zip(names, chances, strict=True)
    ]
    drawn = f"a random sample of {sample.cohort.people:,} of the " if sample.sampled else ""
    note = (
        f"From {drawn}{cohort.people:,} people, the {len(label):,} visits with a known outcome, of which "
        f"{label.sum():,.0f} were followed by dementia. Each is predicted from visits up to its own, in "
        f"{SPLITS} splits by person, and called dementia above 0.5. Calling none would be right for "
        f"{1 - label.mean():.0%}. Measures: {', '.join(sample.keys)}."
    )
    if sample.sampled:
        note += f" The sample keeps {2 * MIN_EVENTS} people of each outcome, where the cohort has them."
    return Table.of(
        "best_models",
        f"The paper's two best models: dementia {within(sample.horizon)}",
        pd.DataFrame(rows),
        note,
    )


def _roc(label: np.ndarray, chance: np.ndarray) -> Table:
    ill = label == 1
    called = chance > _CUTS[:, None]
    counts = {
        "Threshold": _CUTS,
        "True positives": (called & ill).sum(axis=1),
        "False positives": (called & ~ill).sum(axis=1),
        "False negatives": (~called & ill).sum(axis=1),
        "True negatives": (~called & ~ill).sum(axis=1),
        "Recall": [sensitivity(ill, at_cut) for at_cut in called],
        "False positive rate": [1 - specificity(ill, at_cut) for at_cut in called],
    }
    return Table.of("roc", "ROC curve and confusion matrices of the first forest", pd.DataFrame(counts))


def _importance(sample: LabelledSample, forests: list[Pipeline]) -> Table:
    importance = np.mean([forest[-1].feature_importances_ for forest in forests], axis=0)
    frame = pd.DataFrame({"Feature": sample.names, "Importance": importance})
    note = "Mean decrease in impurity in the first forest, averaged over the splits."
    return Table.of("importance", "Feature importance", frame.nlargest(_TOP_FEATURES, "Importance"), note)


def _whole_histories(sample: LabelledSample) -> Table:
    """Return the figures of the paper's own design: a row for each person, and whether dementia ever came."""
    visits = sample.cohort.visits
    outcomes = dementia_outcomes(visits)
    diagnosis = visits.reindex(columns=["diagnosis"])["diagnosis"]
    reverted = np.bincount(sample.person, ~outcomes.at_risk & diagnosis.isin(["cn", "scd", "mci"])) > 0
    ever = np.bincount(sample.person, outcomes.event | ~outcomes.at_risk)[~reverted] > 0
    last_visits = np.flatnonzero(~visits["person_id"].duplicated(keep="last"))[~reverted]
    keys = [key for key in sample.keys if key != "diagnosis"]
    X = summary_features(sample.cohort, keys).to_numpy()[last_visits]

    def fit_predict(fold: Fold) -> np.ndarray:
        forest = paper_forest(sample.seed, FEWER_TREES).fit(X[fold.train], ever[fold.train])
        return forest.predict_proba(X[fold.test])[:, -1]

    chance = predict_held_out(fold_of(last_visits, ever, SPLITS, sample.seed), fit_predict)
    row = {"People": len(X), "Ever with dementia": ever.sum()} | paper_metrics(ever, chance)
    note = (
        f"A forest of {FEWER_TREES} on all of a person's visits, those after the diagnosis included, "
        "leaving out anyone whose diagnosis reverted. It recognises dementia and does not predict it."
    )
    return Table.of(
        "whole_histories", "The paper's own design, which sees the future", pd.DataFrame([row]), note
    )
