"""The rated visits that a version learns from and keeps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.stages import CLASSES, classes
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.features import MIN_MEASURED, Features, as_numbers, predictors
from adcdss.models.method import State

#: Positions in CLASSES.
HEALTHY, MCI, DEMENTIA = range(3)
MIN_CONTROLS = 20
#: What the norms are adjusted for.
COVARIATES = (CATALOGUE["age"], CATALOGUE["education_years"])
#: Visits kept of each class. This many controls fix the share outside to within about one point.
KEPT = 2000
#: A rarely given test keeps this many visits of each class even so.
KEPT_PER_TEST = 200


def usable_tests(cohort: Cohort, only: Sequence[str] | None = None) -> list[str]:
    """Return the tests that enough controls took, and whose impaired side is declared or can be learnt."""
    stage = classes(cohort.visits)
    controls = cohort.with_visits(cohort.visits[stage == HEALTHY])
    keys = predictors(controls, only)
    cases_measured = cohort.visits[keys].notna()[stage > HEALTHY].sum()
    usable = []
    for key in keys:
        measure = cohort.catalogue[key]
        has_direction = measure.worse != "unknown" or cases_measured[key] >= MIN_MEASURED
        if measure.is_test and has_direction:
            usable.append(key)
    return usable


def oriented(features: Features, visits: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the tests, turned so that higher is worse, and the covariates. Missing is NaN."""
    return features.transform(visits) * features.signs, as_numbers(visits, COVARIATES)


@dataclass(frozen=True, eq=False)
class StagedVisits:
    #: (visits, tests), higher is worse.
    values: np.ndarray
    #: (visits, 2): age and education.
    covariates: np.ndarray
    #: Each visit's position in CLASSES.
    stage: np.ndarray
    #: A serial number, never the cohort's own identifier.
    person: np.ndarray

    @classmethod
    def of(cls, features: Features, visits: pd.DataFrame) -> Self:
        """Return every visit that has a class and a test."""
        values, covariates = oriented(features, visits)
        stage = classes(visits).to_numpy()
        person, _ = pd.factorize(visits["person_id"])
        rows = ~np.isnan(stage) & ~np.isnan(values).all(axis=1)
        return cls(values[rows], covariates[rows], stage[rows].astype(int), person[rows])

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.values[rows], self.covariates[rows], self.stage[rows], self.person[rows])

    def on_tests(self, tests: np.ndarray) -> Self:
        return replace(self, values=self.values[:, tests])

    def sample(self, seed: int) -> Self:
        """Return a bounded sample in random order, so that any first few visits are typical of a class."""
        order = np.random.default_rng(seed).permutation(len(self.stage))
        taken = ~np.isnan(self.values)[order]
        keep = np.zeros(len(order), dtype=bool)
        for stage in range(len(CLASSES)):
            rows = np.flatnonzero(self.stage[order] == stage)
            keep[rows[:KEPT]] = True
            for took_test in taken[rows].T:
                keep[rows[took_test][:KEPT_PER_TEST]] = True
        return self.take(order[keep])

    @property
    def healthy(self) -> np.ndarray:
        return self.stage == HEALTHY

    @property
    def controls(self) -> int:
        """How many people are healthy at some visit."""
        return len(np.unique(self.person[self.healthy]))

    def to_state(self) -> State:
        return {
            "values": self.values,
            "covariates": self.covariates,
            "stage": self.stage,
            "person": self.person,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            values=state["values"],
            covariates=state["covariates"],
            stage=state["stage"],
            person=state["person"],
        )
