"""The people whom the meta-classifier learns from: at-risk visits with a known outcome, and their past."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.errors import InvalidInput
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.evaluation.folds import fold_of
from adcdss.models.features import Features, predictors
from adcdss.models.method import MIN_PEOPLE, Recipe, State
from adcdss.models.outcomes import MIN_EVENTS, dementia_outcomes
from adcdss.models.protocol.training_data import MIN_SHARE_TESTED, with_needs

HORIZONS = (5, 3, 1)
#: Cochrane's lean protocol has four visits.
MOST_VISITS = 4
MOST_ROWS = 4000
#: Bounds a stored model where a cohort has hundreds of site measures. The best recorded are kept.
MOST_MEASURES = 40
_BACKGROUND = ("age", "sex", "education_years", "apoe4")
_LACKS = (
    f"The meta-classifier needs {MIN_PEOPLE} people with a test who were followed up, of whom {MIN_EVENTS} "
    f"developed dementia within {HORIZONS[0]} years and {MIN_EVENTS} did not."
)


@dataclass(frozen=True, eq=False)
class Followed:
    features: Features
    #: (rows, MOST_VISITS, measures): that visit, then the ones before it. NaN where there is none.
    past: np.ndarray
    #: How many visits each row's person had made by then.
    visits: np.ndarray
    #: Dementia within `horizon` years of the visit.
    event: np.ndarray
    person: np.ndarray
    fold: np.ndarray
    horizon: int
    years_between_visits: float

    @classmethod
    def of(cls, cohort: Cohort, recipe: Recipe) -> Self:
        """Raises InvalidInput with the reason where the cohort cannot serve."""
        outcomes = dementia_outcomes(cohort.visits)
        for horizon in HORIZONS:
            label = outcomes.label(horizon)
            keys = _well_measured(cohort.with_visits(cohort.visits[~np.isnan(label)]), recipe)
            tests = [key for key in keys if key not in _BACKGROUND]
            rows = np.flatnonzero(~np.isnan(label) & cohort.visits[tests].notna().any(axis=1))
            rows = _sample(rows, outcomes.person, recipe.seed)
            if enough_people(outcomes.person[rows], label[rows] == 1):
                break
        else:
            raise InvalidInput(_LACKS)
        person, event = pd.factorize(outcomes.person[rows])[0], label[rows] == 1
        features = Features.fit(
            cohort.with_visits(cohort.visits.iloc[rows]), with_needs(keys, cohort.catalogue)
        )
        by_person = cohort.visits["years"].groupby(outcomes.person)
        visits, gaps = by_person.cumcount().to_numpy()[rows] + 1, by_person.diff().dropna()
        past = np.full((len(rows), MOST_VISITS, len(features.keys)), np.nan, dtype=np.float32)
        for back in range(MOST_VISITS):
            past[visits > back, back] = features.transform(cohort.visits.iloc[rows[visits > back] - back])
        fold = fold_of(person, event, seed=recipe.seed)
        return cls(
            features, past, visits, event, person, fold, horizon, float(gaps.median()) if len(gaps) else 0
        )

    def summaries(self, visits: int) -> np.ndarray:
        """(rows, measures, 4): the latest value, mean, SD and change over the last so many visits."""
        past = self.past[:, :visits].astype(float)
        known = ~np.isnan(past)
        count = np.where(known.any(axis=1), known.sum(axis=1), np.nan)
        latest, earliest = (
            np.take_along_axis(past, position[:, None], axis=1)[:, 0]
            for position in (known.argmax(axis=1), visits - 1 - known[:, ::-1].argmax(axis=1))
        )
        mean = np.nansum(past, axis=1) / count
        spread = np.sqrt(np.nansum((past - mean[:, None]) ** 2, axis=1) / count)
        # One result shows no course, which is not the same as a steady one.
        course = np.where(count > 1, [spread, latest - earliest], np.nan)
        return np.stack([latest, mean, *course], axis=-1)

    def to_state(self) -> State:
        return {
            "features": self.features.to_state(),
            "past": self.past,
            "visits": self.visits,
            "event": self.event,
            "person": self.person,
            "fold": self.fold,
            "horizon": self.horizon,
            "years_between_visits": self.years_between_visits,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            features=Features.from_state(state["features"]),
            past=state["past"],
            visits=state["visits"],
            event=state["event"],
            person=state["person"],
            fold=state["fold"],
            horizon=state["horizon"],
            years_between_visits=state["years_between_visits"],
        )


def enough_people(person: np.ndarray, event: np.ndarray) -> bool:
    fewest = min(len(np.unique(person[event])), len(np.unique(person[~event])))
    return fewest >= MIN_EVENTS and len(np.unique(person)) >= MIN_PEOPLE


def _well_measured(labelled: Cohort, recipe: Recipe) -> list[str]:
    """Tests, background facts and, as in the paper, CDR-SB: today's rating is no label for the future."""
    rating = {"cdr_sb"} & set(labelled.visits.columns) & set(recipe.measures or ["cdr_sb"])
    keys = [*predictors(labelled, recipe.measures), *rating]
    keys = [key for key in keys if labelled.catalogue[key].is_test or key in (*_BACKGROUND, *rating)]
    recorded = labelled.visits[keys].notna().mean().astype(float)
    return recorded[recorded >= MIN_SHARE_TESTED].nlargest(MOST_MEASURES).index.tolist()


def _sample(rows: np.ndarray, person: np.ndarray, seed: int) -> np.ndarray:
    """Whole people, at random, up to MOST_ROWS."""
    if len(rows) <= MOST_ROWS:
        return rows
    turn = np.random.default_rng(seed).permutation(person.max() + 1)[person[rows]]
    return rows[turn < np.sort(turn)[MOST_ROWS]]
