"""A method's scores against what clinicians recorded, for any group of visits.

The card's subgroups and the monitoring of a live model are both read from here.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from adcdss.domain.clinic.flags import Thresholds
from adcdss.domain.measures.stages import SCALES, classes
from adcdss.domain.modelling.card import Figure
from adcdss.domain.results.risk import within
from adcdss.models.evaluation.bootstrap import figure
from adcdss.models.evaluation.censoring import (
    censoring_weights,
    expected_over_observed,
    observed_risk,
    weighted_auc,
)
from adcdss.models.evaluation.metrics import auc, r2, share
from adcdss.models.outcomes import Outcomes, dementia_outcomes, progression_outcomes

#: A figure from fewer people says little about a model, and may say something about one of them.
FEWEST = 10
#: With fewer people on either side of an event, resampling gives an interval that is far too narrow.
FEWEST_EVENTS = 5
ENOUGH = f"A figure needs {FEWEST} people; an AUC needs {FEWEST_EVENTS} with the event and as many without."
_HIGH_INDEX = Thresholds().dsi

Pair = tuple[Figure, Figure]


@dataclass(frozen=True, eq=False)
class Check:
    """One score and what it should have foretold. Each array has one entry a visit."""

    outcome: str
    person: np.ndarray
    #: Scored, and with something recorded to judge the score by.
    judged: np.ndarray
    event: np.ndarray
    #: Discrimination and calibration on some judged rows.
    measure: Callable[[np.ndarray], Pair]

    def people(self, rows: np.ndarray) -> int:
        return len(np.unique(self.person[rows & self.judged]))

    def figures(self, rows: np.ndarray) -> Pair:
        return self.measure(rows & self.judged & (self.people(rows) >= FEWEST))


def checks(visits: pd.DataFrame, scores: pd.DataFrame) -> Iterator[Check]:
    """One for each of `adcdss score`'s columns that holds anything; the risks come longest first."""
    person = pd.factorize(visits["person_id"])[0]
    given = {name: column.to_numpy() for name, column in scores.items() if column.notna().any()}
    if "severity" in given:
        yield _severity(person, visits, given["severity"], scores["severity_scale"])
    if "dtb" in given:
        yield _impairment(person, visits, given["dtb"], None)
    if "dsi_diagnosis" in given:
        yield _impairment(person, visits, given["dsi_diagnosis"], _HIGH_INDEX)
    if "dsi_progression" in given:
        yield _progression(progression_outcomes(visits), given["dsi_progression"])
    for name in sorted((str(name) for name in given if str(name).startswith("risk_")), reverse=True):
        yield _risk(dementia_outcomes(visits), given[name], int(name.strip("risk_y")))


def _severity(person: np.ndarray, visits: pd.DataFrame, estimate: np.ndarray, scales: pd.Series) -> Check:
    scale = SCALES[scales.mode()[0]]
    rating = visits.reindex(columns=[scale.key])[scale.key].to_numpy(dtype=float)

    def measure(rows: np.ndarray) -> Pair:
        error = (estimate - rating)[rows]
        return (
            figure("R²", r2, person[rows], rating[rows], estimate[rows]),
            figure("Mean error in points (0 is best)", np.mean, person[rows], error),
        )

    judged = ~np.isnan(rating + estimate) & (scales == scale.key).to_numpy()
    return Check(f"{scale.label} above 0", person, judged, rating > 0, measure)


def _impairment(person: np.ndarray, visits: pd.DataFrame, score: np.ndarray, high: float | None) -> Check:
    """Neither a distance nor an index is a probability, so each is checked at its own cut-off."""
    stage = classes(visits).to_numpy()
    impaired = stage > 0

    def measure(rows: np.ndarray) -> Pair:
        if high is None:
            label, among, holds = "Healthy visits inside (0.9 is the aim)", rows & ~impaired, score <= 0
        else:
            label, among, holds = f"Share impaired above {high}", rows & (score > high), impaired
        rows = rows & _enough(person, rows & impaired, rows & ~impaired)
        return (
            figure("AUC", auc, person[rows], impaired[rows], score[rows]),
            figure(label, share, person[among], holds[among]),
        )

    return Check("Impairment", person, ~np.isnan(stage + score), impaired, measure)


def _progression(outcomes: Outcomes, index: np.ndarray) -> Check:
    judged = outcomes.followed & ~np.isnan(index)
    horizon = next((years for years in (5, 3) if outcomes[judged].people_with(0, years) >= FEWEST), 1)

    def measure(rows: np.ndarray) -> Pair:
        high = outcomes[rows & (index > _HIGH_INDEX)]
        label, rate = f"Share progressing above {_HIGH_INDEX}", partial(observed_risk, horizon=horizon)
        observed = figure(label, rate, high.person, high.time, high.event)
        return _timed_auc(outcomes[rows], index[rows], horizon), observed

    event = outcomes.label(horizon) == 1
    return Check(f"Progression {within(horizon)}", outcomes.person, judged, event, measure)


def _risk(outcomes: Outcomes, risk: np.ndarray, horizon: int) -> Check:
    ratio = partial(expected_over_observed, horizon=horizon)

    def measure(rows: np.ndarray) -> Pair:
        group, label = outcomes[rows], "Expected over observed (1 is best)"
        calibration = Figure(label, None)
        if _enough(group.person, group.label(horizon) == 1):
            calibration = figure(label, ratio, group.person, risk[rows], group.time, group.event)
        return _timed_auc(group, risk[rows], horizon), calibration

    judged, event = outcomes.followed & ~np.isnan(risk), outcomes.label(horizon) == 1
    return Check(f"Dementia {within(horizon)}", outcomes.person, judged, event, measure)


def _enough(person: np.ndarray, *sides: np.ndarray) -> bool:
    return all(len(np.unique(person[side])) >= FEWEST_EVENTS for side in sides)


def _timed_auc(outcomes: Outcomes, score: np.ndarray, horizon: int) -> Figure:
    label = outcomes.label(horizon)
    if not _enough(outcomes.person, label == 0, label == 1):
        return Figure("AUC", None)
    known, weight = ~np.isnan(label), censoring_weights(outcomes, horizon)
    return figure("AUC", weighted_auc, outcomes.person[known], label[known], score[known], weight[known])
