"""The methods and their studies by name. Each is imported when first asked for, so commands start quickly."""

from collections.abc import Callable
from pkgutil import resolve_name

from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.method import Model, Progress

#: Given a cohort, a seed and a Progress, returns a paper's tables.
Study = Callable[[Cohort, int, Progress], list[Table]]

MODEL_PATHS = {
    "severity": "adcdss.models.severity.model:SeverityModel",
    "boundary": "adcdss.models.boundary.model:BoundaryModel",
    "dsi": "adcdss.models.dsi.model:DsiModel",
    "risk": "adcdss.models.risk.model:RiskModel",
    "protocol": "adcdss.models.protocol.model:ProtocolModel",
}
STUDY_PATHS = {
    "severity": "adcdss.models.severity.study.run:run_study",
    "boundary": "adcdss.models.boundary.study.run:run_study",
    "dsi": "adcdss.models.dsi.study.run:run_study",
    "risk": "adcdss.models.risk.study.run:run_study",
    "items": "adcdss.models.protocol.study.run:run_study",
}


def model_class(method: str) -> type[Model]:
    return resolve_name(MODEL_PATHS[method])


def model_classes() -> dict[str, type[Model]]:
    return {method: model_class(method) for method in MODEL_PATHS}


def study(name: str) -> Study:
    return resolve_name(STUDY_PATHS[name])
