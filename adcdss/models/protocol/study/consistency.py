"""Consistency selection: few items on which people who answer alike are in the same stage."""

import numpy as np

from adcdss.models.protocol.association import discretised
from adcdss.models.protocol.cfs import PATIENCE


def consistent_items(values: np.ndarray, stage: np.ndarray) -> np.ndarray:
    """Return a mask of the columns to keep, by forward search. A missing answer is an answer of its own."""
    codes = discretised(values, stage) + 1
    chosen, pattern = np.zeros(values.shape[1], dtype=bool), np.zeros(len(stage), dtype=int)
    best, most, stale = chosen.copy(), agreeing(pattern, stage), 0
    while stale < PATIENCE and most < len(stage) and not chosen.all():
        patterns = pattern * (codes.max() + 1) + codes.T
        counts = np.where(chosen, -1, [agreeing(each, stage) for each in patterns])
        item = counts.argmax()
        chosen[item], pattern = True, np.unique(patterns[item], return_inverse=True)[1]
        stale += 1
        if counts[item] > most:
            best, most, stale = chosen.copy(), counts[item], 0
    return best


def agreeing(pattern: np.ndarray, stage: np.ndarray) -> int:
    """Return how many people are in the commonest stage of those who share their pattern of answers."""
    stages = stage.max() + 1
    counts = np.bincount(pattern * stages + stage, minlength=(pattern.max() + 1) * stages)
    return int(counts.reshape(-1, stages).max(axis=1).sum())
