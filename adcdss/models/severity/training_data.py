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
_VISITS_PER_MEASURE = 16_000
#: A test's curve may bend at these quantiles.
_KNOT_QUANTILES = (0.5, 0.85)
#: The segments between knots are scaled down, so that the ridge penalty costs a bend more than a slope.
_SEGMENT_SCALE = 0.7
LACKS = (
    f"Severity needs {MIN_PEOPLE} people with a test and a CDR-SB or global CDR at the same visit, "
    "not all rated or scoring alike."
)


def rated_visits(cohort: Cohort, scale: Scale, measures: tuple[str, ...] | None = None) -> Cohort:
    """Return the visits that have this rating and a test to learn it from."""
    visits = cohort.visits
    if scale.key not in visits:
        return cohort.with_visits(visits[:0])
    rated = cohort.with_visits(visits[visits[scale.key].notna()])
    tests = [key for key in _varying_predictors(rated, measures) if cohort.catalogue[key].is_test]
    has_test = rated.visits[tests].notna().any(axis=1)
    return cohort.with_visits(rated.visits[has_test])


def _varying_predictors(cohort: Cohort, measures: tuple[str, ...] | None) -> list[str]:
    return [key for key in predictors(cohort, measures) if cohort.visits[key].nunique() > 1]


def scale_of(cohort: Cohort, measures: tuple[str, ...] | None = None) -> Scale | None:
    """Return CDR-SB, unless few of those with a global CDR have it, or None if neither can train."""
    people = {}
    for scale in SCALES.values():
        rated = rated_visits(cohort, scale, measures)
        if rated.people >= MIN_PEOPLE and rated.visits[scale.key].nunique() > 1:
            people[scale] = rated.people
    enough = min(SMALL_COHORT, max(people.values(), default=0) / 2)
    for scale, count in people.items():
        if count >= enough:
            return scale
    return None


@dataclass(frozen=True, eq=False)
class RatedVisits:
    """A model's reference visits, shuffled so that the first few of any selection are a fair sample."""

    scale: Scale
    features: Features
    #: (visits, measures) as `features` gives them, NaN where missing.
    values: np.ndarray
    ratings: np.ndarray
    #: Each visit's person, numbered from 0.
    people: np.ndarray

    @classmethod
    def fit(cls, rated: Cohort, scale: Scale, recipe: Recipe) -> Self:
        """Learn the features, shuffle the visits, and keep enough of them for each measure."""
        features = Features.fit(rated, _varying_predictors(rated, recipe.measures))
        order = np.random.default_rng(recipe.seed).permutation(len(rated.visits))
        values = features.transform(rated.visits)[order]
        known = ~np.isnan(values)
        needed = known & (known.cumsum(axis=0) <= _VISITS_PER_MEASURE)
        kept = needed.any(axis=1)
        visits = rated.visits[["person_id", scale.key]].iloc[order[kept]]
        people, _ = pd.factorize(visits["person_id"])
        return cls(scale, features, values[kept], visits[scale.key].to_numpy(dtype=float), people)

    def standardise(self, values: np.ndarray) -> np.ndarray:
        """Return standard scores on which higher is worse."""
        return self._standardiser.transform(values) * self.features.signs

    def basis(self, scores: np.ndarray, columns: list[int]) -> np.ndarray:
        """Return a linear spline basis, (visits, columns, 4), for an index with no negative weight.

        `scores` holds those columns alone. A test gives itself and its three segments between the knots.
        Age and other background may weigh either way once the tests are known, and so give themselves, their
        negatives and two zeros.
        """
        low_knot, high_knot = self._knots[:, columns]
        is_test = self.features.is_test[columns]
        segment_scale = np.where(is_test, _SEGMENT_SCALE, 0.0)
        below = np.minimum(scores, low_knot) * segment_scale
        between = np.clip(scores, low_knot, high_knot) * segment_scale
        above = np.maximum(scores, high_knot) * segment_scale
        return np.stack([scores, np.where(is_test, below, -scores), between, above], axis=-1)

    def complete_rows(self, columns: list[int] | np.ndarray) -> np.ndarray:
        """Return the positions of the visits that have every one of these measures."""
        return np.flatnonzero(self.known[columns].all(axis=0))

    @cached_property
    def scores(self) -> np.ndarray:
        """The visits' own standard scores, (visits, measures)."""
        return self.standardise(self.values)

    @cached_property
    def known(self) -> np.ndarray:
        """A mask of the recorded values, (measures, visits), so that one measure's lie together in memory."""
        return np.ascontiguousarray(~np.isnan(self.values.T))

    @cached_property
    def healthy(self) -> np.ndarray:
        """Each measure's median among the mildest tenth of the visits that have it."""
        medians = []
        for values, known in zip(self.values.T, self.known, strict=True):
            ratings = self.ratings[known]
            mildest = ratings <= np.quantile(ratings, 0.1)
            medians.append(np.median(values[known][mildest]))
        return np.array(medians)

    @cached_property
    def _standardiser(self) -> Standardiser:
        return Standardiser.fit(self.values)

    @cached_property
    def _knots(self) -> np.ndarray:
        return np.nanquantile(self.scores, _KNOT_QUANTILES, axis=0)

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
