"""Confidence intervals by the cluster bootstrap, which resamples people and not visits."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from adcdss.domain.modelling.card import Figure

RESAMPLES = 200
#: Past this many people a resample draws this many, and its spread is scaled to the full number.
RESAMPLED_PEOPLE = 1000


def figure(
    label: str, metric: Callable[..., float], people: ArrayLike, *columns: ArrayLike, seed: int = 0
) -> Figure:
    """`metric(*columns)` with a 95% interval from resampling people. A metric gives NaN where undefined."""
    arrays = [np.asarray(column) for column in columns]
    value = float(metric(*arrays)) if len(arrays[0]) else np.nan
    if not np.isfinite(value):
        return Figure(label, None)
    person, names = pd.factorize(np.asarray(people))
    drawn = min(len(names), RESAMPLED_PEOPLE)
    draws = np.array([metric(*(a[rows] for a in arrays)) for rows in _resamples(person, drawn, seed)])
    draws = draws[np.isfinite(draws)]
    if len(draws) < RESAMPLES / 2:
        return Figure(label, value)
    low, high = value + (np.percentile(draws, [2.5, 97.5]) - value) * np.sqrt(drawn / len(names))
    return Figure(label, value, float(low), float(high))


def _resamples(person: np.ndarray, drawn: int, seed: int) -> Iterator[np.ndarray]:
    order, counts = np.argsort(person, kind="stable"), np.bincount(person)
    starts = np.cumsum(counts) - counts
    for chosen in np.random.default_rng(seed).integers(len(counts), size=(RESAMPLES, drawn)):
        sizes = counts[chosen]
        yield order[np.repeat(starts[chosen] - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())]
