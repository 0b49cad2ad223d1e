"""The one route from a visit table to numbers, for training and for scoring."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.measure import RATING, Measure
from adcdss.domain.measures.stages import classes
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.method import State
from adcdss.models.stored_measure import measure_from_state, measure_to_state

#: A measure with fewer people than this teaches a model nothing reliable.
MIN_MEASURED = 20
#: What brain volumes are adjusted for.
_HEAD_COVARIATES = ("icv", "sex")


def predictors(cohort: Cohort, only: Iterable[str] | None = None, items: bool = False) -> list[str]:
    """Return the keys of the measures that a model may learn from, in catalogue order.

    Ratings, outcomes and head size are never among them. An item is left out where its total can be used,
    unless `items` asks for both.
    """
    wanted = set(cohort.catalogue if only is None else only) & set(cohort.visits.columns)
    wanted.discard("icv")
    people, _ = pd.factorize(cohort.visits["person_id"])
    usable = []
    for key, measure in cohort.catalogue.items():
        if key in wanted and measure.modality != RATING:
            visits_by_person = np.bincount(people[cohort.visits[key].notna()])
            if np.count_nonzero(visits_by_person) >= MIN_MEASURED:
                usable.append(measure)
    keys = {measure.key for measure in usable}
    return [measure.key for measure in usable if items or measure.parent not in keys]


def tested(visits: pd.DataFrame, measures: Iterable[Measure]) -> np.ndarray:
    """Return a mask of the visits that have a result for one of the tests among these measures."""
    tests = [measure.key for measure in measures if measure.is_test]
    return visits.reindex(columns=tests).notna().to_numpy().any(axis=1)


def as_numbers(visits: pd.DataFrame, measures: Sequence[Measure]) -> np.ndarray:
    """Return (visits, measures) as recorded, NaN where missing. A word becomes its position in `choices`."""
    values = np.full((len(visits), len(measures)), np.nan)
    for column, measure in enumerate(measures):
        if measure.key not in visits:
            continue
        if measure.choices:
            position = pd.Index(measure.choices).get_indexer(visits[measure.key])
            values[:, column] = np.where(position < 0, np.nan, position)
        else:
            values[:, column] = visits[measure.key].to_numpy(dtype=float)
    return values


@dataclass(frozen=True, eq=False)
class Features:
    """Measures with everything about them that is frozen from the training data."""

    measures: tuple[Measure, ...]
    #: +1 where higher is worse and -1 where lower is; learnt from the classes where it is not declared.
    signs: np.ndarray
    #: The lowest and highest recorded values, (2, measures).
    span: np.ndarray
    #: The means of head size and sex, (2,).
    head_mean: np.ndarray
    #: Each measure's regression slopes on those two, (2, measures): zero but for brain volumes.
    head_slopes: np.ndarray

    @classmethod
    def fit(cls, cohort: Cohort, keys: Sequence[str]) -> Self:
        """Learn each measure's direction and range, and each brain volume's adjustment."""
        measures = tuple(cohort.catalogue[key] for key in keys)
        values = as_numbers(cohort.visits, measures)
        visit_classes = classes(cohort.visits).to_numpy()
        signs = [_sign(measure, values[:, column], visit_classes) for column, measure in enumerate(measures)]
        # Unlike nanmin and nanmax, these give NaN for an empty column without a warning or an error.
        lowest = np.fmin.reduce(values, axis=0, initial=np.nan)
        highest = np.fmax.reduce(values, axis=0, initial=np.nan)

        head = _head_covariates(cohort.visits)
        counts = np.maximum((~np.isnan(head)).sum(axis=0), 1)
        head_mean = np.nansum(head, axis=0) / counts
        centred_head = np.nan_to_num(head - head_mean)
        head_slopes = np.zeros((len(_HEAD_COVARIATES), len(measures)))
        for column, measure in enumerate(measures):
            if measure.volume:
                head_slopes[:, column] = _head_slopes(centred_head, values[:, column])
        return cls(measures, np.array(signs), np.array([lowest, highest]), head_mean, head_slopes)

    @property
    def keys(self) -> list[str]:
        return [measure.key for measure in self.measures]

    @property
    def is_test(self) -> np.ndarray:
        return np.array([measure.is_test for measure in self.measures], dtype=bool)

    def transform(self, visits: pd.DataFrame) -> np.ndarray:
        """Return (visits, measures) in their own units, with brain volumes adjusted for head size and sex.

        A missing head size or sex counts as the training mean, and so adjusts nothing.
        """
        values = as_numbers(visits, self.measures)
        if self.head_slopes.any():
            centred_head = np.nan_to_num(_head_covariates(visits) - self.head_mean)
            values -= centred_head @ self.head_slopes
        return values

    def named(self, values: np.ndarray) -> pd.DataFrame:
        """Return (visits, measures) values as a table whose columns are the measures' keys."""
        return pd.DataFrame(values, columns=self.keys)

    def outside(self, visits: pd.DataFrame) -> np.ndarray:
        """Return a (visits, measures) mask of the values that lie beyond every one in the training data."""
        values = as_numbers(visits, self.measures)
        lowest, highest = self.span
        return (values < lowest) | (values > highest)

    def to_state(self) -> State:
        return {
            "measures": [measure_to_state(measure) for measure in self.measures],
            "signs": self.signs,
            "span": self.span,
            "head_mean": self.head_mean,
            "head_slopes": self.head_slopes,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            measures=tuple(measure_from_state(measure) for measure in state["measures"]),
            signs=state["signs"],
            span=state["span"],
            head_mean=state["head_mean"],
            head_slopes=state["head_slopes"],
        )


def _head_covariates(visits: pd.DataFrame) -> np.ndarray:
    return as_numbers(visits, [CATALOGUE[key] for key in _HEAD_COVARIATES])


def _head_slopes(head: np.ndarray, volume: np.ndarray) -> np.ndarray:
    """Return a volume's least-squares slopes on head size and sex, or zeros if too few visits have it."""
    known = ~np.isnan(volume)
    if known.sum() < MIN_MEASURED:
        return np.zeros(len(_HEAD_COVARIATES))
    x = head[known] - head[known].mean(axis=0)
    y = volume[known] - volume[known].mean()
    sd = x.std(axis=0)
    sd = np.where(sd > 1e-6, sd, np.inf)  # a constant covariate gets a slope of 0
    standardised_slopes = np.linalg.lstsq(x / sd, y)[0]
    return standardised_slopes / sd


def _sign(measure: Measure, values: np.ndarray, visit_classes: np.ndarray) -> float:
    """Return +1 where higher is worse and -1 where lower is: as declared, or by covariance with the class."""
    if measure.worse != "unknown":
        return 1.0 if measure.worse == "higher" else -1.0
    known = ~np.isnan(values) & ~np.isnan(visit_classes)
    if not known.any():
        return 1.0
    centred_classes = visit_classes[known] - visit_classes[known].mean()
    return -1.0 if values[known] @ centred_classes < 0 else 1.0
