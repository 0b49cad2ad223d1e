"""The methods by name. Each is imported when first asked for, so that commands start quickly."""

from collections.abc import Callable
from importlib import import_module

from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.modelling.methods import METHODS, STUDIES
from adcdss.models.method import Model, Progress

Study = Callable[[Cohort, int, Progress], list[Table]]


def model_class(method: str) -> type[Model]:
    return getattr(import_module(f"adcdss.models.{method}.model"), f"{method.title()}Model")


def model_classes() -> dict[str, type[Model]]:
    return {method: model_class(method) for method in METHODS}


def study(name: str) -> Study:
    return import_module(f"adcdss.models.{STUDIES[name]}.study").run_study
