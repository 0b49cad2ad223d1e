"""Held-out figures for each contrast, beside the paper's formula and a plain baseline."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Card, Figure, Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.dsi import BANDS
from adcdss.models.dsi.contrasts import DIAGNOSIS, HORIZONS, POOLED, Groups, Labels
from adcdss.models.dsi.performance import CUT_OFF, METRICS, judged, performance
from adcdss.models.dsi.trained_contrast import TrainedContrast, band_rates
from adcdss.models.dsi.training_data import ContrastCohort, Split, tested
from adcdss.models.evaluation.bootstrap import figure
from adcdss.models.evaluation.folds import FOLDS
from adcdss.models.evaluation.metrics import auc
from adcdss.models.features import Features, screening_tests
from adcdss.models.method import SMALL_COHORT, Progress

_OURS, _PAPER = "Ours", "The paper's flat formula"
_KEYS = {DIAGNOSIS: "auc_diagnosis", POOLED: "auc_progression"}

#: For one contrast: each model's held-out index of every visit.
Trials = dict[str, np.ndarray]


def cross_validated_card(reference: ContrastCohort, seed: int, progress: Progress) -> Card:
    plain = _plain_columns(reference)
    baseline = "Logistic baseline, on " + " and ".join(reference.measures[c].label for c in plain)
    names, count = (_OURS, _PAPER, baseline), len(reference.cohort.visits)
    results = {groups: {name: np.full(count, np.nan) for name in names} for groups in reference.contrasts}
    for number, fold in enumerate(reference.folds(FOLDS, seed)):
        progress(number / FOLDS, f"Held-out fold {number + 1} of {FOLDS}")
        for groups, trials in results.items():
            rows = fold.held_out(groups)
            trials[_OURS][rows] = fold.indices(groups)
            trials[_PAPER][rows] = fold.indices(groups, paper=True)
            trials[baseline][rows] = _logistic(fold.only(plain), groups)
    return _card(results, reference.keys, seed)


def external_card(
    features: Features, comparisons: Sequence[TrainedContrast], cohort: Cohort
) -> Card | Withheld:
    labels = Labels(cohort.visits, tested(cohort.visits, features.measures))
    values, results = features.transform(cohort.visits), {}
    for comparison in comparisons:
        groups, indices = labels.groups(comparison.about.contrast), comparison.index.tree(values).total
        if min(groups.among(~np.isnan(indices)).sides):
            results[groups] = {_OURS: indices}
    if not results:
        return Withheld("This cohort has no tested people on both sides of a contrast that the index knows.")
    return _card(results, features.keys, seed=0)


def _plain_columns(reference: ContrastCohort) -> list[int]:
    """Age, and one screening test or else the test that was done most."""
    tests = screening_tests([measure.key for measure in reference.measures if measure.is_test])
    test = reference.cohort.visits[tests].count().idxmax()
    return [reference.keys.index(key) for key in ("age", test) if key in reference.keys]


def _logistic(fold: Split, groups: Groups) -> np.ndarray:
    """The baseline's answer for each held-out visit that has all of its inputs."""
    from sklearn.linear_model import LogisticRegression  # slow to import, and scoring never needs it

    whole = groups.among(~np.isnan(fold.values).any(axis=1))
    answers, rows, held_out = np.full(len(fold.values), np.nan), fold.learnt_from(whole), fold.held_out(whole)
    if fold.teaches(whole) and held_out.any():
        standard = (fold.values - fold.values[rows].mean(axis=0)) / (fold.values[rows].std(axis=0) + 1e-9)
        model = LogisticRegression(class_weight="balanced")
        answers[held_out] = model.fit(standard[rows], whole.label[rows]).predict_proba(standard[held_out])[
            :, 1
        ]
    return answers[fold.held_out(groups)]


def _card(results: dict[Groups, Trials], measures: list[str], seed: int) -> Card:
    ours = {groups: trials[_OURS] for groups, trials in results.items()}
    figures = {
        _KEYS.get(groups.contrast.key, f"auc_progression_{groups.contrast.key}"): _auc(groups, indices, seed)
        for groups, indices in ours.items()
    }
    rows = np.any([judged(groups.label, indices) for groups, indices in ours.items()], axis=0)
    people = next(iter(ours)).people(rows)
    tables = [_comparison(results), _bands(ours)]
    remarks = _remarks(dict(zip(ours, figures.values(), strict=True)), people)
    return Card(people, int(rows.sum()), figures, measures, tables, remarks)


def _auc(groups: Groups, indices: np.ndarray, seed: int) -> Figure:
    rows, name = judged(groups.label, indices), groups.contrast.name
    label = f"AUC: {name if name.startswith('MCI') else name[0].lower() + name[1:]}"
    return figure(label, auc, groups.person[rows], groups.label[rows], indices[rows], seed=seed)


def _comparison(results: dict[Groups, Trials]) -> Table:
    rows = [
        [groups.contrast.name, name, judged(groups.label, found).sum(), *performance(groups.label, found)]
        for groups, trials in results.items()
        for name, found in trials.items()
    ]
    return Table.of(
        "Performance in each contrast",
        pd.DataFrame(rows, columns=["Contrast", "Model", "Visits", *METRICS]),
        f"The cut-off is {CUT_OFF}. Visits lost to follow-up before the horizon are left out.",
    )


def _bands(ours: dict[Groups, np.ndarray]) -> Table:
    rows = [
        [groups.contrast.name, band, rate.people, rate.share]
        for groups, indices in ours.items()
        for band, rate in zip(BANDS, band_rates(groups, indices), strict=True)
    ]
    return Table.of(
        "What was observed in each band",
        pd.DataFrame(rows, columns=["Contrast", "Band", "People", "Share who progressed or were impaired"]),
        "A person counts once in each band that they reach. Progression allows for those lost early.",
    )


def _remarks(aucs: dict[Groups, Figure], people: int) -> list[str]:
    remarks = ["An index says how like the cases a person is. It is not a probability."]
    if people < SMALL_COHORT:
        remarks.append(f"The cohort is small ({people} people), so these figures are uncertain.")
    for groups, found in aucs.items():
        contrast, (controls, cases) = groups.contrast, groups.sides
        if min(controls, cases) < SMALL_COHORT / 3:
            remarks.append(f"{contrast.name}: the groups are small ({cases} cases, {controls} controls).")
        if found.low is not None and found.low <= 0.5:
            remarks.append(f"{contrast.name}: the index was not shown to do better than chance.")
        if contrast.horizon and contrast.horizon < HORIZONS[0]:
            remarks.append(f"{contrast.name}: too few were followed for {HORIZONS[0]} years.")
    return remarks
