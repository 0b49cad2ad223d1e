"""Rates and accuracy when follow-up is unequal."""

import numpy as np

from adcdss.models.outcomes import SLACK, Outcomes


def censoring_weights(outcomes: Outcomes, horizon: float) -> np.ndarray:
    """For followed visits, 1 over the chance of staying in view until the label is known; 0 if it is not.

    Each visit lost early hands its weight to those followed longer, so the weights add up to the visits.
    """
    label = outcomes.label(horizon)
    lost = np.isnan(label)
    time = np.where(label == 0, np.inf, outcomes.time)
    times, leaving = np.unique(time[lost], return_counts=True)
    # Someone diagnosed at a visit was in view at it, so an event comes before a loss at the same time.
    staying = len(time) - np.searchsorted(np.sort(time), times, "right")
    in_view = np.concatenate([[1], np.cumprod(staying / (staying + leaving))])
    return np.divide(1, in_view[np.searchsorted(times, time)], out=np.zeros(len(time)), where=~lost)


def observed_risk(time: np.ndarray, event: np.ndarray, horizon: float) -> float:
    """Kaplan-Meier risk by `horizon`. NaN if the last in view was lost before it."""
    if not len(time):
        return np.nan
    times, events = np.unique(time[event & (time <= horizon + SLACK)], return_counts=True)
    survival = np.prod(1 - events / (len(time) - np.searchsorted(np.sort(time), times)))
    return float(1 - survival) if survival == 0 or time.max() >= horizon - SLACK else np.nan


def expected_over_observed(risk: np.ndarray, time: np.ndarray, event: np.ndarray, horizon: float) -> float:
    """The mean risk over Kaplan-Meier's. NaN if none was observed."""
    return risk.mean() / (observed_risk(time, event, horizon) or np.nan)


def weighted_auc(label: np.ndarray, risk: np.ndarray, weight: np.ndarray) -> float:
    """The cumulative/dynamic AUC (Uno 2007) when `weight` is `censoring_weights`. Ties count half."""
    rank = np.unique(risk, return_inverse=True)[1]
    cases, controls = (np.bincount(rank, weight * (label == value)) for value in (1, 0))
    pairs = cases.sum() * controls.sum()
    return float(cases @ (np.cumsum(controls) - controls / 2) / pairs) if pairs else np.nan


def brier(label: np.ndarray, risk: np.ndarray, weight: np.ndarray) -> float:
    """The Brier score (Graf 1999) when `weight` is `censoring_weights`."""
    return float(weight @ (np.nan_to_num(label) - risk) ** 2 / weight.sum()) if weight.any() else np.nan


def net_benefit(flagged: np.ndarray, outcomes: Outcomes, horizon: float, threshold: float) -> float:
    """True flags less false flags at the threshold's odds, per visit (Vickers 2008)."""
    if not flagged.any():
        return 0.0
    risk = observed_risk(outcomes.time[flagged], outcomes.event[flagged], horizon)
    return float(flagged.mean() * (risk - (1 - risk) * threshold / (1 - threshold)))
