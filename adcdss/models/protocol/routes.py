"""The adaptive route beside the fixed protocol and the full battery, on people that no choice had seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.protocols import Route, Terms, duration
from adcdss.models.evaluation.folds import FOLDS
from adcdss.models.evaluation.metrics import hand_till_auc, share
from adcdss.models.protocol.adaptive import follow_route
from adcdss.models.protocol.belief import Belief
from adcdss.models.protocol.planning import ProtocolPlanner

FIXED = "Fixed protocol"
ADAPTIVE = "Adaptive, until it says stop"


@dataclass(frozen=True, eq=False)
class RouteResults:
    """One way of testing: each person's chances of the stages, their true stage, and the seconds spent."""

    name: str
    chances: np.ndarray
    stage: np.ndarray
    seconds: np.ndarray

    @property
    def right(self) -> np.ndarray:
        return self.chances.argmax(axis=1) == self.stage

    def summary(self) -> Route:
        times = float(self.seconds.mean()), float(self.seconds.max())
        return Route(self.name, *times, share(self.right), hand_till_auc(self.stage, self.chances))


def held_out_trials(planner: ProtocolPlanner, terms: Terms, seconds: float) -> dict[str, RouteResults]:
    reference = planner.reference
    folds = [np.flatnonzero(reference.fold == fold) for fold in range(FOLDS)]
    runs = [_ways(planner, terms, seconds, fit, reference.values[rows]) for fit, rows in enumerate(folds)]
    stage, trials = reference.stage[np.concatenate(folds)], {}
    for way in zip(*runs, strict=True):
        names, chances, spent = zip(*way, strict=True)
        trials[names[0]] = RouteResults(names[0], np.concatenate(chances), stage, np.concatenate(spent))
    return trials


def outside_trials(
    planner: ProtocolPlanner, seconds: float, values: np.ndarray, stage: np.ndarray
) -> dict[str, RouteResults]:
    """The same for the people of another cohort."""
    ways = _ways(planner, Terms(), seconds, -1, values)
    return {name: RouteResults(name, chances, stage, spent) for name, chances, spent in ways}


def routes_table(routes: Sequence[Route]) -> Table:
    rows = [(r.name, r.mean_seconds / 60, r.longest_seconds / 60, r.accuracy, r.auc) for r in routes]
    return Table.of(
        "Adaptive testing beside the fixed protocol and the full battery",
        pd.DataFrame(rows, columns=["Route", "Mean minutes", "Longest, minutes", "Accuracy", "AUC"]),
        "Every route is read by the model that gives a patient's stage. Accuracy is the share of people "
        "put in their rated stage. A test that someone lacks is charged and tells nothing.",
    )


def _ways(
    planner: ProtocolPlanner, terms: Terms, seconds: float, fit: int, values: np.ndarray
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    factors, menu = planner.fits[fit].factors, planner.menu(terms)

    def giving(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = Belief.given(factors, np.where(chosen, values, np.nan)).chances()
        return chances, np.full(len(values), menu.seconds @ menu.with_needs(chosen))

    yield FIXED, *giving(planner.select(terms, seconds)[fit])
    yield f"Adaptive, at most {duration(seconds)}", *follow_route(factors, menu, values, seconds)
    yield ADAPTIVE, *follow_route(factors, menu, values)
    yield "Full battery", *giving(menu.without_repeats(menu.allowed[None] & planner.reference.scored)[0])
