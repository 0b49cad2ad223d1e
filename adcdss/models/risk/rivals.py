"""Our risk beside the paper's forest and a plain baseline, on the same folds."""

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, clone

from adcdss.domain.modelling.card import Table
from adcdss.domain.results.risk import within
from adcdss.models.evaluation.baseline import Baseline
from adcdss.models.evaluation.folds import Fold, predict_held_out
from adcdss.models.evaluation.metrics import auc, mean_squared_error
from adcdss.models.features import as_numbers
from adcdss.models.method import Progress, silent
from adcdss.models.outcomes import Outcomes
from adcdss.models.risk.performance import auc_figure, brier_figure
from adcdss.models.risk.study.paper import paper_forest, summary_features
from adcdss.models.risk.training_data import AtRiskVisits

#: A card is made at every training, so its forest is smaller than the paper's, and learns from a sample.
_CARD_TREES = 60
_CARD_VISITS = 2000


def rivals_table(reference: AtRiskVisits, ours: np.ndarray, seed: int, progress: Progress) -> Table:
    """Return each model's held-out figures at the longest horizon, for which `ours` holds our risks."""
    horizon = reference.horizons[-1]
    summaries = summary_features(reference.cohort, reference.keys).to_numpy()[reference.usable]
    forest = paper_forest(seed, _CARD_TREES, min_samples_leaf=5)
    by_forest = held_out_chances(forest, summaries, reference, seed, _CARD_VISITS, progress)
    baseline_name, by_baseline = baseline_risks(reference, seed)
    rivals = [("This model", ours), ("The paper's forest", by_forest), (baseline_name, by_baseline)]
    rows = [[name, *_figures(risk, reference.outcomes, horizon)] for name, risk in rivals]
    columns = ["Model", "AUC", "Brier", "AUC, known outcomes", "Brier, known outcomes"]
    note = (
        f"The same folds of people for each. The forest here has {_CARD_TREES} trees, no grid search and at "
        f"most {_CARD_VISITS:,} training visits; the risk study has all 1,000. Known outcomes leave out "
        "those lost earlier; the other figures weight for them."
    )
    answered = np.count_nonzero(~np.isnan(by_baseline))
    if answered < len(ours):
        note += f" The baseline is judged on the {answered:,} of {len(ours):,} visits that have its test."
    title = f"Dementia {within(horizon)}, beside other models"
    return Table.of("rivals", title, pd.DataFrame(rows, columns=columns), note)


def baseline_risks(reference: AtRiskVisits, seed: int) -> tuple[str, np.ndarray]:
    """Return the baseline's name, and its held-out risk at the longest horizon for each usable visit."""
    measures = [reference.cohort.catalogue[key] for key in reference.keys]
    table = pd.DataFrame(
        as_numbers(reference.cohort.visits[reference.usable], measures), columns=reference.keys
    )
    baseline = Baseline.choose(measures, table)
    label = reference.outcomes.label(reference.horizons[-1])
    chances = baseline.held_out_chances(table, label, reference.fold_numbers(seed)[reference.usable])
    return baseline.name, chances[:, 1]


def held_out_chances(
    classifier: BaseEstimator,
    X: np.ndarray,
    reference: AtRiskVisits,
    seed: int,
    most: int | None = None,
    progress: Progress = silent,
) -> np.ndarray:
    """Return a classifier's held-out chances at the longest horizon. A fit sees `most` known outcomes."""
    label = reference.outcomes.label(reference.horizons[-1])

    def fit_predict(fold: Fold) -> np.ndarray:
        known = np.flatnonzero(fold.train & ~np.isnan(label))
        train = np.random.default_rng(seed).permutation(known)[:most]
        with config_context(skip_parameter_validation=True):
            fitted = clone(classifier).fit(X[train], label[train] == 1)
            return fitted.predict_proba(X[fold.test])[:, -1]

    return predict_held_out(reference.fold_numbers(seed)[reference.usable], fit_predict, progress)


def _figures(risk: np.ndarray, outcomes: Outcomes, horizon: int) -> list[object]:
    """Return the AUC and Brier score of the visits with a risk: weighted, then on known outcomes alone."""
    answered = ~np.isnan(risk)
    risk, outcomes = risk[answered], outcomes[answered]
    label = outcomes.label(horizon)
    known = ~np.isnan(label)
    weighted = auc_figure(risk, outcomes, horizon), brier_figure(risk, outcomes, horizon)
    return [*weighted, auc(label[known], risk[known]), mean_squared_error(label[known], risk[known])]
