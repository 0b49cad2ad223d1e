import numpy as np
import pytest

from adcdss.models.dsi.performance import performance
from adcdss.models.dsi.study.run import OURS, PAPER, run_study


@pytest.fixture(scope="module")
def tables(synthetic):
    first = synthetic.visits.query("years == 0")
    keys = ["person_id", "site", "years", "age", "sex", "cdr_sb", "mmse", "adas13", "faq", "csf_tau"]
    found = run_study(synthetic.with_visits(first[keys]), seed=0, repeats=1)
    return {table.title.split(": ")[1]: table.frame().set_index(table.columns[0]) for table in found}


def test_the_metrics_of_a_known_table():
    label, index = np.array([1, 1, 1, 0, 0, np.nan, 1]), np.array([0.9, 0.5, 0.2, 0.6, 0.1, 0.9, np.nan])
    assert performance(label, index) == pytest.approx([4 / 6, 7 / 12, 2 / 3, 1 / 2, 2 / 3, 1 / 2])


def test_sources_bands_and_rivals_are_compared(tables):
    table = tables["cross-validation"]
    auc, share = table["AUC"].str.split().str[0].astype(float), table["% of visits"]
    assert list(table.index[:4]) == ["Demographics", "Cognition", "Daily function", "CSF"]
    assert auc["Demographics"] < auc["CSF"] < auc[PAPER] < auc[f"{PAPER}, DSI < 0.3 or > 0.7"]
    assert share[OURS] == 100 > share[f"{OURS}, DSI < 0.3 or > 0.7"] > share[f"{OURS}, DSI < 0.2 or > 0.8"]
    assert 35 < share["CSF"] < 65
    assert auc[["Naive Bayes", "Random forest"]].min() > 0.8


def test_the_two_groups_are_described(tables):
    table = tables["the two groups"]
    assert table.loc["MMSE", "p"] < 0.001
    assert table.loc["Sex"].iloc[1].endswith("female")


def test_the_largest_site_is_set_against_the_others(tables):
    outward = tables["trained at Synthetic North, tested at the other sites"].loc[OURS]
    inward = tables["trained at the other sites, tested at Synthetic North"].loc[OURS]
    assert (outward + inward)[["Controls", "Cases"]].sum() == 500
    assert min(outward["AUC"], inward["AUC"]) > 0.8
