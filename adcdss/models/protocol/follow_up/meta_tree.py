"""Cochrane's meta-classifier: a tree over the panels' verdicts that weighs information against time."""

from dataclasses import dataclass

import numpy as np

from adcdss.models.protocol.association import total_bits
from adcdss.models.protocol.follow_up.panels import Panels

DEPTH = 3
FEWEST_IN_BRANCH = 15
#: A split must carry this many bits in all, which chance gives about once in a thousand tries.
LEAST_BITS = 8


@dataclass(frozen=True, eq=False)
class MetaTree:
    share: float
    rate: float
    higher_risk: bool
    #: The panel to consult, and where its lower and higher verdicts lead. None at a leaf.
    panel: int | None = None
    added_seconds: float = 0
    children: tuple["MetaTree", ...] = ()

    @classmethod
    def grow(cls, panels: Panels, verdicts: np.ndarray, event: np.ndarray) -> "MetaTree":
        """`verdicts` is (rows, panels), each from a model that had not seen the row's person."""
        base = event.mean()

        def branch(rows: np.ndarray, paid: np.ndarray, depth: int) -> "MetaTree":
            share, rate = len(rows) / len(event), float(event[rows].mean())
            leaf = cls(share, rate, bool(rate > base))
            value = split_values(panels, verdicts[rows], event[rows], paid) if depth < DEPTH else np.zeros(1)
            if not value.any():
                return leaf
            best = int(value.argmax())
            tests = panels.sets[best]
            children = [
                branch(rows[verdicts[rows, best] == side], paid | tests, depth + 1) for side in (0, 1)
            ]
            # A test that cannot change the verdict is not worth its time.
            if depth and all(
                not child.children and child.higher_risk == leaf.higher_risk for child in children
            ):
                return leaf
            return cls(
                share, rate, leaf.higher_risk, best, float(panels.seconds @ (tests & ~paid)), tuple(children)
            )

        return branch(np.arange(len(event)), np.zeros(len(panels.seconds), dtype=bool), 0)

    def follow(self, verdicts: np.ndarray, depth: int) -> np.ndarray:
        """(3, rows): the verdict, the rate of dementia and the seconds spent, down to `depth`."""
        reached = np.tile([[self.higher_risk], [self.rate], [0.0]], len(verdicts))
        if depth and self.panel is not None:
            for side, child in enumerate(self.children):
                rows = verdicts[:, self.panel] == side
                reached[:, rows] = child.follow(verdicts[rows], depth - 1)
            reached[2] += self.added_seconds
        return reached

    @property
    def depth(self) -> int:
        return max((child.depth + 1 for child in self.children), default=0)


def split_values(panels: Panels, verdicts: np.ndarray, event: np.ndarray, paid: np.ndarray) -> np.ndarray:
    """Each panel's information gain over its expected seconds, or zero where its split could be chance.

    Expected seconds = the added ones + Σ P(branch) x the branch's remaining ones. A branch goes on in
    proportion to its entropy, and then pays for an average panel, less the tests that it has had.
    """
    sets, outcomes = panels.sets[: verdicts.shape[1]], np.column_stack([~event, event]).astype(float)
    higher = verdicts.T @ outcomes
    counts = np.stack([outcomes.sum(axis=0) - higher, higher], axis=1)
    left = total_bits(counts).sum(axis=1)
    gain = total_bits(outcomes.sum(axis=0)) - left
    remaining = ~(sets | paid) @ (panels.seconds * sets.mean(axis=0))
    expected = (sets & ~paid) @ panels.seconds + left / len(event) * remaining
    sound = (gain >= LEAST_BITS) & (counts.sum(axis=2).min(axis=1) >= FEWEST_IN_BRANCH)
    return sound * gain / np.maximum(expected, 1)
