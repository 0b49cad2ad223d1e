"""Cochrane's figure 4: tests added in order of a forest's importance, against their total time."""

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Table
from adcdss.models.evaluation.folds import Fold, predict_held_out
from adcdss.models.evaluation.metrics import accuracy, auc, sensitivity
from adcdss.models.method import Progress
from adcdss.models.protocol.follow_up.followed import MOST_VISITS
from adcdss.models.protocol.follow_up.panels import Panels
from adcdss.models.protocol.study.forest import filled, forest_chances, grow

_HYPERPARAMETERS = {"n_estimators": 60, "min_samples_leaf": 5}


def cost_analysis(panels: Panels, seed: int, progress: Progress) -> Table:
    """Return a forest's held-out figures as each test is added, the most important first."""
    event = panels.followed.event
    label = event.astype(int)
    fold_numbers = panels.followed.fold_numbers
    table = panels.followed.summaries(MOST_VISITS).reshape(len(event), -1)
    tests = np.arange(len(panels.seconds))

    def fit_predict(fold: Fold) -> np.ndarray:
        order = np.argsort(-_importances(panels, table, fold.train, seed))
        risks = []
        for count in tests + 1:
            values = table[:, panels.columns(np.isin(tests, order[:count]))]
            risks.append(forest_chances(values, label, fold.train, fold.test, seed, **_HYPERPARAMETERS)[:, 1])
        return np.column_stack(risks)

    risk = predict_held_out(fold_numbers, fit_predict, progress).T
    base_rate = predict_held_out(
        fold_numbers, lambda fold: np.full(fold.test.sum(), event[fold.train].mean())
    )
    importance = _importances(panels, table, np.ones(len(event), dtype=bool), seed)
    order = np.argsort(-importance)
    flagged = risk > base_rate
    frame = pd.DataFrame(
        {
            "Test added": np.array(panels.labels)[order],
            "Importance": importance[order],
            "Minutes so far": panels.seconds[order].cumsum() / 60,
            "Accuracy": [accuracy(event, each) for each in flagged],
            "Recall": [sensitivity(event, each) for each in flagged],
            "AUC": [auc(event, each) for each in risk],
        }
    )
    note = (
        f"A forest predicts dementia within {panels.followed.horizon} years, and flags a risk above the "
        "cohort's rate. The order shown is the whole cohort's; the figures use each fold's own."
    )
    return Table.of("cost_analysis", "Cost analysis: tests in order of importance", frame, note)


def _importances(panels: Panels, table: np.ndarray, training: np.ndarray, seed: int) -> np.ndarray:
    """Return each test's importance to a forest on all tests: the sum over its measures and summaries."""
    columns = panels.columns(panels.sets[-1])
    values = filled(table[:, columns], training)[training]
    forest = grow(values, panels.followed.event[training], seed, **_HYPERPARAMETERS)
    by_column = np.zeros(table.shape[1])
    by_column[columns] = forest.feature_importances_
    by_measure = by_column.reshape(panels.members.shape[1], -1).sum(axis=1)
    return panels.members @ by_measure
