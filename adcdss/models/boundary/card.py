"""Held-out figures for the default boundary, beside the paper's MoG and a plain baseline."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from adcdss.domain.measures.stages import classes
from adcdss.domain.modelling.card import Card, Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.base import Withheld
from adcdss.models.boundary.performance import RATES, on_the_right_side, ranking_of, rates_of, trial_of
from adcdss.models.boundary.region import REJECTED, HealthyRegion, fit_region
from adcdss.models.boundary.study.paper import PaperFit, complete_block
from adcdss.models.boundary.training_data import StagedVisits, oriented
from adcdss.models.evaluation.bootstrap import figure
from adcdss.models.evaluation.folds import fold_of, out_of_fold
from adcdss.models.evaluation.metrics import share
from adcdss.models.features import Features, screening_tests
from adcdss.models.method import SMALL_COHORT, Progress

#: The card is made at every training, so the paper's MoG gets a short grid and a sample. The study has more.
_COMPONENTS, _PAPER_VISITS = (1, 2, 3), 600
_RATE_KEYS = ("specificity", "sensitivity_mci", "sensitivity_dementia")


def cross_validated_card(cohort: Cohort, tests: Sequence[str], seed: int, progress: Progress) -> Card:
    stage = classes(cohort.visits)

    def fit_predict(training: Cohort, visits: pd.DataFrame) -> pd.DataFrame:
        return _tried(*fit_region(training, tests, seed), visits, seed)

    results = out_of_fold(cohort, fit_predict, stage, seed=seed, progress=progress)
    fold = fold_of(cohort.visits["person_id"], stage, seed=seed)
    return _card(Features.fit(cohort, tests), cohort.visits, results, fold)


def external_card(features: Features, region: HealthyRegion, cohort: Cohort) -> Card | Withheld:
    if not len(StagedVisits.of(features, cohort.visits).stage):
        return Withheld("No visit has both a CDR or diagnosis and a test that the healthy boundary uses.")
    return _card(features, cohort.visits, _tried(features, region, cohort.visits, 0), 0)


def _tried(features: Features, region: HealthyRegion, visits: pd.DataFrame, seed: int) -> pd.DataFrame:
    values, covariates = oriented(features, visits)
    results = {
        "ours": region.distance(values, covariates),
        "paper": _by_paper(region.reference, values, seed),
        "baseline": _by_baseline(region.reference, _screening(features), values, covariates),
    }
    return pd.DataFrame(results, visits.index)


def _by_paper(reference: StagedVisits, values: np.ndarray, seed: int) -> np.ndarray | float:
    block = complete_block(reference, [np.arange(values.shape[1])], _PAPER_VISITS)
    if block is None:
        return np.nan
    rows, columns = block
    fit = PaperFit.of("mog", reference.take(rows).on_tests(columns), seed, grid=_COMPONENTS)
    return fit.beyond(values[:, columns])


def _screening(features: Features) -> int:
    return features.keys.index(screening_tests(features.keys)[0])


def _by_baseline(
    reference: StagedVisits, test: int, values: np.ndarray, covariates: np.ndarray
) -> np.ndarray:
    """Logistic regression on age and one test, cut at the controls' 90th centile; without cases, the test."""
    known = reference.take(~np.isnan(reference.values[:, test]))
    x, new = np.c_[known.values[:, test], known.covariates[:, 0]], np.c_[values[:, test], covariates[:, 0]]
    mean, spread = pd.DataFrame(x).agg(["mean", "std"]).to_numpy()
    x, new = (np.nan_to_num((table - mean) / np.where(spread > 0, spread, 1)) for table in (x, new))
    slopes = [1, 0] if known.healthy.all() else LogisticRegression().fit(x, ~known.healthy).coef_[0]
    limit = np.quantile(x[known.healthy] @ slopes, 1 - REJECTED) + 1e-9
    return np.where(np.isnan(values[:, test]), np.nan, new @ slopes - limit)


def _card(features: Features, visits: pd.DataFrame, results: pd.DataFrame, fold: np.ndarray | int) -> Card:
    ours, paper, baseline = (trial_of(visits, results[name], fold) for name in results)
    figures = {"auc": ranking_of(ours)}
    for stage, (key, label) in enumerate(zip(_RATE_KEYS, RATES, strict=True)):
        right = on_the_right_side(ours, stage)
        figures[key] = figure(label, share, ours["person"][right.index], right)
    others = {
        "Ours, on the visits that the paper's MoG can score": ours.loc[paper.index],
        "The paper's MoG": paper,
        f"Baseline: age and {features.measures[_screening(features)].label}": baseline,
    }
    rows = [
        ["Ours, on whatever was recorded", len(ours), figures["auc"], *rates_of(ours)],
        *([name, len(trial), ranking_of(trial), *rates_of(trial)] for name, trial in others.items()),
    ]
    table = Table.of(
        "Beside the paper's model and a baseline",
        pd.DataFrame(rows, columns=["Model", "Visits", "AUC", *RATES]),
        "The paper's MoG needs every one of its tests. The boundary aims at a specificity of 0.9.",
    )
    people = ours["person"].nunique()
    return Card(people, len(ours), figures, features.keys, [table], _remarks(ours, people))


def _remarks(ours: pd.DataFrame, people: int) -> list[str]:
    remarks = []
    if people < SMALL_COHORT:
        remarks.append(f"The cohort is small ({people} people), so these figures are uncertain.")
    if not ours["stage"].any():
        remarks.append("Everyone is healthy, so how well the boundary detects impairment is not measured.")
    return remarks
