"""Held-out results as the paper reports them: AUC, specificity and each class's sensitivity."""

import numpy as np
import pandas as pd

from adcdss.domain.measures.stages import classes
from adcdss.domain.modelling.card import Figure
from adcdss.models.evaluation.bootstrap import figure
from adcdss.models.evaluation.metrics import auc, share

RATES = ("Specificity", "Sensitivity, questionable or MCI", "Sensitivity, dementia range")


def trial_of(visits: pd.DataFrame, beyond: pd.Series, fold: np.ndarray | int = 0) -> pd.DataFrame:
    """The rated visits that got a result. `beyond` is positive outside."""
    columns = {"person": visits["person_id"], "stage": classes(visits), "beyond": beyond, "fold": fold}
    return pd.DataFrame(columns).dropna()


def auc_within_folds(case: np.ndarray, score: np.ndarray, fold: np.ndarray) -> float:
    """The folds' mean AUC. Each fold's detector has its own scale, so pooled scores would wrong it."""
    each = np.array([auc(case[fold == number], score[fold == number]) for number in np.unique(fold)])
    return float(np.nanmean(each)) if np.isfinite(each).any() else np.nan


def ranking_of(trial: pd.DataFrame) -> Figure:
    label = "AUC, impaired against healthy"
    return figure(
        label, auc_within_folds, trial["person"], trial["stage"] > 0, trial["beyond"], trial["fold"]
    )


def on_the_right_side(trial: pd.DataFrame, stage: int) -> pd.Series:
    """For the visits of one class: inside if it is the healthy one, and otherwise outside."""
    return (trial["beyond"][trial["stage"] == stage] > 0) == (stage > 0)


def rates_of(trial: pd.DataFrame) -> list[float]:
    return [share(on_the_right_side(trial, stage).to_numpy()) for stage in range(len(RATES))]
