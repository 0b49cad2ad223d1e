"""Symmetric uncertainty between items and with the class, after cutting numeric items by MDL."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import entr

from adcdss.models.method import State

#: An item with no more values than this is already categorical.
MOST_CATEGORIES = 6


@dataclass(frozen=True, eq=False)
class Association:
    with_class: np.ndarray
    #: (items, items), with a zero diagonal.
    between: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, stage: np.ndarray) -> Self:
        """Each pair is measured on the people who have both. One product counts every pair's table."""
        codes = np.column_stack([discretised(values, stage), stage])
        sizes = np.maximum(codes.max(axis=0) + 1, 1)
        starts = np.cumsum(sizes) - sizes
        hot = np.zeros((len(codes), sizes.sum()), dtype=np.float32)
        person, item = np.nonzero(codes >= 0)
        hot[person, starts[item] + codes[person, item]] = 1
        cells = (hot.T @ hot).astype(float)
        margins = np.add.reduceat(cells, starts, axis=1)
        totals = np.add.reduceat(margins, starts, axis=0)
        # Each entropy is multiplied by its pair's number of people, which cancels.
        single = np.add.reduceat(entr(margins), starts, axis=0) - entr(totals)
        joint = np.add.reduceat(np.add.reduceat(entr(cells), starts, axis=0), starts, axis=1) - entr(totals)
        both = single + single.T
        uncertainty = np.divide(2 * (both - joint), both, out=np.zeros_like(both), where=both > 1e-9)
        np.fill_diagonal(uncertainty, 0)
        return cls(uncertainty[-1, :-1], uncertainty[:-1, :-1])

    def among(self, items: np.ndarray) -> Self:
        """As if no other item said anything of the class, so that none is chosen."""
        return type(self)(self.with_class * items, self.between)

    def to_state(self) -> State:
        return {"with_class": self.with_class, "between": self.between}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(with_class=state["with_class"], between=state["between"])


def discretised(values: np.ndarray, stage: np.ndarray) -> np.ndarray:
    """Category numbers from 0, and -1 where a value is missing."""
    codes = np.full(values.shape, -1)
    for column, item in enumerate(values.T):
        known = ~np.isnan(item)
        distinct, level = np.unique(item[known], return_inverse=True)
        if len(distinct) > MOST_CATEGORIES:
            counts = np.zeros((len(distinct), stage.max() + 1))
            np.add.at(counts, (level, stage[known]), 1)
            level = np.searchsorted(mdl_cuts(counts), level, side="right")
        codes[known, column] = level
    return codes


def mdl_cuts(counts: np.ndarray) -> list[int]:
    """The rows of (sorted values, classes) that start a new interval (Fayyad and Irani 1993)."""
    if len(counts) < 2:
        return []
    whole, left = counts.sum(axis=0), np.cumsum(counts, axis=0)[:-1]
    cut = int(np.argmin(total_bits(left) + total_bits(whole - left)))
    groups = np.array([whole, left[cut], whole - left[cut]])
    bits, present = total_bits(groups), (groups > 0).sum(axis=1)
    coding = np.log2(3.0 ** present[0] - 2) - (present * bits / groups.sum(axis=1)) @ [1, -1, -1]
    if bits @ [1, -1, -1] <= np.log2(whole.sum() - 1) + coding:
        return []
    cut += 1
    return [*mdl_cuts(counts[:cut]), cut, *(cut + later for later in mdl_cuts(counts[cut:]))]


def total_bits(counts: np.ndarray) -> np.ndarray:
    """The entropy of class counts along the last axis, times their number."""
    return (entr(counts).sum(axis=-1) - entr(counts.sum(axis=-1))) / np.log(2)
