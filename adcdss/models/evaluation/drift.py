"""How far the people whom a model now sees lie from those that it learnt from."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from adcdss.domain.measures.measure import Measure
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.modelling.monitoring import Drift
from adcdss.models.evaluation.judging import FEWEST
from adcdss.models.features import as_numbers


def drift(reference: Cohort, recent: pd.DataFrame, keys: Sequence[str]) -> Iterator[Drift]:
    """Yield the drift of each measure that enough recent people have, and that varied in the reference."""
    for key in keys:
        measure = reference.catalogue[key]
        then, now = _by_person(reference.visits, measure), _by_person(recent, measure)
        if now.dropna().index.nunique() >= FEWEST and then.std() > 0:
            yield _drift_of(measure, then, now)


def _by_person(visits: pd.DataFrame, measure: Measure) -> pd.Series:
    """Return the measure at every visit, NaN where missing, indexed by person."""
    return pd.Series(as_numbers(visits, [measure])[:, 0], visits["person_id"].to_numpy())


def _drift_of(measure: Measure, then: pd.Series, now: pd.Series) -> Drift:
    """Return one measure's drift. In the means each person weighs the same, however often seen."""
    before, after = then.dropna(), now.dropna()
    means_before, means_after = before.groupby(level=0).mean(), after.groupby(level=0).mean()
    standard_error = np.sqrt(means_after.var() / len(means_after) + means_before.var() / len(means_before))
    label = measure.label
    if len(measure.choices) == 2:
        label += f" (share {measure.choices[1]})"
    return Drift(
        label=label,
        people=len(means_after),
        reference_mean=float(means_before.mean()),
        mean=float(means_after.mean()),
        shift=float((means_after.mean() - means_before.mean()) / before.std()),
        margin=float(1.96 * (standard_error / before.std())),
        reference_missing=1 - len(before) / len(then),
        missing=1 - len(after) / len(now),
        outside=float(1 - after.between(before.min(), before.max()).mean()),
    )
