import pytest

from adcdss.domain.errors import Conflict, InvalidInput
from adcdss.models.evaluation.model_card import CHOSEN_BEFOREHAND
from adcdss.services.governance import studies
from adcdss.services.governance.studies import start_study
from adcdss.services.governance.training import start_training
from db.learning import ModelVersion
from tests.governance import job, rated, shrink_the_study, train
from tests.services.matrix.governance.studies import finished_study


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB scores")
def test_a_study_runs_as_a_job_and_its_measures_become_the_recipe_until_dropped(clinic, monkeypatch):
    shrink_the_study(monkeypatch)
    cohort = clinic.cohort(rated())
    job_id = start_study(clinic.admin, cohort, "severity")
    with pytest.raises(Conflict, match="no result"):
        studies.adopt_measures(clinic.admin, job_id)
    clinic.finish_jobs()
    chosen = studies.read_study(clinic.admin, job_id).chosen_measures
    assert chosen[0] in ("mmse", "moca", "faq") and clinic.rows(ModelVersion) == []

    studies.adopt_measures(clinic.admin, job_id)
    adopted = train(clinic, cohort)
    assert adopted.recipe.measures == chosen and set(adopted.card.measures) == set(chosen)
    assert CHOSEN_BEFOREHAND in adopted.card.remarks
    assert train(clinic, cohort, method="boundary").recipe.measures is None

    studies.drop_measures(clinic.admin, "severity")
    usual = train(clinic, cohort)
    assert usual.recipe.measures is None and CHOSEN_BEFOREHAND not in usual.card.remarks


def test_a_cohort_without_the_adopted_measures_says_so(clinic):
    cohort = clinic.cohort(rated().drop(columns=["mmse", "faq"]))
    studies.adopt_measures(clinic.admin, finished_study(clinic))
    job_id = start_training(clinic.admin, cohort, ["severity"])
    clinic.finish_jobs()
    assert "Only the chosen measures count" in job(clinic, job_id).step


@pytest.mark.parametrize("study", ["severity", "boundary", "dsi", "risk", "items"])
def test_a_study_that_the_cohort_cannot_support_fails_in_words(clinic, study):
    job_id = start_study(clinic.admin, clinic.cohort(rated(8)), study)
    clinic.finish_jobs()
    assert job(clinic, job_id).status == "failed" and "with reference" not in job(clinic, job_id).step


def test_an_unknown_study_is_refused(clinic):
    with pytest.raises(InvalidInput, match="Choose a study"):
        start_study(clinic.admin, clinic.cohort(rated(8)), "astrology")
