import subprocess
import sys
from pkgutil import resolve_name

import pytest
from sklearn.base import BaseEstimator

from adcdss.domain.modelling.methods import METHODS, STUDIES
from adcdss.models import registry
from adcdss.models.method import Model

SCORE_WITH_EVERY_METHOD = """
from adcdss.cohorts.synthetic import synthesise
from adcdss.models import registry, scoring
from adcdss.models.method import Recipe

cohort = synthesise(250, 1)
for kind in registry.model_classes().values():
    model = kind.train(cohort, Recipe())
    model.score(cohort.visits.head(5))
    model.assess(cohort.visits.head(1))
"""


def modules_loaded_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    return subprocess.run(
        [sys.executable, "-c", script], check=True, capture_output=True, text=True
    ).stdout.split()


def test_every_method_and_study_is_registered():
    assert list(registry.MODEL_PATHS) == list(METHODS)
    assert list(registry.STUDY_PATHS) == list(STUDIES)
    assert all(issubclass(kind, Model) for kind in registry.model_classes().values())
    assert all(callable(registry.study(name)) for name in STUDIES)


def test_the_registry_imports_no_method_until_asked():
    loaded = modules_loaded_by("import adcdss.models.registry")
    assert not {f"adcdss.models.{method}" for method in METHODS} & set(loaded)


def test_training_and_scoring_load_no_study_and_no_scikit_learn():
    """import-linter says who may import a study, and cannot tell that they do so lazily."""
    loaded = modules_loaded_by(SCORE_WITH_EVERY_METHOD)
    assert [name for name in loaded if name.endswith(".study") or name == "sklearn"] == []


@pytest.mark.parametrize(
    "path",
    [
        "adcdss.models.boundary.detectors.KnnDetector",
        "adcdss.models.boundary.detectors.MogDetector",
        "adcdss.models.boundary.detectors.KMeansDetector",
        "adcdss.models.boundary.detectors.SvddDetector",
        "adcdss.models.dsi.estimator.DiseaseStateIndex",
        "adcdss.models.severity.estimator.KernelRidgeLOO",
    ],
)
def test_the_estimators_are_where_the_docs_say(path):
    assert isinstance(resolve_name(path)(), BaseEstimator)
