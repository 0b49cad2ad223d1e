"""From a visit table to risks: the norms and the estimator, fitted together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.measures.measure import Measure
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.features import Features, tested
from adcdss.models.method import State
from adcdss.models.outcomes import dementia_outcomes
from adcdss.models.risk.estimator import DementiaRisk
from adcdss.models.risk.history import ScoreScaler


@dataclass(frozen=True, eq=False)
class Predictor:
    norms: ScoreScaler
    estimator: DementiaRisk

    @classmethod
    def fit(cls, cohort: Cohort, keys: list[str], horizons: list[int], seed: int) -> Self:
        visits, outcomes = cohort.visits, dementia_outcomes(cohort.visits)
        usable = outcomes.followed & tested(visits, [cohort.catalogue[key] for key in keys])
        norms = ScoreScaler.fit(Features.fit(cohort.with_visits(visits[usable]), keys), visits[usable])
        directed = np.array([_directed(measure) for measure in norms.features.measures])
        # Age has one column where the tests share their signal among many, so an even ridge would flatten it.
        estimator = DementiaRisk(horizons, norms.changing, directed, np.equal(keys, "age"), seed)
        return cls(norms, estimator.fit(norms.summarise(visits)[usable], outcomes[usable]))

    @property
    def horizons(self) -> list[int]:
        return self.estimator.horizons

    def tested(self, visits: pd.DataFrame) -> np.ndarray:
        return tested(visits, self.norms.features.measures)

    def risks(self, visits: pd.DataFrame) -> pd.DataFrame:
        """A column for each horizon, whether or not the visit is at risk."""
        risks = self.estimator.predict(self.norms.summarise(visits))
        return pd.DataFrame(risks, index=visits.index, columns=self.horizons)

    def to_state(self) -> State:
        norms = {"features": self.norms.features.to_state(), "knots": self.norms.knots}
        return norms | {"estimator": self.estimator.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        norms = ScoreScaler(Features.from_state(state["features"]), state["knots"])
        return cls(norms, DementiaRisk.from_state(state["estimator"]))


def _directed(measure: Measure) -> bool:
    """Schooling protects, yet the same scores mean more decline in someone who had more of it. So the cohort
    decides which way a demographic fact counts, age apart."""
    return measure.worse != "unknown" and (measure.modality != "demographic" or measure.key == "age")
