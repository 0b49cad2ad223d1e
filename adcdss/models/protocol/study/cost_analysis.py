"""Cochrane's figure 4: tests added in order of a forest's importance, against their total time."""

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Table
from adcdss.models.evaluation.folds import FOLDS
from adcdss.models.evaluation.metrics import auc, share
from adcdss.models.method import Progress
from adcdss.models.protocol.follow_up.followed import MOST_VISITS
from adcdss.models.protocol.follow_up.panels import Panels
from adcdss.models.protocol.study.forest import filled, forest_chances, grow

_SETTINGS = {"n_estimators": 60, "min_samples_leaf": 5}


def cost_analysis(panels: Panels, seed: int, progress: Progress) -> Table:
    event, fold = panels.followed.event, panels.followed.fold
    table, label = panels.followed.summaries(MOST_VISITS).reshape(len(event), -1), event.astype(int)
    tests = np.arange(len(panels.seconds))
    risk, usual = np.empty((len(tests), len(event))), np.empty(len(event))
    for k in range(FOLDS):
        progress(k / FOLDS, f"fold {k + 1} of {FOLDS}")
        order, held = np.argsort(-_importances(panels, table, fold != k, seed)), fold == k
        usual[held] = event[~held].mean()
        for count in tests:
            values = table[:, panels.columns(np.isin(tests, order[: count + 1]))]
            risk[count, held] = forest_chances(values, label, ~held, held, seed, **_SETTINGS)[:, 1]
    importance = _importances(panels, table, fold >= 0, seed)
    order, flagged = np.argsort(-importance), risk > usual
    frame = pd.DataFrame(
        {
            "Test added": np.array(panels.labels)[order],
            "Importance": importance[order],
            "Minutes so far": panels.seconds[order].cumsum() / 60,
            "Accuracy": [share(each == event) for each in flagged],
            "Recall": [share(each[event]) for each in flagged],
            "AUC": [auc(event, each) for each in risk],
        }
    )
    note = (
        f"A forest predicts dementia within {panels.followed.horizon} years, and flags a risk above the "
        "cohort's rate. The order shown is the whole cohort's; the figures use each fold's own."
    )
    return Table.of("Cost analysis: tests in order of importance", frame, note)


def _importances(panels: Panels, table: np.ndarray, training: np.ndarray, seed: int) -> np.ndarray:
    columns, importance = panels.columns(panels.sets[-1]), np.zeros(table.shape[1])
    values, event = filled(table[:, columns], training)[training], panels.followed.event[training]
    importance[columns] = grow(values, event, seed, **_SETTINGS).feature_importances_
    return panels.members @ importance.reshape(panels.members.shape[1], -1).sum(axis=1)
