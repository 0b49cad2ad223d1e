"""One measure's histograms in the two reference groups, over the same round bins."""

import numpy as np

from adcdss.domain.measures.measure import Measure
from adcdss.domain.results.dsi import Distributions

#: A value this many 5-95% ranges from the middle gets no bar, lest it squeeze all the others into one.
_OUTLIER_RANGES = 10
#: A bin's width is one of these times a power of ten.
_ROUND_WIDTHS = np.array([1, 2, 3, 5, 10])


def distributions_of(measure: Measure, values: np.ndarray, label: np.ndarray) -> Distributions:
    """Return the histograms of the controls (label 0) and the cases (1). Each side must have a value."""
    measured = ~np.isnan(values)
    controls, cases = values[measured & (label == 0)], values[measured & (label == 1)]
    width: float
    if measure.choices:
        start, width, count = -0.5, 1, len(measure.choices)
    else:
        start, width, count = _bins(np.concatenate([controls, cases]))
    edges = start + width * np.arange(count + 1)
    return Distributions(
        start=start,
        width=width,
        controls=_thousandths(controls, edges),
        cases=_thousandths(cases, edges),
        choices=measure.choices,
    )


def _thousandths(values: np.ndarray, edges: np.ndarray) -> tuple[int, ...]:
    counts, _ = np.histogram(values, edges)
    return tuple(round(1000 * count / len(values)) for count in counts)


def _bins(values: np.ndarray) -> tuple[float, float, int]:
    """Return the start, width and number of round bins over all but the far tails."""
    values = _without_outliers(values)
    low = np.quantile(values, 0.005, method="lower")
    high = np.quantile(values, 0.995, method="higher")
    wanted = np.clip(np.sqrt(len(values)) * 1.3, 10, 24)
    width = _round_width((high - low) / wanted)
    shift = 0.0
    if (values == values.round()).all():
        # Whole scores never lie on an edge.
        width = max(width, 1.0)
        shift = 0.5
    start = np.floor(low / width) * width - shift
    count = int((high - start) // width) + 1
    return float(f"{start:.12g}"), float(f"{width:.12g}"), count


def _without_outliers(values: np.ndarray) -> np.ndarray:
    inner = np.quantile(values, [0.05, 0.95])
    inner_range = np.ptp(inner)
    if inner_range == 0:
        return values
    return values[np.abs(values - inner.mean()) <= _OUTLIER_RANGES * inner_range]


def _round_width(least: float) -> float:
    """Return the smallest round width that is at least this, or 1 for 0."""
    if least == 0:
        return 1.0
    widths = 10 ** np.floor(np.log10(least)) * _ROUND_WIDTHS
    return float(widths[widths >= least][0])
