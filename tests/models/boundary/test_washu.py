"""The figures of docs/methods/boundary.md; `-s` prints them. Ten repeats of five folds."""

import numpy as np
import pandas as pd

from adcdss.domain.measures.stages import classes
from adcdss.models.boundary.model import BoundaryModel
from adcdss.models.boundary.performance import judged_visits, rates
from adcdss.models.boundary.study.paper import PaperFit
from adcdss.models.boundary.training_data import StagedVisits, oriented
from adcdss.models.evaluation.folds import fold_of, out_of_fold
from adcdss.models.evaluation.metrics import auc, auc_within_folds
from adcdss.models.method import Recipe
from tests.reference import reference_cohort


def ours_and_the_papers(training, visits):
    model = BoundaryModel.train(training, Recipe())
    healthy_only = BoundaryModel.train(
        training.with_visits(training.visits.query("cdr_global == 0")), Recipe()
    )
    medians = training.visits[model.features.keys].median()
    filled = StagedVisits.of(model.features, training.visits.fillna(medians))
    values = oriented(model.features, visits.fillna(medians))[0]
    return pd.DataFrame(
        {
            "ours": model.score(visits)["dtb"],
            "ours, controls alone": healthy_only.score(visits)["dtb"],
            "paper, one component": PaperFit.of("mog", filled, 0, grid=[1]).novelty(values),
            "paper, tuned": PaperFit.of("mog", filled, 0).novelty(values),
        }
    )


def test_the_papers_mog_makes_half_as_many_ranking_errors_again():
    cohort = reference_cohort("washu")
    cohort = cohort.with_visits(cohort.visits.dropna(how="all", subset=[m.key for m in cohort.catalogue.own]))
    visits, stage, rows = cohort.visits, classes(cohort.visits), []
    for seed in range(10):
        fold = fold_of(visits["person_id"], stage, seed=seed)
        for name, novelty in out_of_fold(cohort, fold, ours_and_the_papers).items():
            case, score = stage.to_numpy() > 0, novelty.to_numpy()
            by_class = rates(judged_visits(visits, novelty))
            rows.append([name, auc_within_folds(case, score, fold), auc(case, score), *by_class])
    columns = ["model", "auc", "pooled", "specificity", "cdr 0.5", "cdr 1"]
    found = pd.DataFrame(rows, columns=columns).groupby("model").mean()
    print(found.round(3))
    errors = 1 - found[["auc", "pooled"]]
    assert (errors.filter(like="paper", axis=0) >= 1.5 * errors.loc["ours"]).all(axis=None)
    np.testing.assert_allclose(found["specificity"].filter(like="ours"), 0.9, atol=0.03)
