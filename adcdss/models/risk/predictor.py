"""From a visit table to risks: the scaler and the estimator, fitted together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.measures.measure import BACKGROUND, Measure
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.features import Features, tested
from adcdss.models.method import State
from adcdss.models.outcomes import dementia_outcomes
from adcdss.models.risk.design import RiskDesign
from adcdss.models.risk.estimator import DementiaRisk
from adcdss.models.risk.history import ScoreHistory, summarise
from adcdss.models.risk.scaling import ScoreScaler


@dataclass(frozen=True, eq=False)
class Predictor:
    """Everything that is learnt from the training visits, and so is fitted anew in each fold."""

    scaler: ScoreScaler
    estimator: DementiaRisk

    @classmethod
    def fit(cls, cohort: Cohort, keys: list[str], horizons: list[int], seed: int) -> Self:
        """Fit to the visits that are tested and followed. The other visits count as their history."""
        visits = cohort.visits
        measures = [cohort.catalogue[key] for key in keys]
        outcomes = dementia_outcomes(visits)
        usable = outcomes.followed & tested(visits, measures)
        training = cohort.with_visits(visits[usable])
        scaler = ScoreScaler.fit(Features.fit(training, keys), training.visits)
        design = _design_for(measures)
        history = summarise(scaler.transform(visits), visits, design.time_varying)
        estimator = DementiaRisk(horizons, design, seed).fit(history[usable], outcomes[usable])
        return cls(scaler, estimator)

    @property
    def features(self) -> Features:
        return self.scaler.features

    @property
    def horizons(self) -> list[int]:
        return self.estimator.horizons

    def tested(self, visits: pd.DataFrame) -> np.ndarray:
        """Return a mask of the visits that have a test that the model was trained on."""
        return tested(visits, self.features.measures)

    def history(self, visits: pd.DataFrame) -> ScoreHistory:
        """Return each visit's standard scores so far."""
        return summarise(self.scaler.transform(visits), visits, self.estimator.design.time_varying)

    def risks(self, visits: pd.DataFrame) -> pd.DataFrame:
        """Return each visit's risks, a column for each horizon, whether or not the visit is at risk."""
        risks = self.estimator.predict(self.history(visits))
        return pd.DataFrame(risks, index=visits.index, columns=self.horizons)

    def to_state(self) -> State:
        return {
            "features": self.features.to_state(),
            "knots": self.scaler.knots,
            "estimator": self.estimator.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        scaler = ScoreScaler(Features.from_state(state["features"]), state["knots"])
        return cls(scaler, DementiaRisk.from_state(state["estimator"]))


def _design_for(measures: list[Measure]) -> RiskDesign:
    return RiskDesign(
        time_varying=np.array([measure.modality not in BACKGROUND for measure in measures]),
        monotone=np.array([_is_monotone(measure) for measure in measures]),
        # Age has one column where the tests share their signal among many, so an even ridge would flatten it.
        lightly_penalised=np.array([measure.key == "age" for measure in measures]),
    )


def _is_monotone(measure: Measure) -> bool:
    """Return whether a worse value must never lower the risk.

    Schooling protects, yet the same scores mean more decline in someone who had more of it. So the cohort
    decides which way a demographic fact counts, age apart.
    """
    if measure.worse == "unknown":
        return False
    return measure.key == "age" or measure.modality != "demographic"
