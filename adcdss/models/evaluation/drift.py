"""How far the people whom a model now sees lie from those that it learnt from."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.modelling.monitoring import Drift
from adcdss.models.evaluation.judging import FEWEST
from adcdss.models.features import as_numbers


def drift(reference: Cohort, recent: pd.DataFrame, keys: Sequence[str]) -> Iterator[Drift]:
    """For each measure that enough recent people have. Each person weighs the same, however often seen."""
    measures = [reference.catalogue[key] for key in keys]
    then, now = (
        pd.DataFrame(as_numbers(visits, measures), visits["person_id"].to_numpy(), list(keys))
        for visits in (reference.visits, recent)
    )
    for measure in measures:
        before, after = then[measure.key].dropna(), now[measure.key].dropna()
        usual, people = before.groupby(level=0).mean(), after.groupby(level=0).mean()
        if len(people) >= FEWEST and before.std() > 0:
            error = np.sqrt(people.var() / len(people) + usual.var() / len(usual)) / before.std()
            yield Drift(
                label=f"{measure.label} (share {measure.choices[1]})"
                if len(measure.choices) == 2
                else measure.label,
                people=len(people),
                reference_mean=float(usual.mean()),
                mean=float(people.mean()),
                shift=float((people.mean() - usual.mean()) / before.std()),
                margin=float(1.96 * error),
                reference_missing=1 - len(before) / len(then),
                missing=1 - len(after) / len(now),
                outside=float(1 - after.between(before.min(), before.max()).mean()),
            )
