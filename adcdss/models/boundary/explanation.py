"""One patient's DtB with its bar, plot, local accuracy and cautions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adcdss.domain.measures.stages import CLASSES
from adcdss.domain.results.boundary import (
    BAR_BANDS,
    BAR_EDGES,
    Accuracy,
    BoundaryResult,
    NormedScore,
    Plane,
    Spread,
)
from adcdss.models.boundary.plane import draw_plane
from adcdss.models.boundary.region import HealthyRegion
from adcdss.models.boundary.training_data import COVARIATES, MIN_CONTROLS, StagedVisits, oriented
from adcdss.models.evaluation.metrics import auc
from adcdss.models.features import Features, as_numbers
from adcdss.models.method import MIN_PEOPLE

#: A class with fewer visits than this gets no figures.
LEAST_GROUP = 10
WEAK_AUC, MANY_FALSE_ALARMS = 0.7, 0.25
#: A single test this many healthy SDs worse than expected is named, even inside the boundary.
NOTABLE_SHORTFALL = 3.0
#: Where "far outside" starts, in healthy SDs, at the least and without a group in the dementia range.
LEAST_FAR, USUAL_FAR = 0.5, 2.0
_IN_WORDS = ("healthy people", "those questionable or with MCI", "those in the dementia range")
_SENTENCES = (
    "The results are within the healthy range{peers}.",
    "The results are outside the healthy range{peers}; so are those of one healthy person in ten.",
    "The results are far outside the healthy range{peers}.",
)


def explain(features: Features, region: HealthyRegion, history: pd.DataFrame) -> BoundaryResult:
    """The last visit must have a test."""
    values, covariates = oriented(features, history)
    now, person = values[-1:], covariates[-1:]
    tests, known = ~np.isnan(now[0]), ~np.isnan(person[0])
    dtb = float(region.distance(now, person)[0])
    rows, same_tests = comparable(region.reference, tests)
    stage, held_out = region.reference.stage[rows], region.on_tests(tests).held_out_distance(known)[rows]
    accuracy = accuracy_of(stage, held_out, same_tests, auc(stage > 0, held_out))
    spreads = spreads_of(stage, held_out)
    bar, band = place_on_bar(dtb, spreads)
    contributions = _contributions(features, region, now, person)
    adjusted = known & region.norms.slopes[:, tests].any(axis=1)
    peers = " and ".join(m.label.lower() for m, used in zip(COVARIATES, adjusted, strict=True) if used)
    used = [m for m, taken in zip(features.measures, tests, strict=True) if taken]
    inputs = used + [m for m, taken in zip(COVARIATES, adjusted, strict=True) if taken]
    return BoundaryResult(
        sentence=_SENTENCES[band].format(peers=peers and f" for this {peers}"),
        inputs=dict(zip([m.key for m in inputs], as_numbers(history, inputs)[-1].tolist(), strict=True)),
        cautions=(
            *_about_reference(region, person[0], tests),
            *about_accuracy(accuracy),
            *(_hidden_shortfalls(contributions) if band == 0 else ()),
        ),
        dtb=dtb,
        bar=bar,
        band=BAR_BANDS[band],
        accuracy=accuracy,
        plane=_plane(features, region, values, person),
        spreads=tuple(spreads.values()),
        contributions=contributions,
        modalities=tuple(dict.fromkeys(m.modality for m in used)),
        reference=f"{region.reference.controls:,} healthy controls",
    )


def comparable(reference: StagedVisits, tests: np.ndarray) -> tuple[np.ndarray, bool]:
    """The reference visits with all of these tests where there are enough, otherwise those with any."""
    taken = ~np.isnan(reference.values[:, tests])
    some, every = taken.any(axis=1), taken.all(axis=1)
    counts = [np.bincount(reference.stage[rows], minlength=len(CLASSES)) for rows in (some, every)]
    enough = bool((counts[1] >= np.where(counts[0] >= MIN_CONTROLS, MIN_CONTROLS, 0)).all())
    return (every, True) if enough else (some, False)


def _groups(stage: np.ndarray, distances: np.ndarray) -> dict[int, np.ndarray]:
    return {k: distances[stage == k] for k in range(len(CLASSES)) if (stage == k).sum() >= LEAST_GROUP}


def accuracy_of(stage: np.ndarray, beyond: np.ndarray, same_tests: bool, ranking: float) -> Accuracy:
    """`beyond` is held out and positive outside."""
    outside = {_IN_WORDS[k]: float(np.mean(group > 0)) for k, group in _groups(stage, beyond).items()}
    measured = np.count_nonzero(stage) >= LEAST_GROUP and np.isfinite(ranking)
    return Accuracy(
        auc=ranking if measured else None, outside=outside, visits=len(stage), same_tests=same_tests
    )


def spreads_of(stage: np.ndarray, distances: np.ndarray) -> dict[int, Spread]:
    return {
        k: Spread(
            group=CLASSES[k],
            visits=len(group),
            centiles=tuple(np.percentile(group, [5, 25, 50, 75, 95]).round(3).tolist()),
        )
        for k, group in _groups(stage, distances).items()
    }


def place_on_bar(dtb: float, spreads: dict[int, Spread]) -> tuple[float, int]:
    """The place on the 0-10 bar and its band. The cut-points are ordered whatever the groups look like.

    "Far outside" starts midway between the middle group's upper quartile and the worst group's lower one.
    """
    far, top = USUAL_FAR, 2 * USUAL_FAR
    if 2 in spreads:
        lower, top = spreads[2].centiles[1], spreads[2].centiles[4]
        far = max((lower + spreads[1].centiles[3]) / 2 if 1 in spreads else lower, LEAST_FAR)
    bottom = min(spreads[0].centiles[0], -LEAST_FAR) - LEAST_FAR
    place = np.interp(dtb, [bottom, 0, far, max(top, far + 1)], BAR_EDGES)
    return float(place), (dtb > 0) + (dtb > far)


def _contributions(
    features: Features, region: HealthyRegion, now: np.ndarray, person: np.ndarray
) -> tuple[NormedScore, ...]:
    """Worst first."""
    tests = np.flatnonzero(~np.isnan(now[0]))
    shortfalls, expected = region.norms.shortfalls(now, person)[0], region.norms.expected(person)[0]
    return tuple(
        NormedScore(
            label=features.measures[test].label,
            value=float(now[0, test] * features.signs[test]),
            expected=float(expected[test] * features.signs[test]),
            shortfall=float(shortfalls[test]),
            weight=float(region.weights[test] / region.weights[tests].sum()),
        )
        for test in tests[np.argsort(-shortfalls[tests], kind="stable")]
    )


def leading_pair(region: HealthyRegion, tests: np.ndarray) -> np.ndarray:
    """The positions of the two tests that weigh most; fewer if there are not two."""
    return tests[np.argsort(-region.weights[tests], kind="stable")[:2]]


def _plane(features: Features, region: HealthyRegion, values: np.ndarray, person: np.ndarray) -> Plane | None:
    pair = leading_pair(region, np.flatnonzero(~np.isnan(values[-1])))
    if len(pair) < 2:
        return None

    def beyond(points: np.ndarray) -> np.ndarray:
        return region.on_tests(pair).distance(points, person.repeat(len(points), axis=0))

    return draw_plane(features, region.reference, pair, values, beyond)


def _about_reference(region: HealthyRegion, person: np.ndarray, tests: np.ndarray) -> Iterator[str]:
    spans, matters = region.norms.covariate_span.T, np.count_nonzero(region.norms.slopes[:, tests], axis=1)
    for measure, value, (low, _, high), adjusts in zip(COVARIATES, person, spans, matters, strict=True):
        if np.isnan(value) and adjusts:
            yield f"{measure.label} is not recorded, so the healthy range does not allow for it."
        elif high > 0 and (value < np.floor(low) or value > np.ceil(high)):
            yield f"{measure.label} is outside the healthy controls' range, {low:.0f} to {high:.0f} years."
    if region.reference.controls < MIN_PEOPLE:
        yield f"The boundary rests on only {region.reference.controls} healthy controls."


def about_accuracy(accuracy: Accuracy) -> Iterator[str]:
    if accuracy.auc is None:
        yield "The reference group has too few impaired people to check how well these tests detect them."
    elif accuracy.auc < WEAK_AUC:
        yield "These tests tell healthy from impaired people poorly in the reference group."
    if accuracy.outside.get(_IN_WORDS[0], 0) > MANY_FALSE_ALARMS:
        yield "This boundary puts far more than one healthy person in ten outside, so do not rely on it."


def _hidden_shortfalls(contributions: tuple[NormedScore, ...]) -> Iterator[str]:
    if poor := [test.label for test in contributions if test.shortfall >= NOTABLE_SHORTFALL]:
        yield f"Much worse than expected, although the results as a whole are not: {', '.join(poor)}."
