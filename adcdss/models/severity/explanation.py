"""One visit's estimate with everything that explains it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.measure import Measure
from adcdss.domain.measures.stages import BANDS, Scale
from adcdss.domain.results.severity import Contribution, LocalAccuracy, ScoreOnScale, SeverityResult, shown
from adcdss.models.evaluation.metrics import r2, share
from adcdss.models.features import as_numbers
from adcdss.models.method import MIN_PEOPLE
from adcdss.models.severity.inputs import Choice
from adcdss.models.severity.subset import SubsetFit
from adcdss.models.severity.training_data import RatedVisits

#: Inputs that explain less of the ratings than this get a caution.
_WEAK_R2 = 0.25


def explain(fit: SubsetFit, choice: Choice, visit: pd.DataFrame) -> SeverityResult:
    """`visit` is one row of a visit table."""
    reference, measures = fit.reference, fit.reference.features.measures
    recorded, scores = as_numbers(visit, measures)[0], reference.standard(reference.features.transform(visit))
    estimates = fit.estimate(scores)
    estimate, low, high = (float(value[0]) for value in (estimates, *fit.calibration.interval(estimates)))
    baseline, points = fit.contributions(scores[0])
    moves = [
        Contribution(label=measures[c].label, points=float(p))
        for c, p in zip(fit.columns, points, strict=True)
    ]
    accuracy = _accuracy(fit, estimate)
    tests = np.flatnonzero(reference.features.is_test & ~np.isnan(recorded)).tolist()
    unseen = _unseen_tests(reference, visit)
    return SeverityResult(
        sentence=_sentence(reference.scale, estimate, low, high),
        inputs={measures[c].key: float(recorded[c]) for c in fit.columns},
        cautions=tuple(_cautions(fit, visit, scores[0], high, accuracy)),
        estimate=estimate,
        low=low,
        high=high,
        scale=reference.scale.key,
        band=int(reference.scale.band(estimate)),
        probabilities=tuple(fit.calibration.probabilities(estimate).tolist()),
        baseline=baseline,
        contributions=tuple(sorted(moves, key=lambda move: -abs(move.points))),
        tests=(
            *(_known_score(reference, c, float(recorded[c])) for c in tests),
            *(_on_scale(m, value, m.worse == "higher", [value], None) for m, value in unseen if m.cutoffs),
        ),
        unused={measures[c].label: _why_unused(c, choice) for c in tests if c not in choice.used}
        | {measure.label: "not among the tests that the model was trained on" for measure, _ in unseen},
        accuracy=accuracy,
    )


def _sentence(scale: Scale, estimate: float, low: float, high: float) -> str:
    band, first, last = (BANDS[number].lower() for number in scale.band([estimate, low, high]))
    spans = "" if first == last else f", {first} to {last}"
    return (
        f"The scores point to the {band} band: an estimated {scale.label} of {shown(scale, estimate)} "
        f"(90% range {shown(scale, low)} to {shown(scale, high)}{spans})."
    )


def _why_unused(column: int, choice: Choice) -> str:
    if column in choice.scarce:
        return "recorded with the other tests for too few reference people"
    return "added nothing to the other tests in the reference group"


def _unseen_tests(reference: RatedVisits, visit: pd.DataFrame) -> list[tuple[Measure, float]]:
    """Recorded tests that the model lacks. Items go unmentioned, since their totals stand for them."""
    names = set(visit.columns) - {*reference.features.keys, "icv"}
    measures = [m for key, m in CATALOGUE.items() if key in names and m.is_test and not m.parent]
    values = as_numbers(visit, measures)[0].tolist()
    return [(measure, value) for measure, value in zip(measures, values, strict=True) if not np.isnan(value)]


def _known_score(reference: RatedVisits, column: int, value: float) -> ScoreOnScale:
    features = reference.features
    seen = [value, *features.span[:, column].tolist()]
    healthy = float(reference.healthy[column])
    return _on_scale(features.measures[column], value, features.signs[column] > 0, seen, healthy)


def _on_scale(
    measure: Measure, value: float, rises: bool, seen: list[float], healthy: float | None
) -> ScoreOnScale:
    """A points scale is drawn whole. A limit on a time or a biomarker only catches slips, and is far off."""
    seen = [*seen, *(cutoff.value for cutoff in measure.cutoffs)]
    if not measure.unit or healthy is None:
        seen += [limit for limit in (measure.min, measure.max) if limit is not None]
    sign = 1 if rises else -1
    reached = [cutoff for cutoff in measure.cutoffs if sign * value >= sign * cutoff.value]
    best, worst = (min(seen), max(seen))[::sign]
    return ScoreOnScale(
        key=measure.key,
        label=measure.label,
        value=value,
        unit=measure.unit,
        best=best,
        worst=worst,
        healthy=healthy,
        cutoffs=measure.cutoffs,
        reached=max(reached, key=lambda cutoff: sign * cutoff.value).meaning if reached else None,
    )


def _accuracy(fit: SubsetFit, estimate: float) -> LocalAccuracy:
    ratings, estimates, scale = fit.calibration.ratings, fit.calibration.estimates, fit.reference.scale
    explained = r2(ratings, estimates)
    return LocalAccuracy(
        people=fit.people,
        visits=len(ratings),
        r2=None if np.isnan(explained) else explained,
        mean_error=float(np.abs(ratings - estimates).mean()),
        error_nearby=fit.calibration.typical_error(estimate),
        right_band=share(scale.band(ratings) == scale.band(estimates)),
    )


def _cautions(
    fit: SubsetFit, visit: pd.DataFrame, scores: np.ndarray, high: float, accuracy: LocalAccuracy
) -> Iterator[str]:
    features, scale = fit.reference.features, fit.reference.scale
    outside = np.flatnonzero(features.outside(visit)[0] & fit.watched)
    if len(outside):
        ranges = "; ".join(
            "{} ran from {:.6g} to {:.6g}".format(features.measures[c].label, *features.span[:, c].round(2))
            for c in outside
        )
        yield f"This patient is unlike the reference group, in which {ranges}. The estimate is extrapolated."
    elif fit.is_odd(scores):
        yield "This combination of scores is rare in the reference group. Check that each is right."
    highest = float(fit.calibration.ratings.max())
    if scale.band(high) > scale.band(highest):
        yield (
            f"No reference person with these tests was rated above {scale.label} {highest:g}, "
            "so the true severity may be higher than shown."
        )
    if accuracy.people < MIN_PEOPLE:
        yield f"Only {accuracy.people} reference people had these tests, so the range is itself uncertain."
    if (accuracy.r2 or 0) < _WEAK_R2:
        yield "These tests alone say little about severity. Add a cognitive or daily-function test."
