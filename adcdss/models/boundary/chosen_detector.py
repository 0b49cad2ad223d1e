"""One visit by one of the paper's detectors, for a user who wants to compare them with the default."""

from functools import lru_cache

import numpy as np
import pandas as pd

from adcdss.domain.results.base import Withheld
from adcdss.domain.results.boundary import Accuracy, DetectorResult
from adcdss.models.boundary.explanation import about_accuracy, accuracy_of
from adcdss.models.boundary.plane import draw_plane
from adcdss.models.boundary.study.paper import PaperFit, complete_block
from adcdss.models.boundary.training_data import MIN_CONTROLS, StagedVisits, oriented
from adcdss.models.evaluation.folds import Fold, fold_of, predict_held_out
from adcdss.models.evaluation.metrics import auc_within_folds
from adcdss.models.features import Features, as_numbers

#: Nested cross-validation runs while the user waits.
_VISITS = 600
_BOTH_SIDES = "This boundary is closed and ignores age, so unusually good scores also fall outside it."


def by_paper(
    features: Features, reference: StagedVisits, history: pd.DataFrame, detector: str
) -> DetectorResult | Withheld:
    """Return the last visit's result by one of the paper's detectors, fitted on that visit's tests."""
    values = oriented(features, history)[0]
    tests = np.flatnonzero(~np.isnan(values[-1]))
    fitted = _fitted(reference, detector, tuple(tests))
    if fitted is None:
        return Withheld(f"This detector needs {MIN_CONTROLS} controls who took these tests.")
    columns, fit, flat, accuracy = fitted
    dtb = float(fit.distance(values[-1:, columns])[0])
    pair = columns[fit.columns[:2]]
    used = [features.measures[test] for test in columns[fit.columns]]
    cautions = [_BOTH_SIDES, *about_accuracy(accuracy)]
    if len(used) < len(tests):
        cautions.append(f"It uses {len(used)} of the {len(tests)} tests: {', '.join(m.label for m in used)}.")
    return DetectorResult(
        sentence=f"By this detector, the results are {'outside' if dtb > 0 else 'within'} the healthy range.",
        inputs=dict(zip([m.key for m in used], as_numbers(history, used)[-1].tolist(), strict=True)),
        cautions=tuple(cautions),
        dtb=dtb,
        accuracy=accuracy,
        plane=draw_plane(features, reference, pair, values, flat.beyond) if flat else None,
    )


@lru_cache(maxsize=32)
def _fitted(
    reference: StagedVisits, detector: str, tests: tuple[int, ...]
) -> tuple[np.ndarray, PaperFit, PaperFit | None, Accuracy] | None:
    """Return the usable tests, the fit on them, a fit on its leading two, and the nested accuracy."""
    block = complete_block(reference, [np.array(tests)], _VISITS)
    if block is None:
        return None
    rows, columns = block
    sample = reference.take(rows).on_tests(columns)
    fold_numbers = fold_of(sample.person, sample.stage)

    def fit_predict(fold: Fold) -> np.ndarray:
        return PaperFit.of(detector, sample.take(fold.train), 0).beyond(sample.values[fold.test])

    beyond = predict_held_out(fold_numbers, fit_predict)
    accuracy = accuracy_of(
        sample.stage, beyond, True, auc_within_folds(~sample.healthy, beyond, fold_numbers)
    )
    fit = PaperFit.of(detector, sample, 0)
    flat = PaperFit.of(detector, sample.on_tests(fit.columns[:2]), 0) if len(columns) > 1 else None
    return columns, fit, flat, accuracy
