"""Cochrane's base models: one for every set of up to three tests, all from a single covariance matrix."""

from collections.abc import Iterable
from itertools import combinations, takewhile

import numpy as np

from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.measure import BACKGROUND
from adcdss.domain.modelling.protocols import Terms
from adcdss.models.protocol.follow_up.followed import Followed
from adcdss.models.protocol.menu import Menu
from adcdss.models.standardising import standardised

MOST_TESTS, MOST_TOGETHER = 12, 3
#: In rows' worth of evidence, on the latest value, the mean, the SD and the change. A course is noisier.
_RIDGE = np.array([50.0, 50.0, 500.0, 500.0])
#: Standard deviations beyond which a score counts no further.
_FARTHEST = 4


class Panels:
    """A test is a measure with those that follow from it, such as RAVLT. Every panel has the background."""

    def __init__(self, followed: Followed, terms: Terms) -> None:
        self.followed, menu = followed, Menu(followed.features.measures, terms)
        recorded = (~np.isnan(followed.past[:, 0])).sum(axis=0)
        background = np.array([measure.modality in BACKGROUND for measure in menu.measures])
        usable = menu.without_repeats((menu.allowed & ~background & (recorded > 0))[None])[0]
        family = menu.first_step(np.arange(len(usable)), np.zeros_like(menu.brings))
        heads = sorted(np.unique(family[usable]), key=lambda head: -recorded[family == head].max())
        heads = sorted(heads[:MOST_TESTS])
        if not heads:
            raise InvalidInput("The meta-classifier has no test left that has a time and may be given.")
        members = np.array([usable & (family == head) for head in heads])
        self.members, self._background = members, background
        self.labels = [_family_label(menu, each) for each in members]
        self.seconds = np.array([menu.seconds @ menu.with_needs(each) for each in members])
        sizes = range(0 if background.any() else 1, MOST_TOGETHER + 1)
        picks = [pick for size in sizes for pick in combinations(range(len(heads)), size)]
        #: (panels, tests). The last is every test together, which the tree never uses.
        self.sets = np.array([np.isin(range(len(heads)), pick) for pick in [*picks, range(len(heads))]])
        self._columns = [self.columns(each) for each in self.sets]

    def columns(self, tests: np.ndarray) -> np.ndarray:
        """Where these tests and the background lie in the flattened summaries."""
        read = np.outer(tests @ self.members, np.ones(len(_RIDGE), dtype=bool))
        read[:, 0] |= self._background
        return np.flatnonzero(read)

    def named(self, panel: int) -> tuple[str, ...]:
        return tuple(self.labels[test] for test in np.flatnonzero(self.sets[panel])) or (
            "Age and background",
        )

    def scores(self, summaries: np.ndarray, training: np.ndarray, panels: Iterable[int]) -> np.ndarray:
        """(rows, panels): ridge discriminants fitted on the `training` rows. Above zero is higher risk."""
        table = summaries.reshape(len(summaries), -1)
        table = standardised(table, table[training]).clip(-_FARTHEST, _FARTHEST)
        event, seen = self.followed.event[training], table[training]
        means = np.array([seen[event == side].sum(axis=0) / max((event == side).sum(), 1) for side in (0, 1)])
        within = seen - means[event.astype(int)]
        covariance = (within.T @ within + np.diag(np.resize(_RIDGE, table.shape[1]))) / len(seen)
        weights = [_weights(covariance, means[1] - means[0], self._columns[panel]) for panel in panels]
        return (table - means.mean(axis=0)) @ np.array(weights).T


def _weights(covariance: np.ndarray, difference: np.ndarray, columns: np.ndarray) -> np.ndarray:
    weights = np.zeros(len(difference))
    weights[columns] = np.linalg.solve(covariance[columns][:, columns], difference[columns])
    return weights


def _family_label(menu: Menu, members: np.ndarray) -> str:
    """The words that its measures' labels start with."""
    labels = [menu.measures[i].label for i in np.flatnonzero(members)]
    shared = takewhile(lambda words: len(set(words)) == 1, zip(*map(str.split, labels), strict=False))
    return " ".join(words[0] for words in shared).rstrip(",") or labels[0]
