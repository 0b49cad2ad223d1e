"""Training on one site or sub-study and testing on another."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Table
from adcdss.models.evaluation.metrics import auc
from adcdss.models.method import MIN_PEOPLE, Progress
from adcdss.models.outcomes import MIN_EVENTS
from adcdss.models.risk.study.paper import paper_forest
from adcdss.models.risk.study.sample import FEWER_TREES, MOST_LABELLED, LabelledSample, paper_metrics
from adcdss.models.risk.training_data import AtRiskVisits

_TITLE = "Training on one site and testing on another"
_MOST_SITES = 4
#: The paper keeps a sub-study with few cases, to show how badly it travels.
_FEWEST = 6


def site_table(reference: AtRiskVisits, seed: int, progress: Progress) -> Table:
    visits = reference.cohort.visits
    # A person belongs to their first site, so that nobody is both trained and tested on.
    site = visits.reindex(columns=["site"])["site"].groupby(visits["person_id"]).transform("first")
    largest = site[reference.usable].value_counts().index[:_MOST_SITES]
    trials = {name: LabelledSample(reference, visits[site == name], seed) for name in largest}
    trials = {name: trial for name, trial in trials.items() if _fewest(trial) >= _FEWEST}
    if len(trials) < 2:
        return Table(_TITLE, [], [], f"This needs two sites, each with {_FEWEST} people of either outcome.")
    rows = []
    for number, (name, trial) in enumerate(trials.items()):
        progress(number / len(trials), f"site {number + 1} of {len(trials)}")
        others = {other: tested for other, tested in trials.items() if other != name}
        rows += [_row(name, name, trial, *_within(trial)), *_across(name, trial, others)]
    note = (
        f"Up to {_MOST_SITES} of the largest sites, each sampled down to at most about {MOST_LABELLED:,} "
        f"visits. A site is tested on itself by folds. The forest has {FEWER_TREES} trees. This model is "
        f"left out where a site has fewer than {MIN_PEOPLE} people, or {MIN_EVENTS} of either outcome."
    )
    return Table.of(_TITLE, pd.DataFrame(rows), note)


def _fewest(trial: LabelledSample) -> int:
    return min(trial.people_with(0), trial.people_with(1))


def _trains_ours(trial: LabelledSample) -> bool:
    return _fewest(trial) >= MIN_EVENTS and trial.cohort.people >= MIN_PEOPLE


def _within(trial: LabelledSample) -> tuple[np.ndarray, np.ndarray]:
    forest, ours = np.full((2, len(trial.X)), np.nan)
    for fold, (train, test) in enumerate(trial.splits()):
        fitted = paper_forest(trial.seed, FEWER_TREES).fit(trial.X[train], trial.label[train])
        forest[test] = fitted.predict_proba(trial.X[test])[:, 1]
        if _trains_ours(trial):
            ours[test] = trial.predictor(fold).risks(trial.cohort.visits)[trial.horizon].iloc[test]
    return forest, ours


def _across(
    name: str, trial: LabelledSample, others: dict[str, LabelledSample]
) -> Iterator[dict[str, object]]:
    fitted = paper_forest(trial.seed, FEWER_TREES).fit(trial.X[trial.known], trial.label[trial.known])
    predictor = trial.predictor() if _trains_ours(trial) else None
    for other, tested in others.items():
        ours = np.full(len(tested.X), np.nan)
        if predictor:
            ours = predictor.risks(tested.cohort.visits)[trial.horizon].to_numpy()
        yield _row(name, other, tested, fitted.predict_proba(tested.X)[:, 1], ours)


def _row(
    trained_on: str, tested_on: str, tested: LabelledSample, forest: np.ndarray, ours: np.ndarray
) -> dict[str, object]:
    label, ours = tested.label[tested.known], ours[tested.known]
    return {
        "Trained on": trained_on,
        "Tested on": tested_on,
        "Visits": len(label),
        "Share with dementia": label.mean(),
        **{f"Forest {name}": value for name, value in paper_metrics(label, forest[tested.known]).items()},
        "This model's AUC": np.nan if np.isnan(ours).any() else auc(label, ours),
    }
