"""Lean protocols as a trained method: plans for a clinic, and the next test for a patient."""

from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.errors import InvalidInput
from adcdss.domain.modelling.card import Card
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.modelling.protocols import FollowUp, Route, Terms
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.protocol import ProtocolResult
from adcdss.models.method import CrossValidation, Model, Progress, Recipe, State, silent
from adcdss.models.protocol.explanation import advise
from adcdss.models.protocol.follow_up.followed import Followed
from adcdss.models.protocol.follow_up.schedule import plan_follow_up
from adcdss.models.protocol.follow_up.tables import follow_up_tables
from adcdss.models.protocol.planning import ProtocolPlanner
from adcdss.models.protocol.routes import held_out_routes
from adcdss.models.protocol.sources import sources_in
from adcdss.models.protocol.training_data import first_rated

NO_STAGES = "The reference cohort has too few people with a CDR or diagnosis to plan the tests of one visit."
NO_OUTCOMES = "The reference cohort has too few people followed up to dementia to plan a schedule."


class ProtocolModel(Model):
    """Stages give it a `planner`, and outcomes give it people `followed`. It has one or both."""

    def __init__(self, planner: ProtocolPlanner | None, followed: Followed | None) -> None:
        self.planner = planner
        self.followed = followed
        self.routes = lru_cache(32)(self._routes)
        self.follow_up = lru_cache(16)(self._follow_up)

    @classmethod
    def lacks(cls, cohort: Cohort) -> str | None:
        try:
            sources_in(cohort, Recipe())
        except InvalidInput as refusal:
            return str(refusal)
        return None

    @classmethod
    def train(cls, cohort: Cohort, recipe: Recipe) -> Self:
        sources = sources_in(cohort, recipe)
        planner = None if sources.reference is None else ProtocolPlanner.fit(sources.reference)
        return cls(planner, sources.followed)

    @classmethod
    def cross_validate(cls, cohort: Cohort, recipe: Recipe, progress: Progress = silent) -> CrossValidation:
        # Scoring is spared scikit-learn.
        from adcdss.models.protocol.card import cross_validated_card, follow_up_card

        progress(0, "Choosing tests in each fold")
        model = cls.train(cohort, recipe)
        if model.planner is None:
            assert model.followed
            card = follow_up_card(model.follow_up(Terms()), model.followed)
            return CrossValidation(card, pd.DataFrame(index=cohort.visits.index))
        held_out = cross_validated_card(model.planner, first_rated(cohort, recipe))
        if model.followed:
            progress(0.6, "Growing the meta-classifier")
            held_out.card.tables.extend(follow_up_tables(model.follow_up(Terms())))
        return CrossValidation(held_out.card, held_out.scores.reindex(cohort.visits.index))

    def validate(self, cohort: Cohort) -> Card | Withheld:
        from adcdss.models.protocol.card import external_card

        if self.planner is None:
            return Withheld(NO_STAGES)
        return external_card(self.planner, cohort)

    def validation_scores(self, cohort: Cohort) -> pd.DataFrame:
        """Return the stage that the card's protocol gives each person, since `score` has no columns."""
        from adcdss.models.protocol.card import external_scores

        return external_scores(self.planning(), cohort).reindex(cohort.visits.index)

    def score(self, visits: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"note": ""}, index=visits.index)

    def assess(self, history: pd.DataFrame) -> ProtocolResult | Withheld:
        return self.advise(history.iloc[-1:], Terms())

    def advise(
        self, visit: pd.DataFrame, terms: Terms, seconds_left: float = np.inf
    ) -> ProtocolResult | Withheld:
        """Return what `assess` does for one visit, under a clinic's own times and constraints."""
        if self.planner is None:
            return Withheld(NO_STAGES)
        return advise(self.planner, visit, terms, seconds_left)

    def planning(self) -> ProtocolPlanner:
        """Return the planner, or raise InvalidInput where the cohort had too few people with a stage."""
        if self.planner is None:
            raise InvalidInput(NO_STAGES)
        return self.planner

    def to_state(self) -> State:
        return {
            "planner": None if self.planner is None else self.planner.to_state(),
            "followed": None if self.followed is None else self.followed.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            planner=None if state["planner"] is None else ProtocolPlanner.from_state(state["planner"]),
            followed=None if state["followed"] is None else Followed.from_state(state["followed"]),
        )

    def _routes(self, terms: Terms, seconds: float) -> tuple[Route, ...]:
        """Return the held-out time and accuracy of each way of testing, for a budget of `seconds`."""
        return held_out_routes(self.planning(), terms, seconds).summaries()

    def _follow_up(self, terms: Terms) -> FollowUp:
        """Return the meta-classifier and its schedule, or raise InvalidInput where outcomes were too few."""
        if self.followed is None:
            raise InvalidInput(NO_OUTCOMES)
        return plan_follow_up(self.followed, terms)
