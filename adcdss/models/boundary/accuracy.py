"""How a boundary does on held-out reference visits with a patient's tests, and the cautions that follow."""

import numpy as np

from adcdss.domain.measures.stages import CLASSES, STORED_CLASS_NAMES
from adcdss.domain.results.boundary import Accuracy, Spread
from adcdss.models.boundary.training_data import HEALTHY, MIN_CONTROLS, StagedVisits

#: A class with fewer visits than this gets no figures.
LEAST_GROUP = 10
#: An AUC below the first, or a share of controls outside above the second, brings a caution.
WEAK_BOUNDARY_AUC = 0.7
HIGH_FALSE_POSITIVE_RATE = 0.25
#: Each of CLASSES within a sentence.
_CLASS_PHRASES = ("healthy people", "those questionable or with MCI", "those in the dementia range")


def comparable_visits(reference: StagedVisits, tests: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return a mask of the reference visits to judge these tests by, and whether each has all of them.

    Visits with any of the tests serve where asking for all would take a class under MIN_CONTROLS visits.
    """
    taken = ~np.isnan(reference.values[:, tests])
    with_any, with_all = taken.any(axis=1), taken.all(axis=1)
    enough_with_any = np.bincount(reference.stage[with_any], minlength=len(CLASSES)) >= MIN_CONTROLS
    enough_with_all = np.bincount(reference.stage[with_all], minlength=len(CLASSES)) >= MIN_CONTROLS
    if (enough_with_any & ~enough_with_all).any():
        return with_any, False
    return with_all, True


def accuracy_and_cautions(
    stage: np.ndarray, novelty: np.ndarray, auc: float, same_tests: bool
) -> tuple[Accuracy, tuple[str, ...]]:
    """Return the AUC with each class's share outside, and the cautions that they call for.

    `novelty` is held out and positive outside.
    """
    outside = {number: float(np.mean(group > 0)) for number, group in _by_class(stage, novelty).items()}
    measured = np.count_nonzero(stage != HEALTHY) >= LEAST_GROUP and np.isfinite(auc)
    accuracy = Accuracy(
        auc=auc if measured else None,
        outside={_CLASS_PHRASES[number]: share for number, share in outside.items()},
        visits=len(stage),
        same_tests=same_tests,
    )
    return accuracy, _cautions(accuracy.auc, false_positive_rate=outside.get(HEALTHY, 0))


def spreads_of(stage: np.ndarray, distances: np.ndarray) -> dict[int, Spread]:
    """Return the centiles of each class that is large enough, by its position in CLASSES."""
    spreads = {}
    for number, group in _by_class(stage, distances).items():
        centiles = np.percentile(group, [5, 25, 50, 75, 95]).round(3)
        spreads[number] = Spread(
            group=STORED_CLASS_NAMES[number], visits=len(group), centiles=tuple(centiles.tolist())
        )
    return spreads


def _by_class(stage: np.ndarray, values: np.ndarray) -> dict[int, np.ndarray]:
    """Return the values of each class that has LEAST_GROUP visits, by its position in CLASSES."""
    groups = {number: values[stage == number] for number in range(len(CLASSES))}
    return {number: group for number, group in groups.items() if len(group) >= LEAST_GROUP}


def _cautions(auc: float | None, false_positive_rate: float) -> tuple[str, ...]:
    cautions = []
    if auc is None:
        cautions.append(
            "The reference group has too few impaired people to check how well these tests detect them."
        )
    elif auc < WEAK_BOUNDARY_AUC:
        cautions.append("These tests tell healthy from impaired people poorly in the reference group.")
    if false_positive_rate > HIGH_FALSE_POSITIVE_RATE:
        cautions.append(
            "This boundary puts far more than one healthy person in ten outside, so do not rely on it."
        )
    return tuple(cautions)
