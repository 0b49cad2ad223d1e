"""What a protocol has to beat: age and one screening test."""

from collections.abc import Sequence

import numpy as np

from adcdss.domain.measures.measure import Measure
from adcdss.models.evaluation.metrics import hand_till_auc
from adcdss.models.features import screening_tests
from adcdss.models.protocol.logistic import OrdinalLogistic

#: A model's name, its minutes of testing, the visits that it was judged on, and its held-out AUC.
Rival = tuple[str, float, int, float]


def plain_baseline(
    measures: Sequence[Measure], values: np.ndarray, stage: np.ndarray, fold: np.ndarray
) -> Rival:
    """A logistic model on the commonest screening test, and on age where `values` has it."""
    keys, counts = [measure.key for measure in measures], (~np.isnan(values)).sum(axis=0)
    recorded = [measure for measure, count in zip(measures, counts, strict=True) if count]
    timed = [measure for measure in recorded if measure.seconds is not None]
    # A cohort whose only timed measure is the CDR has no test to offer.
    tests = screening_tests([m.key for m in timed if m.is_test] or [m.key for m in timed])
    test = max(map(keys.index, tests), key=lambda column: counts[column])
    columns = [*(keys.index(m.key) for m in recorded if m.key == "age"), test]
    tested = ~np.isnan(values[:, test])
    values, stage, fold = values[tested][:, columns], stage[tested], fold[tested]
    chances = np.zeros((len(stage), stage.max() + 1))
    for held in (fold == number for number in np.unique(fold)):
        found = OrdinalLogistic().fit(values[~held], stage[~held]).predict_proba(values[held])
        chances[held, : found.shape[1]] = found
    name = " and ".join(measures[column].label for column in columns)
    return f"Baseline: {name}", (measures[test].seconds or 0) / 60, len(stage), hand_till_auc(stage, chances)
