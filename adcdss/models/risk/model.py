"""Calibrated risk of dementia within 1, 3 and 5 years, from a visit and the ones before it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Card
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.plain import from_plain, to_plain
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.risk import ReferenceGroup, RiskResult, within
from adcdss.models.method import (
    RISK_COLUMNS,
    CrossValidation,
    Model,
    Progress,
    Recipe,
    State,
    silent,
)
from adcdss.models.outcomes import present_stage
from adcdss.models.risk.explanation import explain
from adcdss.models.risk.predictor import Predictor
from adcdss.models.risk.training_data import HORIZONS, AtRiskVisits


@dataclass(frozen=True, eq=False)
class RiskModel(Model):
    columns = tuple(RISK_COLUMNS.values())

    predictor: Predictor
    group: ReferenceGroup
    #: Why each unsupported horizon is left out.
    left_out: dict[int, str]

    @classmethod
    def lacks(cls, cohort: Cohort) -> str | None:
        return AtRiskVisits(cohort, Recipe()).lacks()

    @classmethod
    def train(cls, cohort: Cohort, recipe: Recipe) -> Self:
        reference = AtRiskVisits.required(cohort, recipe)
        predictor = Predictor.fit(cohort, reference.keys, reference.horizons, recipe.seed)
        return cls(predictor, reference.group(), reference.left_out)

    @classmethod
    def cross_validate(cls, cohort: Cohort, recipe: Recipe, progress: Progress = silent) -> CrossValidation:
        from adcdss.models.risk.card import cross_validated_card  # scoring is spared scikit-learn

        return cross_validated_card(AtRiskVisits.required(cohort, recipe), recipe.seed, progress)

    def validate(self, cohort: Cohort) -> Card | Withheld:
        from adcdss.models.risk.card import external_card

        return external_card(self.predictor, self.left_out, cohort)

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
