"""One person's latest visits as a fingerprint, with its sentences."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from adcdss.domain.measures.measure import MODALITIES, Measure
from adcdss.domain.results.dsi import BANDS, Branch, ByVisit, Fingerprint, Leaf, band_of, shown
from adcdss.domain.text import day
from adcdss.models.dsi.contrasts import POOLED
from adcdss.models.dsi.index import Tree
from adcdss.models.dsi.trained_contrast import Description, TrainedContrast
from adcdss.models.features import Features, as_numbers
from adcdss.models.method import WEAK_AUC

#: Below this share of the tests' relevance, a result comes with a caution.
THIN_EVIDENCE = 0.25


class ShownVisits:
    """The visits that a result shows, as numbers. The last is the one assessed."""

    def __init__(self, visits: pd.DataFrame, features: Features) -> None:
        self.measures = features.measures
        self.recorded = as_numbers(visits, features.measures)
        self.values = features.transform(visits)
        self.adjusted = np.count_nonzero(features.head_slopes, axis=0) > 0
        self.is_test = features.is_test


def visit_names(history: pd.DataFrame) -> list[str]:
    dates = history["visit_date"] if "visit_date" in history else pd.Series(pd.NaT, history.index)
    return [f"Visit {n}" if pd.isna(date) else day(date) for n, date in enumerate(dates, 1)]


def fingerprint(comparison: TrainedContrast, visits: ShownVisits, tree: Tree, cohort: str) -> Fingerprint:
    about, index = comparison.about, float(tree.total[-1])
    controls, cases = about.contrast.side_names
    relevance = comparison.index.relevance * visits.is_test
    present = relevance[~np.isnan(tree.fitness[-1])].sum()
    evidence = float(present and present / relevance.sum())
    return Fingerprint(
        title=about.contrast.name,
        controls=controls,
        cases=cases,
        reference=_reference(about, cohort),
        index=index,
        sentence=_sentence(about, index),
        observed=_observed(about, index, cohort),
        rates=about.rates,
        auc=about.auc,
        evidence=evidence,
        cautions=tuple(_cautions(comparison, visits, tree, evidence)),
        indices=(*_by_visit(tree.total[:-1]), index),
        branches=tuple(sorted(_branches(comparison, visits, tree), key=lambda branch: -branch.weights[-1])),
    )


def _cautions(comparison: TrainedContrast, visits: ShownVisits, tree: Tree, evidence: float) -> Iterator[str]:
    name = "progression index" if comparison.about.contrast.horizon else "impairment index"
    done = int((~np.isnan(tree.fitness[-1]) & visits.is_test).sum())
    if tree.firmness[-1] < 1:
        yield f"The tests done say little about the {name}, so it is drawn towards 0.5."
    elif done == 1:
        yield f"The {name} rests on one test, which can give an extreme value."
    elif evidence < THIN_EVIDENCE:
        yield f"The {name} rests on under a quarter of the evidence that the model can use."
    if (comparison.about.auc or 0) < WEAK_AUC:
        yield f"In the reference cohort, the {name} told the two groups apart poorly."
    if beyond := list(_beyond(comparison, visits)):
        yield f"For the {name}, the patient lies outside the reference group on: {', '.join(beyond)}."
    if comparison.about.contrast.key == POOLED:
        yield f"The {name} is not matched to the patient's stage: it compares with all who had no dementia."


def _beyond(comparison: TrainedContrast, visits: ShownVisits) -> Iterator[str]:
    turned = comparison.index.signs * visits.values[-1]
    for measure, value, curve in zip(visits.measures, turned, comparison.index.curves, strict=True):
        if curve and (value < curve.knots[0] or value > curve.knots[-1]):
            yield measure.label


def _branches(comparison: TrainedContrast, visits: ShownVisits, tree: Tree) -> Iterator[Branch]:
    for number, modality in enumerate(comparison.index.design.group_names):
        leaves = [
            _leaf(comparison, visits, tree, column)
            for column, measure in enumerate(visits.measures)
            if measure.modality == modality and comparison.index.curves[column]
        ]
        if leaves:
            yield Branch(
                label=MODALITIES[modality],
                indices=_by_visit(tree.groups[:, number]),
                weights=tuple(tree.weights[:, number].round(3).tolist()),
                leaves=tuple(sorted(leaves, key=lambda leaf: -leaf.relevance)),
            )


def _leaf(comparison: TrainedContrast, visits: ShownVisits, tree: Tree, column: int) -> Leaf:
    measure, values = visits.measures[column], visits.values[:, column]
    return Leaf(
        key=measure.key,
        label=measure.label,
        unit=measure.unit,
        relevance=round(float(comparison.index.relevance[column]), 3),
        indices=_by_visit(tree.fitness[:, column]),
        recorded=tuple(_in_words(measure, value) for value in visits.recorded[:, column].tolist()),
        values=_by_visit(values),
        adjusted=bool(visits.adjusted[column]),
        distributions=None if np.isnan(values).all() else comparison.about.distributions[column],
    )


def _by_visit(values: np.ndarray) -> ByVisit:
    return tuple(None if value != value else float(f"{value:.6g}") for value in values.tolist())


def _in_words(measure: Measure, value: float) -> str:
    if value != value:
        return ""
    if measure.choices:
        return measure.choices[int(value)]
    if measure.key == "age":
        return str(int(value))
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _sentence(about: Description, index: float) -> str:
    contrast, band = about.contrast, int(band_of(index))
    if not contrast.horizon:
        likeness: Sequence[str] = (
            "look more like those of healthy people than of people with impairment",
            "do not clearly look like those of either healthy people or people with impairment",
            "look more like those of people with impairment than of healthy people",
        )
        return f"The impairment index is {BANDS[band]} ({shown(index)}): the results {likeness[band]}."
    likeness = (
        f"look more like those of people who stayed stable than of those who developed {contrast.event}",
        f"do not clearly point towards or away from {contrast.event}",
        f"look more like those of people who developed {contrast.event} than of those who stayed stable",
    )
    return f"The progression index is {BANDS[band]} ({shown(index)}): the results {likeness[band]}."


def _observed(about: Description, index: float, cohort: str) -> str:
    contrast, band = about.contrast, BANDS[band_of(index)]
    rate = about.rates[band_of(index)]
    if rate.cases is None:
        return f"Too few {contrast.who} in {cohort} read {band} to say what that band means."
    outcome = f"developed {contrast.event}" if contrast.horizon else "were impaired"
    count = f"about {rate.cases:,}" if rate.estimated else f"{rate.cases:,}"
    return f"Of the {rate.people:,} {contrast.who} in {cohort} who read {band}, {count} {outcome}."


def _reference(about: Description, cohort: str) -> str:
    contrast, (controls, cases) = about.contrast, about.sides
    if not contrast.horizon:
        return f"Compared with {controls:,} healthy and {cases:,} impaired people in {cohort}."
    return (
        f"Compared with {contrast.who} in {cohort}: {cases:,} who developed {contrast.event} of a visit, "
        f"and {controls:,} who were followed as long and did not."
    )
