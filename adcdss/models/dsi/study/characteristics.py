"""The paper's Table 1: each measure in the two reference groups."""

import numpy as np
import pandas as pd
from scipy import stats

from adcdss.domain.measures.measure import Measure
from adcdss.domain.modelling.card import Table
from adcdss.models.dsi.labels import ContrastGroups
from adcdss.models.dsi.training_data import ContrastCohort
from adcdss.models.features import as_numbers


def characteristics(reference: ContrastCohort, groups: ContrastGroups) -> Table:
    """Return the table from one visit a person, so that its tests of difference are on independent rows."""
    known = np.flatnonzero(groups.known)
    first = known[np.unique(groups.person[known], return_index=True)[1]]
    values = as_numbers(reference.cohort.visits.iloc[first], reference.measures)
    label = groups.label[first]
    rows = []
    for measure, column in zip(reference.measures, values.T, strict=True):
        sides = [column[(label == side) & ~np.isnan(column)] for side in (0, 1)]
        summaries = [_summary(measure, side) for side in sides]
        rows.append([measure.label, sum(map(len, sides)), *summaries, _p_value(measure, sides)])
    names = [f"{name}, n = {(label == side).sum()}" for side, name in enumerate(groups.contrast.side_names)]
    return Table.of(
        f"characteristics_{groups.contrast.key}",
        f"{groups.contrast.name}: the two groups",
        pd.DataFrame(rows, columns=["Measure", "People", *names, "p"]),
        "At each person's first visit with a known outcome. Mean ± standard deviation with Student's t-test, "
        "or a count with the chi-square test.",
    )


def _summary(measure: Measure, values: np.ndarray) -> str:
    if len(values) < 2:
        return "n/a"
    if measure.choices:
        return f"{(values == 0).sum()} ({(values == 0).mean():.0%}) {measure.choices[0]}"
    decimals = 0 if abs(values.mean()) >= 100 else 2
    return f"{values.mean():.{decimals}f} ± {values.std(ddof=1):.{decimals}f}"


def _p_value(measure: Measure, sides: list[np.ndarray]) -> float:
    if min(map(len, sides)) < 2 or not any(map(np.ptp, sides)):
        return np.nan
    if measure.choices:
        counts = [[(side == value).sum() for value in np.union1d(*sides)] for side in sides]
        return float(stats.chi2_contingency(counts).pvalue)
    moments = [moment for side in sides for moment in (side.mean(), side.std(ddof=1), len(side))]
    return float(stats.ttest_ind_from_stats(*moments).pvalue)
