"""The meta-classifier's held-out figures by level, and the follow-up schedule (Cochrane, Tables 3 and 4)."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.protocols import FollowUp, Level, Node, Terms, schedule_sentence
from adcdss.models.evaluation.folds import FOLDS, Fold, predict_held_out
from adcdss.models.evaluation.metrics import accuracy, auc, sensitivity, specificity
from adcdss.models.protocol.follow_up.followed import MOST_VISITS, Followed, enough_people
from adcdss.models.protocol.follow_up.meta_tree import MetaTree, split_values
from adcdss.models.protocol.follow_up.panels import MOST_TOGETHER, Panels

#: A schedule whose AUC is this near to the best does about as well.
AS_GOOD = 0.01


def plan_follow_up(followed: Followed, terms: Terms) -> FollowUp:
    """Return the meta-classifier's tree, its held-out figures by level, and the lean schedule."""
    panels, event, fold = Panels(followed, terms), followed.event, followed.fold
    verdicts = _nested_verdicts(panels)
    # The last of each is the one for everyone, since no row is in that fold.
    trees = [MetaTree.grow(panels, each[fold != k], event[fold != k]) for k, each in enumerate(verdicts)]
    choices = [
        _best_of_each_size(panels, each[fold != k], event[fold != k]) for k, each in enumerate(verdicts)
    ]
    depths = range(1, max(trees[-1].depth, 1) + 1)
    levels = [_tree_level(followed, trees, verdicts[-1], depth) for depth in depths]
    schedule, lean = [], []
    for panel, row in _schedule(panels, choices):
        schedule.append(row)
        if panels.sets[panel].sum() <= MOST_TOGETHER:
            lean.append(row)
    good = [row for row in lean if row.auc >= max(row.auc for row in lean) - AS_GOOD]
    return FollowUp(
        followed.horizon,
        int(followed.person.max() + 1),
        len(np.unique(followed.person[event])),
        tuple(_nodes(panels, trees[-1], "")),
        tuple(levels),
        tuple(schedule),
        min(good, key=lambda row: (row.seconds * row.visits, -row.auc)),
        followed.years_between_visits,
    )


def follow_up_tables(follow_up: FollowUp) -> list[Table]:
    """Return the tables of the tree, of its levels and of the schedule."""

    def figures(rows: tuple[Level, ...], name: str) -> pd.DataFrame:
        return pd.DataFrame(
            [(r.name, r.visits, r.seconds / 60, r.accuracy, r.recall, r.specificity, r.auc) for r in rows],
            columns=[name, "Visits", "Minutes a visit", "Accuracy", "Recall", "Specificity", "AUC"],
        )

    nodes = pd.DataFrame(
        [(n.route, n.people_share, n.rate, n.action, n.added_seconds / 60) for n in follow_up.nodes],
        columns=["Verdicts so far", "Share of visits", "Developed dementia", "Then", "Added minutes"],
    )
    who = (
        f"Dementia within {follow_up.horizon} years of a visit, from that visit and earlier ones: "
        f"{follow_up.people} people, of whom {follow_up.events} developed it."
    )
    return [
        Table.of("tree", "Meta-classifier: the tree", nodes, who),
        Table.of(
            "tree_levels",
            "Meta-classifier: each level",
            figures(follow_up.levels, "Level").drop(columns="Visits"),
            "Minutes are for the tree shown. For the rest, it is regrown without the people it is judged on.",
        ),
        Table.of(
            "schedule",
            "Tests against number of visits",
            figures(follow_up.schedule, "Tests"),
            schedule_sentence(follow_up),
        ),
    ]


def _tree_level(followed: Followed, trees: list[MetaTree], verdicts: np.ndarray, depth: int) -> Level:
    """Return the held-out figures of following each fold's tree down to `depth`."""

    def predict(fold: Fold) -> np.ndarray:
        return trees[fold.number].follow(verdicts[fold.test], depth).T

    flagged, rate, _ = predict_held_out(followed.fold, predict).T
    # The time is that of the tree that is shown, since that is the one a clinic would follow.
    _, _, seconds = trees[-1].follow(verdicts, depth)
    return _level(f"Level {depth}", MOST_VISITS, seconds.mean(), followed.event, flagged > 0, rate)


def _nested_verdicts(panels: Panels) -> np.ndarray:
    """Return (FOLDS + 1, rows, panels): [k] is from models that saw neither the row's fold nor fold k."""
    fold, count = panels.followed.fold, len(panels.sets) - 1
    summaries = panels.followed.summaries(MOST_VISITS)
    verdicts = np.zeros((FOLDS + 1, len(fold), count), dtype=bool)
    for a, b in combinations(range(FOLDS + 1), 2):
        higher = panels.scores(summaries, (fold != a) & (fold != b), range(count)) > 0
        verdicts[a, fold == b], verdicts[b, fold == a] = higher[fold == b], higher[fold == a]
    return verdicts


def _best_of_each_size(panels: Panels, verdicts: np.ndarray, event: np.ndarray) -> list[int]:
    """Return the best panel of one, two and three tests by the tree's criterion, and that of all tests."""
    value = split_values(panels, verdicts, event, np.zeros(len(panels.seconds), dtype=bool))
    sizes, wanted = panels.sets[:-1].sum(axis=1), range(1, min(MOST_TOGETHER + 1, len(panels.seconds)))
    return [*(int(np.where(sizes == size, value, -1).argmax()) for size in wanted), len(panels.sets) - 1]


def _schedule(panels: Panels, choices: list[list[int]]) -> Iterator[tuple[int, Level]]:
    """Yield each chosen panel with its figures at each number of visits.

    Every row is judged on the same visits, those with the longest past, so that rows can be compared.
    """
    followed = panels.followed
    later = {count: followed.visits >= count for count in range(1, MOST_VISITS + 1)}
    most = max(n for n, rows in later.items() if enough_people(followed.person[rows], followed.event[rows]))
    scores = {visits: _held_out_scores(panels, choices, visits)[later[most]] for visits in range(1, most + 1)}
    event = followed.event[later[most]]
    for column, panel in enumerate(choices[-1]):
        name = " + ".join(panels.named(panel)) if panels.sets[panel].sum() <= MOST_TOGETHER else "All tests"
        seconds = panels.seconds @ panels.sets[panel]
        for visits, by_panel in scores.items():
            score = by_panel[:, column]
            yield panel, _level(name, visits, seconds, event, score > 0, score)


def _held_out_scores(panels: Panels, choices: list[list[int]], visits: int) -> np.ndarray:
    """Return (rows, choices) from each fold's own choice of panels, given the last so many visits."""
    summaries = panels.followed.summaries(visits)

    def fit_predict(fold: Fold) -> np.ndarray:
        return panels.scores(summaries, fold.train, choices[fold.number])[fold.test]

    return predict_held_out(panels.followed.fold, fit_predict)


def _level(
    name: str, visits: int, seconds: float, event: np.ndarray, flagged: np.ndarray, score: np.ndarray
) -> Level:
    rates = accuracy(event, flagged), sensitivity(event, flagged), specificity(event, flagged)
    return Level(name, visits, float(seconds), *rates, auc(event, score))


def _nodes(panels: Panels, branch: MetaTree, path: str) -> Iterator[Node]:
    tests = () if branch.panel is None else panels.named(branch.panel)
    yield Node(path, branch.share, branch.rate, branch.higher_risk, tests, branch.added_seconds)
    for turn, child in zip("LH", branch.children, strict=False):
        yield from _nodes(panels, child, path + turn)
