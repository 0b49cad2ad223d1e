import numpy as np
import pandas as pd
import pytest

from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.measure import Measure
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.boundary import DETECTORS
from adcdss.models.boundary.model import BoundaryModel
from adcdss.models.boundary.study import paper
from adcdss.models.boundary.study.run import run_study
from adcdss.models.method import Recipe
from tests.models.severity.makes import groups


@pytest.fixture(autouse=True)
def short_grids(monkeypatch):
    monkeypatch.setattr(
        paper, "GRIDS", {name: (kind, grid[:2]) for name, (kind, grid) in paper.GRIDS.items()}
    )


def aucs(table):
    return table.frame()["AUC"].str.split().str[0].astype(float)


def test_the_tables_by_detector_modality_rank_and_class():
    cohort = groups(150, 0)
    detectors, ranks, distances = run_study(
        cohort.with_visits(cohort.visits.drop(columns=["moca", "faq"])), 0
    )
    frame = detectors.frame().assign(AUC=aucs(detectors)).set_index("Modalities")
    assert list(frame.loc["Cognition and function", "Detector"]) == list(DETECTORS.values())
    assert frame.loc["Cognition and function", "AUC"].min() > 0.7
    assert frame.loc["History and demographics", "AUC"].max() < 0.65
    assert ranks.frame()["Measure"].iloc[-1] == "Age"
    medians = distances.frame()["Median"]
    assert medians[0] < 0 < medians[1] < medians[2]


def test_shuffled_labels_give_chance():
    """With many measures whose side is learnt, any choice made outside the folds would show."""
    rng, cohort = np.random.default_rng(0), groups(200, 0)
    noise = {f"noise{number}": rng.normal(size=200) for number in range(30)}
    visits = cohort.visits.drop(columns="age").assign(
        **noise, cdr_sb=rng.permutation(cohort.visits["cdr_sb"])
    )
    shuffled = Cohort(visits, CATALOGUE.extended(Measure(key, key, "cognitive") for key in noise))
    found = aucs(run_study(shuffled, 0)[0])
    assert found.between(0.36, 0.62).all()
    assert found.mean() == pytest.approx(0.5, abs=0.06)
    assert BoundaryModel.cross_validate(shuffled, Recipe()).card.figures["auc"].value < 0.6


def test_controls_alone_give_specificity_and_too_few_are_refused():
    visits = pd.DataFrame({"person_id": map(str, range(20)), "years": 0.0, "mmse": 30.0, "diagnosis": "cn"})
    frame = run_study(Cohort(visits), 0)[0].frame()
    assert set(frame["AUC"]) == {"n/a"}
    assert set(frame["Specificity"]) == {1}
    with pytest.raises(InvalidInput, match="20 healthy controls"):
        run_study(Cohort(visits[1:]), 0)
