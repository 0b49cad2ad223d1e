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
_HEAD = ("icv", "sex")


def predictors(cohort: Cohort, only: Iterable[str] | None = None, items: bool = False) -> list[str]:
    """The measures that a model may learn from, in catalogue order. Ratings and outcomes never are.

    An item is left out where its total can be used, unless `items` asks for both.
    """
    wanted = set(cohort.catalogue if only is None else only) & set(cohort.visits.columns) - {"icv"}
    people = pd.factorize(cohort.visits["person_id"])[0]
    usable = [
        measure
        for key, measure in cohort.catalogue.items()
        if key in wanted
        and measure.modality != RATING
        and np.count_nonzero(np.bincount(people[cohort.visits[key].notna()])) >= MIN_MEASURED
    ]
    keys = {measure.key for measure in usable}
    return [measure.key for measure in usable if items or measure.parent not in keys]


def tested(visits: pd.DataFrame, measures: Iterable[Measure]) -> np.ndarray:
    """Return a mask of the visits that have a result for one of the tests among these measures."""
    tests = [measure.key for measure in measures if measure.is_test]
    return visits.reindex(columns=tests).notna().to_numpy().any(axis=1)


def as_numbers(visits: pd.DataFrame, measures: Sequence[Measure]) -> np.ndarray:
    """(visits, measures) as recorded, NaN where missing. A word becomes its position among the choices."""
    values = np.full((len(visits), len(measures)), np.nan)
    for column, measure in enumerate(measures):
        if measure.key in visits and measure.choices:
            position = pd.Index(measure.choices).get_indexer(visits[measure.key])
            values[:, column] = np.where(position < 0, np.nan, position)
        elif measure.key in visits:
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
    #: Mean head size and sex, and each measure's slopes on them, (2, measures): zero but for brain volumes.
    head_mean: np.ndarray
    head_slopes: np.ndarray

    @classmethod
    def fit(cls, cohort: Cohort, keys: Sequence[str]) -> Self:
        measures = tuple(cohort.catalogue[key] for key in keys)
        values, head = as_numbers(cohort.visits, measures), _head(cohort.visits)
        head_mean = np.nansum(head, axis=0) / np.maximum((~np.isnan(head)).sum(axis=0), 1)
        head = np.nan_to_num(head - head_mean)
        slopes = np.zeros((2, len(measures)))
        for column in np.flatnonzero([measure.volume for measure in measures]):
            slopes[:, column] = _slopes(head, values[:, column])
        stage = classes(cohort.visits).to_numpy()
        signs = np.array([_sign(m, x, stage) for m, x in zip(measures, values.T, strict=True)])
        span = np.array([f.reduce(values, axis=0, initial=np.nan) for f in (np.fmin, np.fmax)])
        return cls(measures, signs, span, head_mean, slopes)

    @property
    def keys(self) -> list[str]:
        return [measure.key for measure in self.measures]

    @property
    def is_test(self) -> np.ndarray:
        return np.array([measure.is_test for measure in self.measures], dtype=bool)

    def transform(self, visits: pd.DataFrame) -> np.ndarray:
        """(visits, measures) in their own units, brain volumes adjusted for head size and sex where known."""
        values = as_numbers(visits, self.measures)
        if self.head_slopes.any():
            values -= np.nan_to_num(_head(visits) - self.head_mean) @ self.head_slopes
        return values

    def named(self, values: np.ndarray) -> pd.DataFrame:
        """Return (visits, measures) values as a table whose columns are the measures' keys."""
        return pd.DataFrame(values, columns=self.keys)

    def outside(self, visits: pd.DataFrame) -> np.ndarray:
        """(visits, measures): True where a value lies beyond every one in the training data."""
        values = as_numbers(visits, self.measures)
        return (values < self.span[0]) | (values > self.span[1])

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


def _head(visits: pd.DataFrame) -> np.ndarray:
    return as_numbers(visits, [CATALOGUE[key] for key in _HEAD])


def _slopes(head: np.ndarray, volume: np.ndarray) -> np.ndarray:
    known = ~np.isnan(volume)
    if known.sum() < MIN_MEASURED:
        return np.zeros(2)
    x = head[known] - head[known].mean(axis=0)
    spread = np.where(x.std(axis=0) > 1e-6, x.std(axis=0), np.inf)
    return np.linalg.lstsq(x / spread, volume[known] - volume[known].mean())[0] / spread


def _sign(measure: Measure, values: np.ndarray, stage: np.ndarray) -> float:
    if measure.worse != "unknown":
        return 1.0 if measure.worse == "higher" else -1.0
    known = ~np.isnan(values) & ~np.isnan(stage)
    falls = known.any() and values[known] @ (stage[known] - stage[known].mean()) < 0
    return -1.0 if falls else 1.0
