"""The whole model card, after TRIPOD+AI: a method's own figures, who they came from, and how groups fared."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.stages import CLASSES, classes
from adcdss.domain.modelling.card import Card, Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.base import Withheld
from adcdss.models.evaluation.folds import out_of_fold, person_folds
from adcdss.models.evaluation.judging import ENOUGH, Check, checks
from adcdss.models.method import Model, Progress, Recipe, part_of, silent
from adcdss.models.outcomes import dementia_outcomes

PEOPLE, MISSING, GROUPS = "People and events", "Missing values", "By age, sex and education"
_EVERYONE = "Everyone"
#: The groups cost a second round of fits, so it is a short one.
_FOLDS = 3
CHOSEN_BEFOREHAND = (
    "The measures were chosen before the folds were made. If a study of these same people chose them, "
    "the figures are optimistic."
)


def held_out_card(kind: type[Model], cohort: Cohort, recipe: Recipe, progress: Progress = silent) -> Card:
    card = kind.cross_validate(cohort, recipe, lambda fraction, step: progress(0.7 * fraction, step))
    if recipe.measures:
        card = replace(card, remarks=[*card.remarks, CHOSEN_BEFOREHAND])
    progress(0.7, GROUPS)
    if kind.columns:
        scores = _held_out_scores(kind, cohort, recipe, part_of(progress, 3, 4, GROUPS))
        tables = _scored_groups(cohort, scores, f"From {_FOLDS} held-out folds of their own. ")
    else:
        train, test = next(person_folds(cohort.visits["person_id"], classes(cohort.visits), 2, recipe.seed))
        model = _fitted(kind, cohort.with_visits(cohort.visits.iloc[train]), recipe)
        half = cohort.with_visits(cohort.visits.iloc[test])
        tables = _validated_groups(model, half, "Fitted on half of the people, tried on the rest. ")
    return _completed(card, cohort, list(tables))


def external_card(model: Model, cohort: Cohort) -> Card | Withheld:
    card = model.validate(cohort)
    if isinstance(card, Withheld):
        return card
    if model.columns:
        return _completed(card, cohort, list(_scored_groups(cohort, model.score(cohort.visits))))
    return _completed(card, cohort, list(_validated_groups(model, cohort)))


def _completed(card: Card, cohort: Cohort, groups: list[Table]) -> Card:
    remarks = ["Too few people are left in a held-out fold for results by age, sex and education."]
    tables = [_people(cohort), *card.tables, *groups, _missing(cohort, card.measures)]
    return replace(card, tables=tables, remarks=card.remarks + remarks * (not groups))


def _fitted(kind: type[Model], training: Cohort, recipe: Recipe) -> Model | None:
    """Near the floors, part of a cohort may be too little to train on."""
    try:
        return kind.train(training, recipe)
    except InvalidInput:
        return None


def _held_out_scores(kind: type[Model], cohort: Cohort, recipe: Recipe, progress: Progress) -> pd.DataFrame:
    def fit_predict(training: Cohort, visits: pd.DataFrame) -> pd.DataFrame:
        model = _fitted(kind, training, recipe)
        return model.score(visits) if model else pd.DataFrame(index=visits.index)

    return out_of_fold(cohort, fit_predict, classes(cohort.visits), _FOLDS, recipe.seed, progress)


def _groups(visits: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each group's rows. Age is that at the visit, so a person may pass from one age group to the next."""
    age, sex, education = (
        visits.get(key, pd.Series(np.nan, visits.index)) for key in ("age", "sex", "education_years")
    )
    groups = {
        _EVERYONE: visits["person_id"].notna(),
        "Age under 70": age < 70,
        "Age 70 to 79": age.between(70, 80, "left"),
        "Age 80 and over": age >= 80,
        "Female": sex == "female",
        "Male": sex == "male",
        "Education up to 12 years": education <= 12,
        "Education over 12 years": education > 12,
    }
    return {name: rows.to_numpy() for name, rows in groups.items() if rows.any()}


def _scored_groups(cohort: Cohort, scores: pd.DataFrame, how: str = "") -> Iterator[Table]:
    groups = _groups(cohort.visits)
    for check in checks(cohort.visits, scores):
        if check.judged.any():
            yield _check_table(check, groups, how)
            if check.outcome.startswith("Dementia"):
                return  # the longest horizon stands for the others


def _check_table(check: Check, groups: dict[str, np.ndarray], how: str) -> Table:
    rows = [
        {"Group": name, "People": check.people(group), "With the event": check.people(group & check.event)}
        | {figure.label: figure for figure in check.figures(group)}
        for name, group in groups.items()
    ]
    note = f"{how}The event: {check.outcome}. {ENOUGH}"
    return Table.of(f"{GROUPS}: {check.outcome}", pd.DataFrame(rows), note)


def _validated_groups(model: Model | None, cohort: Cohort, how: str = "") -> Iterator[Table]:
    """For a method that gives no score to each visit."""
    rows = []
    for name, group in _groups(cohort.visits).items():
        card = model and model.validate(cohort.with_visits(cohort.visits[group]))
        if isinstance(card, Card):
            leading = list(card.figures.values())[:2]
            rows.append({"Group": name, "People": card.people} | {found.label: found for found in leading})
    if rows:
        yield Table.of(GROUPS, pd.DataFrame(rows), f"{how}A group too small to judge is left out.")


def _people(cohort: Cohort) -> Table:
    visits, stage = cohort.visits, classes(cohort.visits).to_numpy()
    outcomes = dementia_outcomes(visits)
    groups = _groups(visits) | {name: stage == number for number, name in enumerate(CLASSES)}
    groups |= {"Followed up while free of dementia": outcomes.followed, "Developed dementia": outcomes.event}
    rows: list[list[str | int | float | None]] = [
        [name, len(np.unique(outcomes.person[group])), int(group.sum())] for name, group in groups.items()
    ]
    note = "The whole cohort. A person counts in each group that one of their visits is in."
    return Table(PEOPLE, ["Group", "People", "Visits"], rows, note)


def _missing(cohort: Cohort, keys: list[str]) -> Table:
    absent = cohort.visits.reindex(columns=keys).isna()
    labels = [cohort.catalogue[key].label if key in cohort.catalogue else key for key in keys]
    counts = {"Visits with a value": (~absent).sum(), "Missing, %": (100 * absent.mean()).round(1)}
    note = "The measures that the model can use."
    return Table.of(MISSING, pd.DataFrame({"Measure": labels, **counts}), note)
