"""Our risk beside the paper's forest and a plain baseline, on the same folds."""

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from adcdss.domain.modelling.card import Table
from adcdss.domain.results.risk import within
from adcdss.models.evaluation.folds import FOLDS, fold_of
from adcdss.models.evaluation.metrics import auc
from adcdss.models.features import as_numbers, screening_tests
from adcdss.models.method import Progress, silent
from adcdss.models.risk.card import accuracy
from adcdss.models.risk.study.paper import paper_forest, summary_features
from adcdss.models.risk.training_data import AtRiskVisits

#: A card is made at every training, so its forest is smaller than the paper's, and learns from a sample.
_CARD_TREES = 60
_CARD_VISITS = 2000


def comparison(reference: AtRiskVisits, risks: pd.DataFrame, seed: int, progress: Progress) -> Table:
    horizon = reference.horizons[-1]
    summaries = summary_features(reference.cohort, reference.keys).to_numpy()[reference.usable]
    forest = paper_forest(seed, _CARD_TREES, min_samples_leaf=5)
    name, plain = plain_baseline(reference, seed)
    rivals = {
        "This model": risks[horizon].to_numpy(),
        "The paper's forest": held_out_chances(forest, summaries, reference, seed, _CARD_VISITS, progress),
        name: plain,
    }
    note = (
        f"The same folds of people for each. The forest here has {_CARD_TREES} trees, no grid search and at "
        f"most {_CARD_VISITS:,} training visits; the risk study has all 1,000."
    )
    return rivals_table(rivals, reference, note)


def rivals_table(rivals: dict[str, np.ndarray], reference: AtRiskVisits, note: str) -> Table:
    """Held-out risks at the longest horizon, scored with censoring weights and on known outcomes alone."""
    horizon = reference.horizons[-1]
    label = reference.outcomes.label(horizon)
    known = ~np.isnan(label)
    rows = [
        [
            name,
            *accuracy(risk, reference.outcomes, horizon).values(),
            auc(label[known], risk[known]),
            np.mean((label - risk)[known] ** 2),
        ]
        for name, risk in rivals.items()
    ]
    columns = ["Model", "AUC", "Brier", "AUC, known outcomes", "Brier, known outcomes"]
    note += " Known outcomes leave out those lost earlier; the other figures weight for them."
    return Table.of(
        f"Dementia {within(horizon)}, beside other models", pd.DataFrame(rows, columns=columns), note
    )


def plain_baseline(reference: AtRiskVisits, seed: int) -> tuple[str, np.ndarray]:
    """Logistic regression on age and the commonest screening test: its name and held-out risks."""
    visits, catalogue = reference.cohort.visits[reference.usable], reference.cohort.catalogue
    screens = screening_tests(reference.tests)
    keys = [*["age"] * ("age" in reference.keys), visits[screens].count().idxmax()]
    model = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), LogisticRegression())
    chances = held_out_chances(model, as_numbers(visits, [catalogue[key] for key in keys]), reference, seed)
    return " and ".join(catalogue[key].label for key in keys), chances


def held_out_chances(
    classifier: BaseEstimator,
    X: np.ndarray,
    reference: AtRiskVisits,
    seed: int,
    most: int | None = None,
    progress: Progress = silent,
) -> np.ndarray:
    """A classifier's chances at the longest horizon, fitted to `most` known outcomes in the other folds."""
    fold = fold_of(reference.cohort.visits["person_id"], reference.strata, seed=seed)[reference.usable]
    label, chances = reference.outcomes.label(reference.horizons[-1]), np.empty(len(X))
    for number in np.unique(fold):
        progress(number / FOLDS, f"Held-out fold {number + 1} of {FOLDS}")
        train = np.flatnonzero((fold != number) & ~np.isnan(label))
        train = np.random.default_rng(seed).permutation(train)[:most]
        with config_context(skip_parameter_validation=True):
            fitted = clone(classifier).fit(X[train], label[train] == 1)
            chances[fold == number] = fitted.predict_proba(X[fold == number])[:, -1]
    return chances
