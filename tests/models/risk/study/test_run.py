import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.method import Recipe, silent
from adcdss.models.risk.study import pipelines, sites, visit_counts
from adcdss.models.risk.study import run as study
from adcdss.models.risk.study import sample as samples
from adcdss.models.risk.study.paper import MeanModeImputer, paper_forest, summary_features
from adcdss.models.risk.training_data import AtRiskVisits
from tests.reference import reference_cohort

COLUMNS = [
    "person_id",
    "site",
    "years",
    "age",
    "sex",
    "diagnosis",
    "mmse",
    "faq",
    "lm_delayed",
    "hippocampus",
]


@pytest.fixture(scope="module")
def tables(others):
    with pytest.MonkeyPatch.context() as patch:
        for module, name in [
            (study, "TREES"),
            (study, "KNN_TREES"),
            (study, "FEWER_TREES"),
            (sites, "FEWER_TREES"),
        ]:
            patch.setattr(module, name, 20)
        patch.setattr(pipelines, "_GRID_TREES", 10)
        patch.setattr(samples, "MOST_LABELLED", 600)
        return study.run_study(others.with_visits(others.visits[COLUMNS]), 0, silent)


def test_summaries_use_that_visit_and_earlier_ones():
    visits = pd.DataFrame({"person_id": [*"aaab"], "years": [0, 1, 3, 0.0], "mmse": [28, np.nan, 24, np.nan]})
    features = summary_features(Cohort(visits), ["mmse"])
    assert list(features) == ["mmse, mean", "mmse, SD", "mmse, change", "mmse, time span"]
    assert_allclose(features, [[28, 0, 0, 0], [28, 0, 0, 0], [26, 2, -4, 3], [np.nan] * 4])


def test_numbers_take_the_mean_and_categories_the_mode():
    X = np.array([[1, 2], [1, 3], [0, 7], [np.nan, np.nan]])
    assert_allclose(MeanModeImputer().fit_transform(X)[-1], [1, 4])


def test_affinity_propagation_keeps_one_of_each_cluster():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3)).repeat(4, axis=1) + 0.3 * rng.normal(size=(200, 12))
    assert list(pipelines.Exemplars().fit(X).kept_ // 4) == [0, 1, 2]


def test_the_study_says_that_it_sampled_and_leaves_out_scans(tables):
    assert "a random sample of" in tables[0].note and "hippocampus" not in tables[0].note
    assert (tables[0].frame()["AUC"] > 0.75).all()
    assert tables[1].frame()["Recall"].is_monotonic_decreasing
    assert tables[3].frame()["Importance"].is_monotonic_decreasing


def test_every_pipeline_is_tried(tables):
    grid = tables[2].frame()
    assert list(grid[["Imputation", "Reduction", "Classifier"]].nunique()) == [2, 3, 9] and len(grid) == 54
    assert grid["AUC"].median() > 0.75


def test_visit_counts_and_sites(tables):
    counts, pairs = tables[4].frame(), tables[5].frame()
    first = counts[counts["Visits used"] == "First"]
    assert list(first["Visits"]) == list(range(1, len(first) + 1)) and "The same" in tables[4].note
    assert len(pairs) == 16 and pairs["Forest AUC"].median() > 0.75


def test_seeing_the_future_flatters_the_papers_design(tables):
    assert tables[6].frame()["AUC"][0] > tables[0].frame()["AUC"][0] + 0.05


def test_a_cohort_without_sites_says_so(cohort):
    reference = AtRiskVisits(cohort.with_visits(cohort.visits.drop(columns="site")), Recipe())
    table = sites.site_table(reference, 0, silent)
    assert not table.rows and "two sites" in table.note


def test_visit_counts_pool_later_visits_where_no_one_visit_has_enough_events():
    cohort = reference_cohort("paquid")
    sample = samples.LabelledSample(AtRiskVisits(cohort, Recipe()), cohort.visits, 0)
    forests = [
        paper_forest(0, 10).fit(sample.X[fold.train], sample.label[fold.train]) for fold in sample.folds()
    ]
    predictors = [sample.predictor(fold) for fold in range(samples.SPLITS)]
    table = visit_counts.visit_count_table(sample, forests, predictors).frame()
    first = table[table["Visits used"] == "First"]
    assert first["Mean years spanned"].is_monotonic_increasing
    assert first["This model's AUC"].iloc[-1] > first["This model's AUC"].iloc[0] + 0.05
