"""Distance to the healthy boundary, as the portal and the commands use it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.stages import classes
from adcdss.domain.modelling.card import Card
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.boundary import DEFAULT_DETECTOR, DETECTORS, BoundaryResult, DetectorResult
from adcdss.models.boundary.explanation import explain
from adcdss.models.boundary.region import HealthyRegion, fit_region
from adcdss.models.boundary.training_data import HEALTHY, MIN_CONTROLS, oriented, usable_tests
from adcdss.models.features import Features
from adcdss.models.method import CrossValidation, Model, Progress, Recipe, State, silent

_NO_TEST = f"The healthy boundary needs a test with a known impaired side that {MIN_CONTROLS} controls took."


@dataclass(frozen=True, eq=False)
class BoundaryModel(Model):
    """The default boundary, trained.

    The card and the paper's detectors need scikit-learn, so they are imported only where they are used.
    """

    columns: ClassVar[tuple[str, ...]] = ("dtb",)

    features: Features
    region: HealthyRegion

    @classmethod
    def lacks(cls, cohort: Cohort) -> str | None:
        stage = classes(cohort.visits)
        if stage.isna().all():
            # Taking an unrated clinic for healthy would draw the boundary around its patients.
            return (
                "The cohort has no CDR or diagnosis to say who is healthy; if all are controls, "
                "add a diagnosis column that reads cn."
            )
        controls = cohort.visits["person_id"][stage == HEALTHY].nunique()
        if controls < MIN_CONTROLS:
            return (
                f"The healthy boundary needs {MIN_CONTROLS} healthy controls, and the cohort has {controls}."
            )
        return None if usable_tests(cohort) else _NO_TEST

    @classmethod
    def train(cls, cohort: Cohort, recipe: Recipe) -> Self:
        features, region = fit_region(cohort, cls._tests(cohort, recipe), recipe.seed)
        return cls(features, region)

    @classmethod
    def _tests(cls, cohort: Cohort, recipe: Recipe) -> list[str]:
        """Return the recipe's usable tests, or refuse with the reason why there is none."""
        if tests := usable_tests(cohort, recipe.measures):
            return tests
        raise InvalidInput(cls.lacks(cohort) or _NO_TEST)

    @classmethod
    def cross_validate(cls, cohort: Cohort, recipe: Recipe, progress: Progress = silent) -> CrossValidation:
        from adcdss.models.boundary.card import cross_validated_card

        return cross_validated_card(cohort, cls._tests(cohort, recipe), recipe.seed, progress)

    def validate(self, cohort: Cohort) -> Card | Withheld:
        from adcdss.models.boundary.card import external_card

        return external_card(self.features, self.region, cohort)

    def score(self, visits: pd.DataFrame) -> pd.DataFrame:
        values, covariates = oriented(self.features, visits)
        dtb = self.region.distance(values, covariates)
        note = np.where(np.isnan(dtb), "no test that the healthy boundary uses", "")
        return pd.DataFrame({"dtb": dtb, "note": note}, index=visits.index)

    def assess(self, history: pd.DataFrame) -> BoundaryResult | Withheld:
        if self._has_test(history):
            return explain(self.features, self.region, history)
        weightiest = np.argsort(-self.region.weights, kind="stable")[:3]
        examples = " or ".join(self.features.measures[test].label for test in weightiest)
        return Withheld(f"The healthy boundary needs a test that its controls took, such as {examples}.")

    def compare(
        self, history: pd.DataFrame, detector: str, modalities: Collection[str]
    ) -> DetectorResult | Withheld:
        """Return the last visit's result by one of DETECTORS, on its tests of these modalities alone."""
        if detector not in DETECTORS:
            raise InvalidInput(f"The detector must be one of {', '.join(DETECTORS)}.")
        unwanted = [m.key for m in self.features.measures if m.modality not in modalities]
        history = history.drop(columns=unwanted, errors="ignore")
        if not self._has_test(history):
            return Withheld("Choose a modality in which this visit has a test.")
        if detector == DEFAULT_DETECTOR:
            return explain(self.features, self.region, history)
        from adcdss.models.boundary.chosen_detector import by_paper

        return by_paper(self.features, self.region.reference, history, detector)

    def _has_test(self, history: pd.DataFrame) -> bool:
        """Return whether the last visit has a test that the boundary uses."""
        return not np.isnan(self.features.transform(history.iloc[-1:])).all()

    def to_state(self) -> State:
        return {"features": self.features.to_state(), "region": self.region.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(Features.from_state(state["features"]), HealthyRegion.from_state(state["region"]))
