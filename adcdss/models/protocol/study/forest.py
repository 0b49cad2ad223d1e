"""The papers' random forest, which only the study uses."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from adcdss.models.standardising import standardised

TREES = 100
#: Each tree sees no more rows than this, which bounds the study's time.
MOST_ROWS = 1000


def filled(values: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Return `values` as standard scores, with gaps at the mean of the `training` rows."""
    return standardised(values, values[training])


def grow(
    values: np.ndarray, label: np.ndarray, seed: int, **hyperparameters: object
) -> RandomForestClassifier:
    """Return a fitted forest."""
    forest = RandomForestClassifier(TREES, max_samples=min(len(label), MOST_ROWS), random_state=seed)
    return forest.set_params(**hyperparameters).fit(values, label)


def forest_chances(
    values: np.ndarray,
    label: np.ndarray,
    training: np.ndarray,
    test: np.ndarray,
    seed: int,
    **hyperparameters: object,
) -> np.ndarray:
    """Return a forest's chances, (test rows, classes). They are equal where `values` has no column."""
    chances = np.zeros((np.count_nonzero(test), label.max() + 1))
    if not values.shape[1]:
        return chances + 1 / chances.shape[1]
    values = filled(values, training)
    forest = grow(values[training], label[training], seed, **hyperparameters)
    chances[:, forest.classes_] = forest.predict_proba(values[test])
    return chances
