"""Calibrated risk of dementia within 1, 3 and 5 years, from a visit and the ones before it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Card
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.risk import RISK_COLUMNS, ReferenceGroup, RiskResult, within
from adcdss.models.method import CrossValidation, Model, Progress, Recipe, State, silent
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
        diagnosed = present_stage(visits) == "dementia"
        untested = ~self.predictor.tested(visits)
        outside = self.predictor.features.outside(visits).any(axis=1)
        table = self.predictor.risks(visits).reindex(columns=HORIZONS).set_axis(self.columns, axis=1)
        table.loc[diagnosed | untested] = np.nan
        gaps = [f"none {within(horizon)}, as {why}" for horizon, why in self.left_out.items()]
        table["note"] = np.select(
            [diagnosed, untested, outside],
            [
                "dementia is already diagnosed",
                "no test that the model was trained on",
                "; ".join(["outside the reference group", *gaps]),
            ],
            default="; ".join(gaps),
        )
        return table

    def assess(self, history: pd.DataFrame) -> RiskResult | Withheld:
        if present_stage(history)[-1] == "dementia":
            return Withheld("Dementia has been diagnosed, so no risk of developing it is given.")
        if not self.predictor.tested(history)[-1]:
            tests = [measure.label for measure in self.predictor.features.measures if measure.is_test]
            return Withheld(
                f"Risk needs a test that the model was trained on, such as {', '.join(tests[:4])}."
            )
        return explain(self.predictor, self.group, self.left_out, history)

    def to_state(self) -> State:
        return {
            "predictor": self.predictor.to_state(),
            "group": _group_to_state(self.group),
            "left_out": list(self.left_out.items()),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            predictor=Predictor.from_state(state["predictor"]),
            group=_group_from_state(state["group"]),
            left_out=dict(state["left_out"]),
        )


def _group_to_state(group: ReferenceGroup) -> State:
    """Return the group's stored fields. A horizon is written as text, as a key in JSON must be."""
    return {
        "name": group.name,
        "people": group.people,
        "visits": group.visits,
        "ages": None if group.ages is None else list(group.ages),
        "events": {str(horizon): people for horizon, people in group.events.items()},
        "base_rates": {str(horizon): rate for horizon, rate in group.base_rates.items()},
    }


def _group_from_state(state: State) -> ReferenceGroup:
    return ReferenceGroup(
        name=state["name"],
        people=state["people"],
        visits=state["visits"],
        ages=None if state["ages"] is None else tuple(state["ages"]),
        events={int(horizon): people for horizon, people in state["events"].items()},
        base_rates={int(horizon): rate for horizon, rate in state["base_rates"].items()},
    )
