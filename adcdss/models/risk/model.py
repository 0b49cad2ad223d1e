"""Calibrated risk of dementia within 1, 3 and 5 years, from a visit and the ones before it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.errors import InvalidInput
from adcdss.domain.modelling.card import Card
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.plain import from_plain, to_plain
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.risk import ReferenceGroup, RiskResult, within
from adcdss.models.evaluation.folds import out_of_fold
from adcdss.models.method import Model, Progress, Recipe, State, part_of, silent
from adcdss.models.outcomes import dementia_outcomes, present_stage
from adcdss.models.risk.card import risk_card
from adcdss.models.risk.explanation import explain
from adcdss.models.risk.predictor import Predictor
from adcdss.models.risk.training_data import HORIZONS, AtRiskVisits


@dataclass(frozen=True, eq=False)
class RiskModel(Model):
    columns = tuple(f"risk_{horizon}y" for horizon in HORIZONS)

    predictor: Predictor
    group: ReferenceGroup
    #: Why each unsupported horizon is left out.
    left_out: dict[int, str]

    @classmethod
    def lacks(cls, cohort: Cohort) -> str | None:
        return AtRiskVisits(cohort, Recipe()).lacks()

    @classmethod
    def train(cls, cohort: Cohort, recipe: Recipe) -> Self:
        reference = sufficient_reference(cohort, recipe)
        predictor = Predictor.fit(cohort, reference.keys, reference.horizons, recipe.seed)
        return cls(predictor, reference.group(), reference.left_out)

    @classmethod
    def cross_validate(cls, cohort: Cohort, recipe: Recipe, progress: Progress = silent) -> Card:
        from adcdss.models.risk.rivals import comparison

        reference = sufficient_reference(cohort, recipe)
        risks = held_out_risks(reference, recipe.seed, part_of(progress, 0, 2, "Risk"))
        beside = comparison(reference, risks, recipe.seed, part_of(progress, 1, 2, "The paper's forest"))
        return risk_card(risks, reference.outcomes, reference.keys, reference.left_out, [beside])

    def validate(self, cohort: Cohort) -> Card | Withheld:
        outcomes = dementia_outcomes(cohort.visits)
        usable = outcomes.followed & self.predictor.tested(cohort.visits)
        if not usable.any():
            return Withheld(
                "No visit has both a test that the model was trained on and follow-up afterwards."
            )
        risks, keys = self.predictor.risks(cohort.visits)[usable], self.predictor.norms.features.keys
        return risk_card(risks, outcomes[usable], keys, self.left_out, [])

    def score(self, visits: pd.DataFrame) -> pd.DataFrame:
        diagnosed, tested = present_stage(visits) == "dementia", self.predictor.tested(visits)
        table = self.predictor.risks(visits).reindex(columns=HORIZONS).set_axis(self.columns, axis=1)
        table.loc[diagnosed | ~tested] = np.nan
        gaps = [f"none {within(horizon)}, as {why}" for horizon, why in self.left_out.items()]
        table["note"] = np.select(
            [diagnosed, ~tested, self.predictor.norms.features.outside(visits).any(axis=1)],
            [
                "dementia is already diagnosed",
                "no test that the model was trained on",
                "; ".join(["outside the reference group", *gaps]),
            ],
            "; ".join(gaps),
        )
        return table

    def assess(self, history: pd.DataFrame) -> RiskResult | Withheld:
        if present_stage(history)[-1] == "dementia":
            return Withheld("Dementia has been diagnosed, so no risk of developing it is given.")
        if not self.predictor.tested(history)[-1]:
            tests = [measure.label for measure in self.predictor.norms.features.measures if measure.is_test]
            return Withheld(
                f"Risk needs a test that the model was trained on, such as {', '.join(tests[:4])}."
            )
        return explain(self.predictor, self.group, self.left_out, history)

    def to_state(self) -> State:
        left_out = list(self.left_out.items())
        return {"predictor": self.predictor.to_state(), "group": to_plain(self.group), "left_out": left_out}

    @classmethod
    def from_state(cls, state: State) -> Self:
        group = from_plain(ReferenceGroup, state["group"])
        return cls(Predictor.from_state(state["predictor"]), group, dict(state["left_out"]))


def sufficient_reference(cohort: Cohort, recipe: Recipe) -> AtRiskVisits:
    reference = AtRiskVisits(cohort, recipe)
    if reason := reference.lacks():
        raise InvalidInput(reason)
    return reference


def held_out_risks(reference: AtRiskVisits, seed: int, progress: Progress = silent) -> pd.DataFrame:
    """Each usable visit's risks from a fit that never saw its person."""

    def fit_predict(training: Cohort, visits: pd.DataFrame) -> pd.DataFrame:
        return Predictor.fit(training, reference.keys, reference.horizons, seed).risks(visits)

    risks = out_of_fold(reference.cohort, fit_predict, reference.strata, seed=seed, progress=progress)
    return risks[reference.usable]
