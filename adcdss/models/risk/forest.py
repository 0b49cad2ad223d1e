"""The other half of the risk: small randomised trees, for thresholds and interactions.

The trees are extremely randomised (Geurts 2006) and all grow together, a level at a time. That takes a few
array operations, and leaves plain arrays to store. A level numbers its nodes across all the trees: the roots
are 0 to `trees` - 1, and node n has the children 2n and 2n + 1 in the next level.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from adcdss.models.method import State
from adcdss.models.risk.calibration import fit_slopes

_DEPTH = 6
#: An average visit weighs about 1.
_LEAST_LEAF_WEIGHT = 5
#: Each tree is grown on about this many visits at most.
_VISITS_PER_TREE = 1000
#: Visits scored out of bag at once, which bounds the memory.
_BATCH = 1000
#: Keeps a unanimous vote's log odds finite.
_VOTE_SMOOTHING = 0.02


@dataclass(frozen=True, eq=False)
class _InBag:
    """The visits that the trees grow on, with one entry for each visit in each tree."""

    tree: np.ndarray
    #: The visit's row of X.
    row: np.ndarray
    weight: np.ndarray
    #: The weight where the visit had the event, and otherwise 0.
    event_weight: np.ndarray


class MonotoneForest:
    """Trees on Poisson bootstrap samples of people, with their mean vote calibrated out of bag.

    A column marked in `monotone` cannot lower the result. That constraint flattens the votes, and the
    calibration stretches them again by as much as the out-of-bag people bear out.
    """

    #: For each level, the column of X and the threshold at which each node splits.
    split_columns_: list[np.ndarray]
    thresholds_: list[np.ndarray]
    #: Each leaf's vote: its rate of events, within what the constraints allow.
    leaves_: np.ndarray
    #: The calibration slope, on the log odds of the mean vote.
    slope_: float

    def __init__(self, trees: int = 150, monotone: np.ndarray | None = None, random_state: int = 0) -> None:
        self.trees = trees
        self.monotone = monotone
        self.random_state = random_state

    def fit_held_out(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """Fit to the rows that have weight, and return every row's out-of-bag log odds.

        Those come from the trees that did not see the row's person, whom `groups` names.
        """
        rng = np.random.default_rng(self.random_state)
        X = X.astype(np.float32)
        people, person = np.unique(groups, return_inverse=True)
        draws_per_person = min(1, _VISITS_PER_TREE / np.count_nonzero(weight))
        times_drawn = rng.poisson(draws_per_person, (len(people), self.trees)).astype(np.uint8)
        self._grow(X, _in_bag(times_drawn, person, y, weight), rng)
        log_odds = _log_odds(self._out_of_bag_votes(X, times_drawn, person))
        self.slope_ = float(fit_slopes(log_odds[:, None], y, weight, prior_precision=1)[0])
        return self.slope_ * log_odds

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Return each row's log odds, up to a constant."""
        mean_vote = self._votes(X.astype(np.float32)).mean(axis=1)
        return self.slope_ * _log_odds(mean_vote)

    def _grow(self, X: np.ndarray, bag: _InBag, rng: np.random.Generator) -> None:
        """Set the splits and the leaves of every tree."""
        monotone = np.zeros(X.shape[1], dtype=bool) if self.monotone is None else self.monotone
        self.split_columns_ = []
        self.thresholds_ = []
        node = bag.tree
        # The bounds on each node's vote, which its descendants inherit.
        lowest, highest = np.zeros(self.trees), np.ones(self.trees)
        for _ in range(_DEPTH):
            nodes = len(lowest)
            column, threshold = _best_splits(X, monotone, bag, node, nodes, rng)
            self.split_columns_.append(column)
            self.thresholds_.append(threshold)

            node = _child(node, goes_right=X[bag.row, column[node]] > threshold[node])
            events = np.bincount(node, bag.event_weight, 2 * nodes)
            weight = np.bincount(node, bag.weight, 2 * nodes)
            lowest, highest = lowest.repeat(2), highest.repeat(2)
            votes = _rate(events, weight).clip(lowest, highest)

            # All that grows on the left of a monotone split stays below all that grows on its right.
            left = 2 * np.flatnonzero(monotone[column] & np.isfinite(threshold))
            right = left + 1
            midpoint = (votes[left] + votes[right]) / 2
            highest[left] = midpoint
            lowest[right] = midpoint
        self.leaves_ = votes

    def _votes(self, X: np.ndarray) -> np.ndarray:
        """Return each tree's vote on each row, (rows, trees)."""
        node = np.broadcast_to(np.arange(self.trees), (len(X), self.trees))
        # One flat index is quicker than a row and a column.
        cells = X.ravel()
        row_start = np.arange(len(X))[:, None] * X.shape[1]
        for column, threshold in zip(self.split_columns_, self.thresholds_, strict=True):
            node = _child(node, goes_right=cells[row_start + column[node]] > threshold[node])
        return self.leaves_[node]

    def _out_of_bag_votes(self, X: np.ndarray, times_drawn: np.ndarray, person: np.ndarray) -> np.ndarray:
        """Return each row's mean vote from the trees that never drew its person."""
        mean_votes = np.empty(len(X))
        for start in range(0, len(X), _BATCH):
            rows = slice(start, start + _BATCH)
            out_of_bag = times_drawn[person[rows]] == 0
            total = (self._votes(X[rows]) * out_of_bag).sum(axis=1)
            mean_votes[rows] = total / np.maximum(out_of_bag.sum(axis=1), 1)
        return mean_votes

    def to_state(self) -> State:
        return {
            "trees": self.trees,
            "rising": self.monotone,
            "random_state": self.random_state,
            "features_": self.split_columns_,
            "thresholds_": self.thresholds_,
            "leaves_": self.leaves_,
            "slope_": self.slope_,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        forest = cls(trees=state["trees"], monotone=state["rising"], random_state=state["random_state"])
        forest.split_columns_ = state["features_"]
        forest.thresholds_ = state["thresholds_"]
        forest.leaves_ = state["leaves_"]
        forest.slope_ = state["slope_"]
        return forest


def _in_bag(times_drawn: np.ndarray, person: np.ndarray, y: np.ndarray, weight: np.ndarray) -> _InBag:
    """Return the drawn people's visits that have weight. `times_drawn` is (people, trees)."""
    labelled = np.flatnonzero(weight)
    tree, position = np.nonzero(times_drawn[person[labelled]].T)
    row = labelled[position]
    bag_weight = times_drawn[person[row], tree] * weight[row] / weight[labelled].mean()
    return _InBag(tree, row, bag_weight, bag_weight * y[row])


def _best_splits(
    X: np.ndarray, monotone: np.ndarray, bag: _InBag, node: np.ndarray, nodes: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the column and threshold of the best of a few random splits, for each of a level's `nodes`.

    `node` says where each entry of `bag` has got to. Where no split will do, an infinite threshold sends
    everything left.
    """
    sizes = np.bincount(node, minlength=nodes)
    node_start = np.cumsum(sizes) - sizes
    rows_by_node = bag.row[np.argsort(node.astype(np.uint16), kind="stable")]  # 16 bits get a radix sort
    node_weight = np.bincount(node, bag.weight, nodes)
    node_events = np.bincount(node, bag.event_weight, nodes)
    cells = X.ravel()
    row_start = bag.row * X.shape[1]

    best_column = np.zeros(nodes, dtype=int)
    best_threshold = np.full(nodes, np.inf, np.float32)
    best_gain = np.zeros(nodes)
    candidates = int(np.sqrt(X.shape[1])) + 2
    for _ in range(candidates):
        # A candidate cuts a random column halfway between two random visits in the node.
        column = rng.integers(X.shape[1], size=nodes)
        places_in_node = (rng.random((2, nodes)) * sizes).astype(int)
        two_rows = rows_by_node.take(node_start + places_in_node, mode="clip")
        threshold = X[two_rows, column].mean(axis=0)

        child = _child(node, goes_right=cells[row_start + column[node]] > threshold[node])
        right_weight = np.bincount(child, bag.weight, 2 * nodes)[1::2]
        right_events = np.bincount(child, bag.event_weight, 2 * nodes)[1::2]
        left_weight = node_weight - right_weight
        rate_difference = _rate(right_events, right_weight) - _rate(node_events - right_events, left_weight)
        gain = rate_difference**2 * left_weight * right_weight  # in proportion to the fall in Gini impurity

        large_enough = np.minimum(left_weight, right_weight) >= _LEAST_LEAF_WEIGHT
        keeps_direction = (rate_difference > 0) | ~monotone[column]
        better = (gain > best_gain) & large_enough & keeps_direction
        best_column[better] = column[better]
        best_threshold[better] = threshold[better]
        best_gain[better] = gain[better]
    return best_column, best_threshold


def _child(node: np.ndarray, goes_right: np.ndarray) -> np.ndarray:
    """Return each node's left child, 2n, or its right child, 2n + 1."""
    child = 2 * node
    child += goes_right  # np.where would be several times slower, in the forest's innermost step
    return child


def _rate(events: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return events / np.maximum(weight, 1e-9)


def _log_odds(votes: np.ndarray) -> np.ndarray:
    return logit((votes + _VOTE_SMOOTHING) / (1 + 2 * _VOTE_SMOOTHING))
