from adcdss.domain.modelling.card import Card, Figure
from adcdss.domain.modelling.comparison import paired_figures, same_outcomes


def card(label="A label", stand_ins=(), **figures):
    """Each figure is a value and a target."""
    figures = {key: Figure(label, value, target=target) for key, (value, target) in figures.items()}
    return Card(100, 100, figures, [], stand_ins=list(stand_ins))


def test_a_reworded_label_still_pairs():
    pairs, headline = paired_figures(card("R²", r2=(0.8, "cdr_sb")), card("R squared", r2=(0.7, "cdr_sb")))
    assert (list(pairs), headline) == (["r2"], "r2")


def test_the_same_label_on_another_scale_does_not():
    candidate, live = card(r2=(0.8, "cdr_sb")), card(r2=(0.7, "cdr_global"))
    assert paired_figures(candidate, live) == ({}, None)
    assert not same_outcomes(candidate, live)


def test_only_a_declared_stand_in_decides_where_the_headline_is_unmeasured():
    figures = {
        "five": (None, "dementia_5y"),
        "auc_error": (0.1, "dementia_3y"),
        "three": (0.8, "dementia_3y"),
    }
    assert paired_figures(card(stand_ins=["three"], **figures), card(**figures))[1] == "three"
    assert paired_figures(card(**figures), card(**figures))[1] is None


def test_the_live_versions_headline_decides_where_it_lacks_the_candidates():
    candidate = card(five=(0.9, "dementia_5y"), three=(0.8, "dementia_3y"))
    assert paired_figures(candidate, card(three=(0.7, "dementia_3y")))[1] == "three"
