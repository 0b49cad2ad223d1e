"""One patient's DtB with its bar, plot, local accuracy and cautions."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from adcdss.domain.measures.measure import Measure
from adcdss.domain.results.boundary import BAR_BANDS, BoundaryResult, NormedScore, Plane
from adcdss.models.boundary.accuracy import accuracy_and_cautions, comparable_visits, spreads_of
from adcdss.models.boundary.bar import INSIDE, place_on_bar
from adcdss.models.boundary.plane import draw_plane
from adcdss.models.boundary.region import HealthyRegion
from adcdss.models.boundary.training_data import COVARIATES, HEALTHY, oriented
from adcdss.models.evaluation.metrics import auc
from adcdss.models.features import Features, as_numbers
from adcdss.models.method import MIN_PEOPLE

#: A single test this many healthy SDs worse than expected is named, even inside the boundary.
NOTABLE_SHORTFALL = 3.0
#: One for each of BAR_BANDS.
_SENTENCES = (
    "The results are within the healthy range{peers}.",
    "The results are outside the healthy range{peers}; so are those of one healthy person in ten.",
    "The results are far outside the healthy range{peers}.",
)


def explain(features: Features, region: HealthyRegion, history: pd.DataFrame) -> BoundaryResult:
    """Return the default detector's result for the last visit, which must have a test."""
    all_values, all_covariates = oriented(features, history)
    values, covariates = all_values[-1:], all_covariates[-1:]
    taken, known = ~np.isnan(values[0]), ~np.isnan(covariates[0])
    dtb = float(region.distance(values, covariates)[0])

    rows, same_tests = comparable_visits(region.reference, taken)
    stage = region.reference.stage[rows]
    held_out = region.on_tests(taken).held_out_distance(known)[rows]
    held_out_auc = auc(stage != HEALTHY, held_out)
    accuracy, accuracy_cautions = accuracy_and_cautions(stage, held_out, held_out_auc, same_tests)
    spreads = spreads_of(stage, held_out)
    bar, band = place_on_bar(dtb, spreads)

    tests = list(compress(features.measures, taken))
    has_slope = np.count_nonzero(region.norms.slopes[:, taken], axis=1) > 0
    adjusted_for = list(compress(COVARIATES, known & has_slope))
    contributions = _contributions(features, region, values, covariates)
    cautions = [*_reference_cautions(region, covariates[0], has_slope), *accuracy_cautions]
    if band == INSIDE:
        cautions += _hidden_shortfalls(contributions)
    return BoundaryResult(
        sentence=_sentence(band, adjusted_for),
        inputs=recorded_inputs(history, tests + adjusted_for),
        cautions=tuple(cautions),
        dtb=dtb,
        bar=bar,
        band=BAR_BANDS[band],
        accuracy=accuracy,
        plane=_plane(features, region, all_values, covariates),
        spreads=tuple(spreads.values()),
        contributions=contributions,
        modalities=tuple(dict.fromkeys(measure.modality for measure in tests)),
        reference=f"{region.reference.controls:,} healthy controls",
    )


def recorded_inputs(history: pd.DataFrame, measures: Sequence[Measure]) -> dict[str, float]:
    """Return the last visit's values of these measures as they were recorded, by key."""
    values = as_numbers(history, measures)[-1].tolist()
    return {measure.key: value for measure, value in zip(measures, values, strict=True)}


def _sentence(band: int, adjusted_for: Sequence[Measure]) -> str:
    peers = ""
    if adjusted_for:
        peers = " for this " + " and ".join(measure.label.lower() for measure in adjusted_for)
    return _SENTENCES[band].format(peers=peers)


def _contributions(
    features: Features, region: HealthyRegion, values: np.ndarray, covariates: np.ndarray
) -> tuple[NormedScore, ...]:
    """Return each test of one visit beside its norm, worst first. Both arrays have one row."""
    tests = np.flatnonzero(~np.isnan(values[0]))
    shortfalls = region.norms.shortfalls(values, covariates)[0]
    expected = region.norms.expected(covariates)[0]
    worst_first = tests[np.argsort(-shortfalls[tests], kind="stable")]
    total_weight = region.weights[tests].sum()
    return tuple(
        NormedScore(
            label=features.measures[test].label,
            value=float(values[0, test] * features.signs[test]),
            expected=float(expected[test] * features.signs[test]),
            shortfall=float(shortfalls[test]),
            weight=float(region.weights[test] / total_weight),
        )
        for test in worst_first
    )


def _plane(
    features: Features, region: HealthyRegion, all_values: np.ndarray, covariates: np.ndarray
) -> Plane | None:
    """Return the boundary over the last visit's two weightiest tests, or None if it has only one."""
    tests = np.flatnonzero(~np.isnan(all_values[-1]))
    if len(tests) < 2:
        return None
    weightiest_first = tests[np.argsort(-region.weights[tests], kind="stable")]
    pair = weightiest_first[:2]

    def distance(points: np.ndarray) -> np.ndarray:
        return region.on_tests(pair).distance(points, covariates.repeat(len(points), axis=0))

    return draw_plane(features, region.reference, pair, all_values, distance)


def _reference_cautions(
    region: HealthyRegion, covariates: np.ndarray, has_slope: np.ndarray
) -> Iterator[str]:
    """Yield a caution for each covariate that is missing or unlike the controls', and for few controls."""
    for number, measure in enumerate(COVARIATES):
        value = covariates[number]
        low, _, high = region.norms.covariate_span[:, number]
        known_in_controls = high > 0
        if np.isnan(value) and has_slope[number]:
            yield f"{measure.label} is not recorded, so the healthy range does not allow for it."
        elif known_in_controls and (value < np.floor(low) or value > np.ceil(high)):
            yield f"{measure.label} is outside the healthy controls' range, {low:.0f} to {high:.0f} years."
    if region.reference.controls < MIN_PEOPLE:
        yield f"The boundary rests on only {region.reference.controls} healthy controls."


def _hidden_shortfalls(contributions: tuple[NormedScore, ...]) -> Iterator[str]:
    """Yield the caution that names the notably poor tests, if there are any."""
    if poor := [test.label for test in contributions if test.shortfall >= NOTABLE_SHORTFALL]:
        yield f"Much worse than expected, although the results as a whole are not: {', '.join(poor)}."
