"""Boruta: keep the items that a forest finds more useful than shuffled copies of them."""

import numpy as np
from scipy.special import bdtr

from adcdss.models.protocol.study.forest import filled, grow

MOST_ROUNDS = 25
SIGNIFICANCE = 0.01


def boruta(values: np.ndarray, stage: np.ndarray, seed: int) -> np.ndarray:
    """Return a mask of the columns to keep. One still undecided at the end is kept if it won most rounds."""
    values = filled(values, np.ones(len(values), dtype=bool))
    rng = np.random.default_rng(seed)
    items = values.shape[1]
    wins = np.zeros(items, dtype=int)
    confirmed = np.zeros(items, dtype=bool)
    alive = np.ones(items, dtype=bool)
    for rounds in range(1, MOST_ROUNDS + 1):
        # Rejected items keep their shadows, or the bar would fall until some lucky item cleared it.
        table = np.hstack([values[:, alive], rng.permuted(values, axis=0)])
        importance = grow(table, stage, seed + rounds, max_depth=5).feature_importances_
        beats_every_shadow = importance[:-items] > importance[-items:].max()
        wins[np.flatnonzero(alive)[beats_every_shadow]] += 1
        # A binomial test each way, with Bonferroni's correction.
        confirmed |= alive & (bdtr(rounds - wins, rounds, 0.5) < SIGNIFICANCE / items)
        alive &= confirmed | (bdtr(wins, rounds, 0.5) >= SIGNIFICANCE / items)
        if (alive == confirmed).all():
            break
    return confirmed | (alive & (wins > rounds / 2))
