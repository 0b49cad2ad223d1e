"""The model card: the usual consultation's protocol beside a baseline, the paper's sets and whole tests."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from adcdss.domain.measures.stages import CLASSES, classes
from adcdss.domain.modelling.card import Card, Figure, Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.modelling.protocols import USUAL_SECONDS, FollowUp, Point, Terms, duration
from adcdss.domain.results.base import Withheld
from adcdss.models.evaluation.bootstrap import figure
from adcdss.models.evaluation.metrics import hand_till_auc, share
from adcdss.models.features import MIN_MEASURED, as_numbers
from adcdss.models.method import SMALL_COHORT
from adcdss.models.protocol.baseline import Rival, plain_baseline
from adcdss.models.protocol.follow_up.followed import Followed
from adcdss.models.protocol.follow_up.schedule import follow_up_tables
from adcdss.models.protocol.logistic import OrdinalLogistic
from adcdss.models.protocol.planning import ProtocolPlanner
from adcdss.models.protocol.routes import (
    ADAPTIVE,
    FIXED,
    RouteResults,
    held_out_trials,
    outside_trials,
    routes_table,
)
from adcdss.models.protocol.training_data import MOST_PEOPLE


def usual_seconds(planner: ProtocolPlanner) -> float:
    """The usual consultation, or the shortest multiple of it that some test fits in."""
    return USUAL_SECONDS * max(np.ceil(planner.quickest(Terms()) / USUAL_SECONDS), 1)


def held_out_card(planner: ProtocolPlanner, first: Cohort) -> Card:
    """`first` holds the visits of `planner.reference`, row for row."""
    reference, terms, seconds = planner.reference, Terms(), usual_seconds(planner)
    plan, trials = planner.plan(terms, seconds), held_out_trials(planner, terms, seconds)
    chances = planner.held_out(planner.select(terms, seconds))
    card = _card(planner, seconds, reference.stage, chances, trials)
    measures = (first.catalogue["age"], *reference.features.measures)
    values = np.hstack([as_numbers(first.visits, measures[:1]), reference.values])
    ours = f"Best protocol in {duration(seconds)}", plan.seconds / 60, plan.people, plan.auc
    card.tables.insert(0, _beside([ours, plain_baseline(measures, values, reference.stage, reference.fold)]))
    card.tables.append(accuracy_against_time(planner))
    card.remarks.append(f"In {duration(seconds)}: {'; '.join(step.label for step in plan.steps)}.")
    card.remarks.extend(plan.cautions)
    return card


def outside_card(planner: ProtocolPlanner, cohort: Cohort) -> Card | Withheld:
    reference, seconds = planner.reference, usual_seconds(planner)
    chosen = planner.select(Terms(), seconds)[-1] & reference.scored
    position = {CLASSES.index(name): i for i, name in enumerate(reference.names)}
    stages = classes(cohort.visits).map(position).to_numpy(dtype=float)
    values = reference.features.transform(cohort.visits)
    rows = np.flatnonzero(~np.isnan(stages) & ~np.isnan(values[:, chosen]).all(axis=1))
    rows = rows[~cohort.visits["person_id"].iloc[rows].duplicated()]
    rows = np.random.default_rng(0).permutation(rows)[:MOST_PEOPLE]
    values, stage = np.where(reference.scored, values[rows], np.nan), stages[rows].astype(int)
    if len(stage) < MIN_MEASURED or len(set(stage)) < 2:
        return Withheld(
            f"Judging the protocol needs {MIN_MEASURED} people, in two stages or more, who have a CDR or "
            "diagnosis and took some of its tests."
        )
    tested = ~np.isnan(reference.values[:, chosen]).all(axis=1)
    model = OrdinalLogistic().fit(reference.values[tested][:, chosen], reference.stage[tested])
    trials = outside_trials(planner, seconds, values, stage)
    return _card(planner, seconds, stage, model.predict_proba(values[:, chosen]), trials)


def follow_up_card(follow_up: FollowUp, followed: Followed) -> Card:
    """For a cohort that has outcomes but no stages, and so gives no protocol for a single visit."""
    deepest = follow_up.levels[-1]
    figures = {
        "tree_auc": Figure("Meta-classifier: AUC", deepest.auc),
        "tree_accuracy": Figure("Meta-classifier: accuracy", deepest.accuracy),
        "tree_recall": Figure("Meta-classifier: recall", deepest.recall),
    }
    remark = "This cohort gives a follow-up schedule only: no protocol for one visit, and no next test."
    features, event = followed.features, followed.event.astype(int)
    baseline = plain_baseline(features.measures, followed.past[:, 0].astype(float), event, followed.fold)
    rows = [("Meta-classifier", deepest.seconds / 60, len(event), deepest.auc), baseline]
    tables = [_beside(rows), *follow_up_tables(follow_up)]
    return Card(follow_up.people, len(event), figures, features.keys, tables, [remark])


def accuracy_against_time(planner: ProtocolPlanner) -> Table:
    kinds: dict[str, Sequence[Point]] = {
        "Within a budget": planner.curve(Terms()),
        "The paper's cost-CFS": planner.curve(Terms(), True),
        "Whole instrument": planner.standards(Terms()),
    }
    rows = [(kind, p.label, p.seconds / 60, p.auc) for kind, points in kinds.items() for p in points]
    return Table.of(
        "Accuracy against time",
        pd.DataFrame(rows, columns=["Kind", "Tests", "Minutes", "AUC"]),
        "Hand-Till AUC of a logistic model. The choice of tests is redone in each fold.",
    )


def _beside(rivals: Sequence[Rival]) -> Table:
    return Table.of(
        "Beside a plain baseline",
        pd.DataFrame(rivals, columns=["Model", "Minutes", "Visits", "AUC"]),
        "The same folds of people for both. Each is judged on the visits that have a test of its own.",
    )


def _card(
    planner: ProtocolPlanner,
    seconds: float,
    stage: np.ndarray,
    chances: np.ndarray,
    trials: dict[str, RouteResults],
) -> Card:
    people, tested, adaptive = np.arange(len(stage)), ~np.isnan(chances[:, 0]), trials[ADAPTIVE]
    name = f"Best protocol in {duration(seconds)}"
    figures = {
        "auc": figure(f"{name}: AUC", hand_till_auc, people[tested], stage[tested], chances[tested]),
        "accuracy": figure(f"{name}: right stage", share, people, trials[FIXED].right),
        "adaptive_accuracy": figure("Adaptive route: right stage", share, people, adaptive.right),
        "adaptive_minutes": figure("Adaptive route: mean minutes", np.mean, people, adaptive.seconds / 60),
    }
    keys = np.array(planner.reference.features.keys)[planner.reference.scored].tolist()
    small = [f"The cohort is small: {len(stage)} people."] * (len(stage) < SMALL_COHORT)
    table = routes_table([trial.summary() for trial in trials.values()])
    return Card(len(stage), len(stage), figures, keys, [table], small)
