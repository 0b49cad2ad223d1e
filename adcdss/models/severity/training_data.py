"""The rated visits that a model keeps, from which any subset of tests gets its own fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.stages import SCALES, Scale
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.features import Features, predictors
from adcdss.models.method import MIN_PEOPLE, SMALL_COHORT, Recipe, State
from adcdss.models.standardising import Standardiser

#: Visits kept for each measure. More would not change an estimate that matters.
_KEPT = 16_000
#: A test's curve may bend at these quantiles, and bends cost more than its overall slope.
_KNOTS, _BEND = (0.5, 0.85), 0.7
LACKS = (
    f"Severity needs {MIN_PEOPLE} people with a test and a CDR-SB or global CDR at the same visit, "
    "not all rated or scoring alike."
)


def rated_visits(cohort: Cohort, scale: Scale, measures: tuple[str, ...] | None = None) -> Cohort:
    """Return the visits that have this rating and a test to learn it from."""
    visits = cohort.visits
    rated = cohort.with_visits(visits[visits[scale.key].notna()] if scale.key in visits else visits[:0])
    tests = [key for key in _varying(rated, measures) if cohort.catalogue[key].is_test]
    return cohort.with_visits(rated.visits[rated.visits[tests].notna().any(axis=1)])


def _varying(cohort: Cohort, measures: tuple[str, ...] | None) -> list[str]:
    return [key for key in predictors(cohort, measures) if cohort.visits[key].nunique() > 1]


def scale_of(cohort: Cohort, measures: tuple[str, ...] | None = None) -> Scale | None:
    """Return CDR-SB, unless few of those with a global CDR have it, or None if neither can train."""
    people = {}
    for scale in SCALES.values():
        rated = rated_visits(cohort, scale, measures)
        if rated.people >= MIN_PEOPLE and rated.visits[scale.key].nunique() > 1:
            people[scale] = rated.people
    enough = min(SMALL_COHORT, max(people.values(), default=0) / 2)
    return next((scale for scale, count in people.items() if count >= enough), None)


@dataclass(frozen=True, eq=False)
class RatedVisits:
    """Rows are in random order, so the first few of any selection are a fair sample of it."""

    scale: Scale
    features: Features
    #: (visits, measures) as `features` gives them, NaN where missing.
    values: np.ndarray
    ratings: np.ndarray
    people: np.ndarray

    @classmethod
    def fit(cls, rated: Cohort, scale: Scale, recipe: Recipe) -> Self:
        features = Features.fit(rated, _varying(rated, recipe.measures))
        order = np.random.default_rng(recipe.seed).permutation(len(rated.visits))
        values = features.transform(rated.visits)[order]
        known = ~np.isnan(values)
        kept = (known & (known.cumsum(axis=0) <= _KEPT)).any(axis=1)
        visits = rated.visits[["person_id", scale.key]].iloc[order[kept]]
        people = pd.factorize(visits["person_id"])[0]
        return cls(scale, features, values[kept], visits[scale.key].to_numpy(dtype=float), people)

    def standard(self, values: np.ndarray) -> np.ndarray:
        """Return standard scores on which higher is worse."""
        return self._standardiser.transform(values) * self.features.signs

    def terms(self, scores: np.ndarray, columns: list[int]) -> np.ndarray:
        """Return (visits, columns, 4) from those columns' scores, for an index with no negative weight.

        A test gives itself and its three stretches between the knots. Age and other background may weigh
        either way once the tests are known, and so give themselves and their negatives.
        """
        low, high = self._knots[:, columns]
        test = self.features.is_test[columns]
        stretches = np.minimum(scores, low), np.clip(scores, low, high), np.maximum(scores, high)
        first, second, third = (stretch * (_BEND * test) for stretch in stretches)
        return np.stack([scores, first - scores * ~test, second, third], axis=-1)

    @cached_property
    def scores(self) -> np.ndarray:
        return self.standard(self.values)

    @cached_property
    def known(self) -> np.ndarray:
        """(measures, visits)."""
        return np.ascontiguousarray(~np.isnan(self.values.T))

    @cached_property
    def healthy(self) -> np.ndarray:
        """Each measure's median among the mildest tenth of the visits that have it."""
        medians = []
        for values, known in zip(self.values.T, self.known, strict=True):
            ratings = self.ratings[known]
            medians.append(np.median(values[known][ratings <= np.quantile(ratings, 0.1)]))
        return np.array(medians)

    @cached_property
    def _standardiser(self) -> Standardiser:
        return Standardiser.fit(self.values)

    @cached_property
    def _knots(self) -> np.ndarray:
        return np.nanquantile(self.scores, _KNOTS, axis=0)

    def to_state(self) -> State:
        return {
            "scale": self.scale.key,
            "features": self.features.to_state(),
            "values": self.values,
            "ratings": self.ratings,
            "people": self.people,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            scale=SCALES[state["scale"]],
            features=Features.from_state(state["features"]),
            values=state["values"],
            ratings=state["ratings"],
            people=state["people"],
        )


def training_visits(cohort: Cohort, recipe: Recipe) -> tuple[Cohort, Scale]:
    """Return the visits to train on and the scale of their ratings, or raise InvalidInput."""
    scale = scale_of(cohort, recipe.measures)
    if scale is None:
        raise InvalidInput(LACKS if recipe.measures is None else f"{LACKS} Only the chosen measures count.")
    return rated_visits(cohort, scale, recipe.measures), scale
