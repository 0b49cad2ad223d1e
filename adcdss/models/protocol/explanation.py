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
from adcdss.models.protocol.adaptive import SETTLED, Outlook
from adcdss.models.protocol.menu import Menu
from adcdss.models.protocol.planning import ProtocolPlanner
from adcdss.models.protocol.posterior import FactorPosterior
from adcdss.models.protocol.training_data import FirstVisits

MOST_OFFERED = 5
#: With less than this of the stage's variance explained, the stage would be the cohort's, not the patient's.
LEAST_EXPLAINED = 0.1
#: How a sentence names each of CLASSES.
_IN_A_SENTENCE = ("the healthy range", "the questionable or MCI range", "the dementia range")


def advise(
    planner: ProtocolPlanner, visit: pd.DataFrame, terms: Terms, seconds_left: float = np.inf
) -> ProtocolResult | Withheld:
    """Return the stage so far and the next tests, from one row of the visit table.

    Earlier visits' scores say nothing certain about today, so they play no part.
    """
    reference = planner.reference
    menu = planner.menu(terms)
    values = reference.features.transform(visit)[0]
    given = ~np.isnan(values)
    used = menu.without_repeats(given & reference.scored)
    # The posterior and the outlook are for many people at once. This patient is their only row.
    posterior = FactorPosterior.given(planner.fits[-1].factors, np.where(used, values, np.nan)[None])
    outlook = Outlook.of(posterior, menu, given[None], np.array([seconds_left]))
    offers = tuple(_offers(posterior, outlook, menu, given))
    if posterior.stage_variance()[0] > 1 - LEAST_EXPLAINED:
        lack = "The tests recorded say too little" if used.any() else "No test is recorded that says enough"
        start = f" Start with {_named(offers[0])}." if offers else ""
        return Withheld(f"{lack} about the stage.{start}")

    chances = posterior.chances()[0]
    recorded = as_numbers(visit, menu.measures)[0]
    return ProtocolResult(
        sentence=_sentence(reference.classes, chances, outlook, offers),
        inputs={menu.keys[test]: float(recorded[test]) for test in np.flatnonzero(used)},
        cautions=tuple(_cautions(reference, menu, visit, used, given)),
        classes=reference.classes,
        stages=tuple(CLASSES[number] for number in reference.classes),
        chances=tuple(chances.tolist()),
        stage=int(chances.argmax()),
        enough=not offers or not outlook.worthwhile[0],
        change_chance=float(outlook.change_chance[0]),
        next_tests=offers,
        seconds=float(menu.seconds @ menu.with_needs(used)),
        people=len(reference.stage),
    )


def _offers(
    posterior: FactorPosterior, outlook: Outlook, menu: Menu, given: np.ndarray
) -> Iterator[NextTest]:
    """Yield the tests that could come next, each with its prerequisites, the most gain per second first."""
    gain_per_second = outlook.gain_per_second[0]
    count = min(MOST_OFFERED, np.count_nonzero(gain_per_second))
    for test in np.argsort(-gain_per_second, kind="stable")[:count]:
        to_give = menu.brings[test] & ~given
        # A prerequisite brings fewer tests than any test that needs it.
        steps = sorted(np.flatnonzero(to_give), key=lambda step: menu.brings[step].sum())
        later_variance = posterior.stage_variance_after(np.where(to_give, outlook.precisions, 0))
        yield NextTest(
            key=menu.keys[test],
            label=", then ".join(menu.measures[step].label for step in steps),
            seconds=float(outlook.seconds[0, test]),
            narrowing=float(posterior.narrowing(later_variance)[0]),
            informant=menu.measures[test].informant,
            keys=tuple(menu.keys[step] for step in steps),
        )


def _named(test: NextTest) -> str:
    source = ", from the informant" if test.informant else ""
    return f"{test.label} ({duration(test.seconds)}{source})"


def _sentence(
    classes: tuple[int, ...], chances: np.ndarray, outlook: Outlook, offers: tuple[NextTest, ...]
) -> str:
    """Return the likeliest stage in words, with the next test or the reason to stop."""
    likeliest_first = [_IN_A_SENTENCE[classes[stage]] for stage in np.argsort(-chances)]
    stage = f"The scores best fit {likeliest_first[0]} ({percent(chances.max())})."
    if not offers:
        return f"{stage} Stop here: no further test can be given."
    if outlook.worthwhile[0]:
        narrower = f"about {max(offers[0].narrowing, 0.01):.0%}"
        return f"{stage} Give {_named(offers[0])} next: it should narrow the result by {narrower}."
    if outlook.change_chance[0] < SETTLED:
        return f"{stage} Enough, stop here: the next best tests are unlikely to change the stage."
    return f"{stage} Stop here: it is close to {likeliest_first[1]}, and more tests would hardly settle it."


def _cautions(
    reference: FirstVisits, menu: Menu, visit: pd.DataFrame, used: np.ndarray, given: np.ndarray
) -> Iterator[str]:
    used_measures = [menu.measures[test] for test in np.flatnonzero(used)]
    given_keys = {menu.keys[test] for test in np.flatnonzero(given)}
    instruments = {measure.parent for measure in used_measures if measure.parent}
    if instruments - given_keys:  # items were given apart from their whole instrument
        yield NOT_VALIDATED
    beyond = reference.features.outside(visit)[0] & used
    if beyond.any():
        labels = ", ".join(menu.measures[test].label for test in np.flatnonzero(beyond))
        yield f"Beyond every score in the reference group: {labels}."
    for number, words in enumerate(_IN_A_SENTENCE):
        if number not in reference.classes:
            yield f"The reference group has too few people in {words} to recognise it."
    if len(reference.stage) < SMALL_COHORT:
        yield f"The reference group is small: {len(reference.stage)} people."
