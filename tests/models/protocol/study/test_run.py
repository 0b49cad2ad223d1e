import pytest

from adcdss.domain.modelling.protocols import PENALTIES
from adcdss.models.protocol.study import boruta, cost_analysis, forest
from adcdss.models.protocol.study.run import run_study
from tests.reference import reference_cohort


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(forest, "TREES", 8)
    monkeypatch.setattr(boruta, "MOST_ROUNDS", 5)
    monkeypatch.setitem(cost_analysis._HYPERPARAMETERS, "n_estimators", 8)


def frames(cohort, progress=lambda *_: None):
    return {table.title: table.frame() for table in run_study(cohort, 0, progress)}


def test_both_papers_tables_on_items(clinic_cohort):
    done = []
    tables = frames(clinic_cohort, lambda fraction, _: done.append(fraction))
    assert done == sorted(done) and done[-1] < 1
    chosen = tables["How often each item is chosen"]
    assert (chosen[["CFS", "Boruta", "Consistency"]].sum(axis=1) == chosen["In all"]).all()
    assert chosen["Key"].str.startswith("faq_").any() and "faq" not in set(chosen["Key"])
    sweep = tables["Cost-sensitive CFS over λ"]
    assert tuple(sweep["λ"]) == PENALTIES and sweep["Seconds"].iloc[-1] < sweep["Seconds"].iloc[0]
    assert len(tables["AUC of each selected set"]) == 16
    assert tables["Cost analysis: tests in order of importance"]["Minutes so far"].is_monotonic_increasing
    assert {"Meta-classifier: each level", "Tests against number of visits"} <= set(tables)


def test_whole_tests_and_no_outcomes():
    tables = frames(reference_cohort("washu"))
    assert "logical_memory_z" in set(tables["How often each item is chosen"]["Key"].head(3))
    assert "followed up" in tables["Left out for this cohort"]["Why"][0]


def test_outcomes_and_no_stages():
    tables = frames(reference_cohort("paquid"))
    assert tables["Cost analysis: tests in order of importance"]["AUC"].max() > 0.75
    assert "CDR or a diagnosis" in tables["Left out for this cohort"]["Why"][0]
