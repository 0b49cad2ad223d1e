"""The people whom the study compares its models on: one visit each, as in the paper."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.measure import Measure
from adcdss.domain.measures.stages import Scale, classes
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.evaluation.folds import FOLDS
from adcdss.models.features import Features, predictors
from adcdss.models.method import MIN_PEOPLE
from adcdss.models.severity.training_data import rated_visits, scale_of

#: The study makes thousands of fits, some cubic in the people. The paper had 488.
MOST_PEOPLE = 600
#: A measure that a smaller share of the people have would be nearly all filling.
_LEAST_SHARE = 0.1
_LACKS = (
    f"The severity study needs {MIN_PEOPLE} people with a test and a CDR or diagnosis at the same visit, "
    f"with at least {FOLDS} in each of two classes."
)

#: Training rows, test rows, and everyone's values with the adjustments of the training rows.
Fold = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Sample:
    cohort: Cohort
    measures: tuple[Measure, ...]
    classes: np.ndarray
    #: None where the cohort has diagnoses but no CDR, which leaves nothing for a regression to estimate.
    scale: Scale | None
    #: How many people there were to draw from.
    eligible: int

    @classmethod
    def draw(cls, cohort: Cohort, seed: int) -> Self:
        scale = scale_of(cohort)
        visits = (rated_visits(cohort, scale) if scale else cohort).visits
        visits = visits[classes(visits).notna()]
        keys = predictors(cohort.with_visits(visits))
        counts = visits[[key for key in keys if cohort.catalogue[key].is_test]].notna().sum(axis=1)
        fullest = visits.loc[counts[counts > 0].groupby(visits["person_id"]).idxmax()]
        drawn = fullest.sample(min(len(fullest), MOST_PEOPLE), random_state=np.random.default_rng(seed))
        measures = tuple(
            cohort.catalogue[key]
            for key in predictors(cohort.with_visits(drawn), keys)
            if drawn[key].notna().mean() >= _LEAST_SHARE and drawn[key].nunique() > 1
        )
        stages = classes(drawn).to_numpy(dtype=int)
        two_classes = (np.bincount(stages) >= FOLDS).sum() > 1
        if len(drawn) < MIN_PEOPLE or not two_classes or not any(measure.is_test for measure in measures):
            raise InvalidInput(_LACKS)
        return cls(cohort.with_visits(drawn), measures, stages, scale, len(fullest))

    @property
    def people(self) -> np.ndarray:
        return self.cohort.visits["person_id"].to_numpy()

    @property
    def ratings(self) -> np.ndarray | None:
        return self.cohort.visits[self.scale.key].to_numpy(dtype=float) if self.scale else None

    def values(self, train: np.ndarray) -> np.ndarray:
        """(people, measures), NaN where missing. The head-size adjustment is learnt from `train`."""
        training = self.cohort.with_visits(self.cohort.visits.iloc[train])
        return Features.fit(training, [measure.key for measure in self.measures]).transform(
            self.cohort.visits
        )


def standardised(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Standard scores with gaps at the median, all as the `train` rows have them."""
    seen = values[train]
    seen = np.where(np.isnan(seen).all(axis=0), 0, seen)
    filled = np.where(np.isnan(values), np.nanmedian(seen, axis=0), values)
    spread = np.nanstd(seen, axis=0)
    return (filled - np.nanmean(seen, axis=0)) / np.where(spread > 1e-12, spread, np.inf)
