"""How good some risks were: discrimination, calibration and use in deciding, all allowing for censoring."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Card, Figure, Table
from adcdss.domain.results.risk import SURVIVAL, within
from adcdss.models.evaluation.bootstrap import figure
from adcdss.models.evaluation.censoring import (
    brier,
    censoring_weights,
    expected_over_observed,
    net_benefit,
    observed_risk,
    weighted_auc,
)
from adcdss.models.method import SMALL_COHORT
from adcdss.models.outcomes import MIN_EVENTS, Outcomes

_GROUPS = 5
_THRESHOLDS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
#: Past this AUC at the longest horizon, something in the cohort may be telling the future.
_SUSPECT = 0.9
_CALIBRATED = (0.8, 1.25)


def risk_card(
    risks: pd.DataFrame,
    outcomes: Outcomes,
    measures: list[str],
    left_out: dict[int, str],
    tables: list[Table],
) -> Card:
    """`risks` has a column for each horizon and a row for each followed visit in `outcomes`."""
    by_horizon = {horizon: risks[horizon].to_numpy() for horizon in sorted(risks.columns, reverse=True)}
    figures = {
        f"{name}_{horizon}y": found
        for horizon, risk in by_horizon.items()
        for name, found in _figures(risk, outcomes, horizon).items()
    }
    people = len(np.unique(outcomes.person))
    remarks = [
        *[f"The cohort is small ({people} people followed up)."] * (people < SMALL_COHORT),
        *(f"No risk is given {within(horizon)}: {why}." for horizon, why in left_out.items()),
        *(remark for horizon in by_horizon for remark in _doubts(figures, outcomes, horizon)),
        SURVIVAL,
    ]
    tables = [*tables, _calibration(by_horizon, outcomes), _decision_curve(by_horizon, outcomes)]
    return Card(people, len(risks), figures, measures, tables, remarks)


def accuracy(risk: np.ndarray, outcomes: Outcomes, horizon: int) -> dict[str, Figure]:
    """The time-dependent AUC and the Brier score. The censoring weights are held fixed while resampling."""
    label, weight = outcomes.label(horizon), censoring_weights(outcomes, horizon)
    known = ~np.isnan(label) & (label == 0).any()
    columns = outcomes.person[known], label[known], risk[known], weight[known]
    return {
        "auc": figure(f"AUC for dementia {within(horizon)}", weighted_auc, *columns),
        "brier": figure(f"Brier score {within(horizon)} (lower is better)", brier, *columns),
    }


def _figures(risk: np.ndarray, outcomes: Outcomes, horizon: int) -> dict[str, Figure]:
    ratio = partial(expected_over_observed, horizon=horizon)

    label = f"Expected over observed {within(horizon)} (1 is best)"
    calibration = figure(label, ratio, outcomes.person, risk, outcomes.time, outcomes.event)
    return accuracy(risk, outcomes, horizon) | {"expected_over_observed": calibration}


def _doubts(figures: dict[str, Figure], outcomes: Outcomes, horizon: int) -> Iterator[str]:
    auc, ratio = figures[f"auc_{horizon}y"], figures[f"expected_over_observed_{horizon}y"]
    if min(outcomes.people_with(label, horizon) for label in (0, 1)) < MIN_EVENTS:
        yield f"Too few outcomes are known {within(horizon)} for its figures to be relied on."
        return
    if auc.low is not None and auc.low <= 0.5:
        yield f"The risk {within(horizon)} is not clearly better than chance."
    if ratio.value is not None and not _CALIBRATED[0] <= ratio.value <= _CALIBRATED[1]:
        yield f"The risks {within(horizon)} run too {'high' if ratio.value > 1 else 'low'} for these people."
    if auc is next(iter(figures.values())) and (auc.value or 0) > _SUSPECT:
        yield f"An AUC above {_SUSPECT} is unusual: check that no measure was recorded after its visit."


def _calibration(by_horizon: dict[int, np.ndarray], outcomes: Outcomes) -> Table:
    rows = [
        [horizon, number, len(group), risk[group].mean(), _observed(outcomes[group], horizon)]
        for horizon, risk in by_horizon.items()
        for number, group in enumerate(np.array_split(np.argsort(risk, kind="stable"), _GROUPS), 1)
        if len(group)
    ]
    frame = pd.DataFrame(rows, columns=["Years", "Fifth of risk", "Visits", "Expected", "Observed"])
    return Table.of("Calibration", frame, "Observed risk is by Kaplan-Meier. It should match the expected.")


def _observed(outcomes: Outcomes, horizon: int) -> float:
    return observed_risk(outcomes.time, outcomes.event, horizon)


def _decision_curve(by_horizon: dict[int, np.ndarray], outcomes: Outcomes) -> Table:
    rows = [
        [horizon, threshold, np.mean(risk >= threshold)]
        + [net_benefit(flagged, outcomes, horizon, threshold) for flagged in (risk >= threshold, risk >= 0)]
        for horizon, risk in by_horizon.items()
        for threshold in _THRESHOLDS
    ]
    columns = ["Years", "Threshold", "Share flagged", "Net benefit", "Flagging everyone"]
    note = "Flagging at a threshold helps where its net benefit exceeds both 0 and that of flagging everyone."
    return Table.of("Decision curve", pd.DataFrame(rows, columns=columns), note)
