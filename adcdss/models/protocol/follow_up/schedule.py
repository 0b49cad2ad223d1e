"""The meta-classifier's held-out figures by level, and the follow-up schedule (Cochrane, Tables 3 and 4)."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.protocols import FollowUp, Level, Node, Terms, schedule_sentence
from adcdss.models.evaluation.folds import FOLDS
from adcdss.models.evaluation.metrics import auc, share
from adcdss.models.protocol.follow_up.followed import MOST_VISITS, Followed, enough_people
from adcdss.models.protocol.follow_up.meta_tree import MetaTree, split_values
from adcdss.models.protocol.follow_up.panels import MOST_TOGETHER, Panels

#: A schedule whose AUC is this near to the best does about as well.
AS_GOOD = 0.01
ALL_TESTS = "All tests"


def plan_follow_up(followed: Followed, terms: Terms) -> FollowUp:
    panels, event, fold = Panels(followed, terms), followed.event, followed.fold
    verdicts = _nested_verdicts(panels)
    # The last of each is the one for everyone, since no row is in that fold.
    trees = [MetaTree.grow(panels, each[fold != k], event[fold != k]) for k, each in enumerate(verdicts)]
    choices = [
        _best_of_each_size(panels, each[fold != k], event[fold != k]) for k, each in enumerate(verdicts)
    ]
    levels = []
    for depth in range(1, max(trees[-1].depth, 1) + 1):
        reached = np.empty((3, len(event)))
        for k in range(FOLDS):
            reached[:, fold == k] = trees[k].follow(verdicts[-1][fold == k], depth)
        # The time is that of the tree that is shown, since that is the one a clinic would follow.
        flagged, rate, seconds = *reached[:2], trees[-1].follow(verdicts[-1], depth)[2]
        levels.append(_level(f"Level {depth}", MOST_VISITS, seconds.mean(), event, flagged > 0, rate))
    schedule = tuple(_schedule(panels, choices))
    lean = [row for row in schedule if row.name != ALL_TESTS]
    good = [row for row in lean if row.auc >= max(row.auc for row in lean) - AS_GOOD]
    return FollowUp(
        followed.horizon,
        int(followed.person.max() + 1),
        len(np.unique(followed.person[event])),
        tuple(_nodes(panels, trees[-1], "")),
        tuple(levels),
        schedule,
        min(good, key=lambda row: (row.seconds * row.visits, -row.auc)),
        followed.years_between_visits,
    )


def follow_up_tables(follow_up: FollowUp) -> list[Table]:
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
        Table.of("Meta-classifier: the tree", nodes, who),
        Table.of(
            "Meta-classifier: each level",
            figures(follow_up.levels, "Level").drop(columns="Visits"),
            "Minutes are for the tree shown. For the rest, it is regrown without the people it is judged on.",
        ),
        Table.of(
            "Tests against number of visits",
            figures(follow_up.schedule, "Tests"),
            schedule_sentence(follow_up),
        ),
    ]


def _nested_verdicts(panels: Panels) -> np.ndarray:
    """(FOLDS + 1, rows, panels): [k] is from models that saw neither the row's own fold nor fold k."""
    fold, count = panels.followed.fold, len(panels.sets) - 1
    summaries = panels.followed.summaries(MOST_VISITS)
    verdicts = np.zeros((FOLDS + 1, len(fold), count), dtype=bool)
    for a, b in combinations(range(FOLDS + 1), 2):
        higher = panels.scores(summaries, (fold != a) & (fold != b), range(count)) > 0
        verdicts[a, fold == b], verdicts[b, fold == a] = higher[fold == b], higher[fold == a]
    return verdicts


def _best_of_each_size(panels: Panels, verdicts: np.ndarray, event: np.ndarray) -> list[int]:
    """The panels of one, two and three tests that the tree's criterion ranks first, and that of all tests."""
    value = split_values(panels, verdicts, event, np.zeros(len(panels.seconds), dtype=bool))
    sizes, wanted = panels.sets[:-1].sum(axis=1), range(1, min(MOST_TOGETHER + 1, len(panels.seconds)))
    return [*(int(np.where(sizes == size, value, -1).argmax()) for size in wanted), len(panels.sets) - 1]


def _schedule(panels: Panels, choices: list[list[int]]) -> Iterator[Level]:
    """Every row is judged on the same visits, those with the longest past, so that rows can be compared."""
    followed = panels.followed
    later = {count: followed.visits >= count for count in range(1, MOST_VISITS + 1)}
    most = max(n for n, rows in later.items() if enough_people(followed.person[rows], followed.event[rows]))
    scores = np.empty((most, len(followed.event), len(choices[-1])))
    for visits in range(1, most + 1):
        summaries = followed.summaries(visits)
        for k in range(FOLDS):
            held = followed.fold == k
            scores[visits - 1, held] = panels.scores(summaries, ~held, choices[k])[held]
    for column, panel in enumerate(choices[-1]):
        name = " + ".join(panels.named(panel)) if panels.sets[panel].sum() <= MOST_TOGETHER else ALL_TESTS
        seconds = panels.seconds @ panels.sets[panel]
        for visits, score in enumerate(scores[:, later[most], column], 1):
            yield _level(name, visits, seconds, followed.event[later[most]], score > 0, score)


def _level(
    name: str, visits: int, seconds: float, event: np.ndarray, flagged: np.ndarray, score: np.ndarray
) -> Level:
    shares = share(flagged == event), share(flagged[event]), share(~flagged[~event])
    return Level(name, visits, float(seconds), *shares, auc(event, score))


def _nodes(panels: Panels, branch: MetaTree, path: str) -> Iterator[Node]:
    tests = () if branch.panel is None else panels.named(branch.panel)
    yield Node(path, branch.share, branch.rate, branch.higher_risk, tests, branch.added_seconds)
    for turn, child in zip("LH", branch.children, strict=False):
        yield from _nodes(panels, child, path + turn)
