"""The meta-classifier's tables, for the model card and the study (Cochrane, Tables 3 and 4)."""

from collections.abc import Sequence

import pandas as pd

from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.protocols import FollowUp, Level, schedule_sentence


def follow_up_tables(follow_up: FollowUp) -> list[Table]:
    """Return the tables of the tree, of its levels and of the schedule."""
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
            _figures(follow_up.levels, "Level").drop(columns="Visits"),
            "Minutes are for the tree shown. For the rest, it is regrown without the people it is judged on.",
        ),
        Table.of(
            "schedule",
            "Tests against number of visits",
            _figures(follow_up.schedule, "Tests"),
            schedule_sentence(follow_up),
        ),
    ]


def _figures(rows: Sequence[Level], first_heading: str) -> pd.DataFrame:
    return pd.DataFrame(
        [(r.name, r.visits, r.seconds / 60, r.accuracy, r.recall, r.specificity, r.auc) for r in rows],
        columns=[first_heading, "Visits", "Minutes a visit", "Accuracy", "Recall", "Specificity", "AUC"],
    )
