"""The paper's recipe: complete cases, min-max scaling, the top ten measures, a detector tuned in folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from adcdss.models.boundary.detectors import Detector, KMeansDetector, KnnDetector, MogDetector, SvddDetector
from adcdss.models.boundary.study.ranking import aggregate, filter_scores
from adcdss.models.boundary.training_data import MIN_CONTROLS, StagedVisits
from adcdss.models.evaluation.folds import person_folds
from adcdss.models.evaluation.metrics import auc

TOP = 10
#: Each detector and the values tried for its first parameter. Without cases to tune on, the first stands.
GRIDS: dict[str, tuple[type, tuple[float, ...]]] = {
    "knn": (KnnDetector, (5, 1, 2, 3, 8, 14, 25, 40)),
    "mog": (MogDetector, (1, 2, 3, 5, 8, 15)),
    "kmeans": (KMeansDetector, (3, 1, 2, 5, 8, 15, 40)),
    "svdd": (SvddDetector, (1.0, 0.1, 0.2, 0.35, 0.5, 0.75, 1.5)),
}
#: A measure is left out if needing it would leave fewer visits of a class than this, and under half of them.
ENOUGH = 100
_TUNING_CASES = 200


@dataclass(frozen=True, eq=False)
class PaperFit:
    #: The positions of the measures that were kept, best first.
    columns: np.ndarray
    low: np.ndarray
    span: np.ndarray
    detector: Detector
    hyperparameter: float

    @classmethod
    def of(
        cls, name: str, training: StagedVisits, seed: int, top: int = TOP, grid: Sequence[float] | None = None
    ) -> Self:
        """Return the named detector, fitted to the controls of `training`, which has no gaps.

        Its cases choose the measures and the hyperparameter, and never shape the fit.
        """
        columns = aggregate(filter_scores(training.values, training.stage))[:top]
        kind, usual_grid = GRIDS[name]
        values = training.values[:, columns]
        low, span = values.min(axis=0), np.ptp(values, axis=0)
        span[span == 0] = 1
        scaled = (values - low) / span
        hyperparameter = _tuned(kind, grid or usual_grid, scaled, training, seed)
        return cls(columns, low, span, kind(hyperparameter).fit(scaled[training.healthy]), hyperparameter)

    def novelty(self, values: np.ndarray) -> np.ndarray:
        """Return the score past the threshold, which has DtB's sign and costs far less. A gap gives NaN."""
        scaled = self._scaled(values)
        found = np.full(len(values), np.nan)
        complete = ~np.isnan(scaled).any(axis=1)
        if complete.any():
            found[complete] = -self.detector.decision_function(scaled[complete])
        return found

    def distance(self, values: np.ndarray) -> np.ndarray:
        return self.detector.distance(self._scaled(values))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return (values[:, self.columns] - self.low) / self.span


def _tuned(kind: type, grid: Sequence[float], scaled: np.ndarray, training: StagedVisits, seed: int) -> float:
    """Return the value of the grid with the best AUC between the inner folds' controls and the cases."""
    if len(grid) == 1 or training.healthy.all():
        return grid[0]
    controls, cases = scaled[training.healthy], scaled[~training.healthy]
    cases = np.random.default_rng(seed).permutation(cases)[:_TUNING_CASES]
    merits = np.zeros(len(grid))
    for train, test in person_folds(training.person[training.healthy], seed=seed):
        tried = np.vstack([controls[test], cases])
        is_case = np.arange(len(tried)) >= len(test)
        merits += [auc(is_case, -kind(value).fit(controls[train]).score_samples(tried)) for value in grid]
    return grid[int(merits.argmax())]


def complete_block(
    reference: StagedVisits, groups: Sequence[np.ndarray], most_visits: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return rows and columns without a gap, or None if they hold too few controls. No value is looked at.

    It starts from each group's most often taken measure, and adds the others while enough visits remain.
    """
    taken = ~np.isnan(reference.values)
    coverage = taken.sum(axis=0)
    wanted = np.concatenate(groups)
    columns = [group[coverage[group].argmax()] for group in groups]
    rows = taken[:, columns].all(axis=1)

    def controls(rows: np.ndarray) -> int:
        return len(np.unique(reference.person[rows & reference.healthy]))

    if controls(rows) < MIN_CONTROLS:
        return None
    least = np.minimum(np.bincount(reference.stage[rows]) // 2, ENOUGH)
    for column in wanted[np.argsort(-coverage[wanted], kind="stable")]:
        left = rows & taken[:, column]
        enough = (np.bincount(reference.stage[left], minlength=len(least)) >= least).all()
        if enough and controls(left) >= MIN_CONTROLS:
            rows = left
            columns.append(column)
    return _spread_over_classes(reference, np.flatnonzero(rows), most_visits), np.unique(columns)


def _spread_over_classes(reference: StagedVisits, rows: np.ndarray, most: int) -> np.ndarray:
    """Return at most `most` of these rows. A rare class keeps all of its own."""
    rows = np.random.default_rng(0).permutation(rows)
    place = np.empty(len(rows))
    for stage in np.unique(reference.stage):
        alike = reference.stage[rows] == stage
        place[alike] = np.arange(alike.sum())
    return np.sort(rows[np.argsort(place, kind="stable")[:most]])
