from functools import cache

import numpy as np
import pytest

from adcdss.cohorts.synthetic import synthesise
from adcdss.domain.modelling.methods import METHODS
from adcdss.models.dsi.model import DsiModel
from adcdss.models.dsi.performance import performance
from adcdss.models.evaluation.model_card import external_card, held_out_card
from adcdss.models.method import Recipe
from adcdss.models.outcomes import present_stage, progression_outcomes
from adcdss.models.registry import model_class

KEYS = ("age", "sex", "education_years", "mmse", "faq", "lm_delayed")
COHORT, RECIPE = synthesise(300, 1), Recipe(measures=KEYS)


@cache
def card_of(method):
    return held_out_card(model_class(method), COHORT, RECIPE)


def everyone(card):
    """The figures of the first row of the first table of groups."""
    table = next(table for table in card.tables if table.key.startswith("groups_"))
    assert table.rows[0][0] == "Everyone"
    return [float(cell.split()[0]) for cell in table.rows[0][3:]]


@pytest.mark.parametrize(
    ("method", "keys"),
    [
        ("severity", ["r2"]),
        ("dsi", ["auc_diagnosis"]),
        ("risk", ["auc_5y", "expected_over_observed_5y"]),
        ("protocol", ["auc", "accuracy"]),
    ],
)
def test_the_groups_are_judged_on_the_scores_behind_the_cards_own_figures(method, keys):
    card = card_of(method)
    assert everyone(card)[: len(keys)] == [round(card.figures[key].value, 3) for key in keys]


@pytest.mark.parametrize("method", METHODS)
def test_every_figure_has_a_target_and_every_table_a_key_of_its_own(method):
    card = card_of(method)
    keys = [table.key for table in card.tables]
    assert all(figure.target for figure in card.figures.values())
    assert all(keys) and len(set(keys)) == len(keys)
    assert set(card.stand_ins) < set(card.figures)


def test_the_boundarys_groups_pool_the_folds_that_its_headline_averages():
    card = card_of("boundary")
    auc, specificity = everyone(card)
    assert auc == pytest.approx(card.figures["auc"].value, abs=0.01)
    assert specificity == round(card.figures["specificity"].value, 3)


def test_a_protocol_is_judged_by_group_on_other_people_too():
    card = external_card(model_class("protocol").train(COHORT, RECIPE), synthesise(200, 2))
    assert everyone(card) == [round(card.figures[key].value, 3) for key in ("auc", "accuracy")]


@pytest.mark.parametrize("method", METHODS)
def test_the_groups_cost_no_further_training(method, monkeypatch):
    kind = model_class(method)
    held_out = kind.cross_validate(COHORT, RECIPE)
    assert held_out.scores.index.equals(COHORT.visits.index)
    monkeypatch.setattr(kind, "cross_validate", lambda *_: held_out)
    monkeypatch.setattr(kind, "train", None)
    assert held_out_card(kind, COHORT, RECIPE) == card_of(method)


def test_a_held_out_progression_index_is_from_the_contrast_that_score_would_use():
    held_out = DsiModel.cross_validate(COHORT, RECIPE)
    index, outcomes = held_out.scores["dsi_progression"].to_numpy(), progression_outcomes(COHORT.visits)
    scored = DsiModel.train(COHORT, RECIPE).score(COHORT.visits)["dsi_progression"]
    assert (np.isnan(index) == scored.isna())[outcomes.followed].all()
    for stage in ("unimpaired", "mci"):
        label = np.where(present_stage(COHORT.visits) == stage, outcomes.label(5), np.nan)
        assert performance(label, index)[0] == held_out.card.figures[f"auc_progression_{stage}"].value
