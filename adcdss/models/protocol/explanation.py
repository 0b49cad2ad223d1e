"""The explained result for the patient in the room."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adcdss.domain.measures.stages import CLASSES, percent
from adcdss.domain.modelling.protocols import NOT_VALIDATED, Terms, duration
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.protocol import NextTest, ProtocolResult
from adcdss.models.features import as_numbers
from adcdss.models.method import SMALL_COHORT
from adcdss.models.protocol.adaptive import SETTLED, Outlook, narrowing
from adcdss.models.protocol.belief import Belief
from adcdss.models.protocol.menu import Menu
from adcdss.models.protocol.planning import ProtocolPlanner
from adcdss.models.protocol.training_data import FirstVisits

OFFERED = 5
#: With less than this of the stage's variance explained, the stage would be the cohort's, not the patient's.
LEAST_EXPLAINED = 0.1
#: How a sentence names each of CLASSES.
_IN_A_SENTENCE = ("the healthy range", "the questionable or MCI range", "the dementia range")


def advise(
    planner: ProtocolPlanner, visit: pd.DataFrame, terms: Terms, seconds_left: float = np.inf
) -> ProtocolResult | Withheld:
    """From one row of the visit table. Earlier visits' scores say nothing certain about today."""
    reference, menu = planner.reference, planner.menu(terms)
    values = reference.features.transform(visit)
    given = ~np.isnan(values)
    used = menu.without_repeats(given & reference.scored)
    belief = Belief.given(planner.fits[-1].factors, np.where(used, values, np.nan))
    outlook = Outlook.of(belief, menu, given, np.array([seconds_left]))
    offers = tuple(_offers(belief, outlook, menu, given[0]))
    if belief.variance()[0] > 1 - LEAST_EXPLAINED:
        lack = "The tests recorded say too little" if used.any() else "No test is recorded that says enough"
        start = f" Start with {_named(offers[0])}." if offers else ""
        return Withheld(f"{lack} about the stage.{start}")
    chances, recorded = belief.chances()[0], as_numbers(visit, menu.measures)[0]
    return ProtocolResult(
        sentence=_sentence(reference.classes, chances, outlook, offers),
        inputs={menu.keys[i]: float(recorded[i]) for i in np.flatnonzero(used[0])},
        cautions=tuple(_cautions(reference, menu, visit, used[0], given[0])),
        classes=reference.classes,
        stages=tuple(CLASSES[number] for number in reference.classes),
        chances=tuple(chances.tolist()),
        stage=int(chances.argmax()),
        enough=not (offers and outlook.worthwhile[0]),
        change_chance=float(outlook.change[0]),
        next_tests=offers,
        seconds=float(menu.seconds @ menu.with_needs(used[0])),
        people=len(reference.stage),
    )


def _offers(belief: Belief, outlook: Outlook, menu: Menu, given: np.ndarray) -> Iterator[NextTest]:
    value = outlook.value[0]
    for test in np.argsort(-value, kind="stable")[: min(OFFERED, np.count_nonzero(value))]:
        wanted, measure = menu.brings[test] & ~given, menu.measures[test]
        steps = sorted(np.flatnonzero(wanted), key=lambda step: menu.brings[step].sum())
        yield NextTest(
            key=measure.key,
            label=", then ".join(menu.measures[step].label for step in steps),
            seconds=float(outlook.seconds[0, test]),
            narrowing=float(narrowing(belief, belief.variance_after(outlook.precisions * wanted))[0]),
            informant=measure.informant,
            keys=tuple(menu.keys[step] for step in steps),
        )


def _named(test: NextTest) -> str:
    source = ", from the informant" if test.informant else ""
    return f"{test.label} ({duration(test.seconds)}{source})"


def _sentence(
    classes: tuple[int, ...], chances: np.ndarray, outlook: Outlook, offers: tuple[NextTest, ...]
) -> str:
    first, second = (_IN_A_SENTENCE[classes[i]] for i in np.argsort(-chances)[:2])
    stage = f"The scores best fit {first} ({percent(chances.max())})."
    if not offers:
        return f"{stage} Stop here: no further test can be given."
    if outlook.worthwhile[0]:
        narrower = f"about {max(offers[0].narrowing, 0.01):.0%}"
        return f"{stage} Give {_named(offers[0])} next: it should narrow the result by {narrower}."
    if outlook.change[0] < SETTLED:
        return f"{stage} Enough, stop here: the next best tests are unlikely to change the stage."
    return f"{stage} Stop here: it is close to {second}, and more tests would hardly settle it."


def _cautions(
    reference: FirstVisits, menu: Menu, visit: pd.DataFrame, used: np.ndarray, given: np.ndarray
) -> Iterator[str]:
    inputs = [measure for measure, is_used in zip(menu.measures, used, strict=True) if is_used]
    whole = {key for key, is_given in zip(menu.keys, given, strict=True) if is_given}
    if any(measure.parent and measure.parent not in whole for measure in inputs):
        yield NOT_VALIDATED
    if (beyond := np.flatnonzero(reference.features.outside(visit)[0] & used)).size:
        labels = ", ".join(menu.measures[i].label for i in beyond)
        yield f"Beyond every score in the reference group: {labels}."
    if absent := [number for number in range(len(CLASSES)) if number not in reference.classes]:
        yield f"The reference group has too few people in {_IN_A_SENTENCE[absent[0]]} to recognise it."
    if len(reference.stage) < SMALL_COHORT:
        yield f"The reference group is small: {len(reference.stage)} people."
