"""Severity with a 90% interval, for any subset of tests."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Card
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.severity import SeverityResult
from adcdss.models.method import CrossValidation, Model, Progress, Recipe, State, silent
from adcdss.models.severity.explanation import explain
from adcdss.models.severity.inputs import Choice, InputChooser
from adcdss.models.severity.monotone import Hyperparameters
from adcdss.models.severity.subset import SubsetFit
from adcdss.models.severity.training_data import LACKS, RatedVisits, scale_of, training_visits

_CACHED_FITS = 256


class SeverityModel(Model):
    columns = ("severity", "severity_low", "severity_high", "severity_scale")

    def __init__(self, reference: RatedVisits, hyperparameters: Hyperparameters | None = None) -> None:
        """Without `hyperparameters`, they are tuned on the commonest set of measures, and serve every set."""
        self.reference = reference
        self._chooser = InputChooser(reference)
        if hyperparameters is None:
            recorded, _ = max(self._patterns(reference.values), key=lambda pattern: len(pattern[1]))
            columns = list(self._chooser.choose(recorded).used)
            hyperparameters = SubsetFit.fit(reference, columns, Hyperparameters()).regression.chosen
        self._hyperparameters = hyperparameters
        self._fit = lru_cache(_CACHED_FITS)(
            lambda used: SubsetFit.fit(reference, list(used), hyperparameters)
        )

    @classmethod
    def lacks(cls, cohort: Cohort) -> str | None:
        return None if scale_of(cohort) else LACKS

    @classmethod
    def train(cls, cohort: Cohort, recipe: Recipe) -> Self:
        rated, scale = training_visits(cohort, recipe)
        return cls(RatedVisits.fit(rated, scale, recipe))

    @classmethod
    def cross_validate(cls, cohort: Cohort, recipe: Recipe, progress: Progress = silent) -> CrossValidation:
        from adcdss.models.severity.card import cross_validated_card  # scoring is spared scikit-learn

        return cross_validated_card(cls, cohort, recipe, progress)

    def validate(self, cohort: Cohort) -> Card | Withheld:
        from adcdss.models.severity.card import external_card

        scale = self.reference.scale
        visits = cohort.visits[cohort.visits.reindex(columns=[scale.key])[scale.key].notna()]
        if not any(self._patterns(self.reference.features.transform(visits))):
            return Withheld(f"No visit has both a {scale.label} and a test that the model was trained on.")
        return external_card(self, self.reference, cohort.with_visits(visits))

    def score(self, visits: pd.DataFrame) -> pd.DataFrame:
        features = self.reference.features
        scores, outside = self.reference.standard(features.transform(visits)), features.outside(visits)
        numbers = np.full((3, len(visits)), np.nan)
        notes = np.full(len(visits), "no test that the model was trained on", dtype=object)
        # In order of their inputs, so that patterns which share a fit find it still cached.
        choices = [(self._chooser.choose(recorded), rows) for recorded, rows in self._patterns(scores)]
        for choice, rows in sorted(choices, key=lambda pair: pair[0].used):
            fit = self._fit(choice.used)
            estimates = fit.estimate(scores[rows])
            numbers[:, rows] = estimates, *fit.calibration.interval(estimates)
            unlike = (outside[rows] & fit.watched).any(axis=1)
            notes[rows] = np.where(unlike, self._note(choice, True), self._note(choice, False))
        scale = np.where(np.isnan(numbers[0]), None, self.reference.scale.key)  # type: ignore[call-overload]
        return pd.DataFrame(
            dict(zip((*self.columns, "note"), (*numbers, scale, notes), strict=True)), visits.index
        )

    def assess(self, history: pd.DataFrame) -> SeverityResult | Withheld:
        features, visit = self.reference.features, history.iloc[-1:]
        for recorded, _ in self._patterns(features.transform(visit)):
            choice = self._chooser.choose(recorded)
            return explain(self._fit(choice.used), choice, visit)
        tests = [measure.label for measure in features.measures if measure.is_test]
        return Withheld(
            f"Severity needs a test that the model was trained on, such as {', '.join(tests[:4])}."
        )

    def to_state(self) -> State:
        return {"reference": self.reference.to_state(), "setting": self._hyperparameters.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            reference=RatedVisits.from_state(state["reference"]),
            hyperparameters=Hyperparameters.from_state(state["setting"]),  # their name in format 1
        )

    def _patterns(self, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each distinct set of recorded measures that has a test in it, and the rows that have that set."""
        recorded = ~np.isnan(values)
        rows = np.flatnonzero(recorded[:, self.reference.features.is_test].any(axis=1))
        keys = pd.Series([pattern.tobytes() for pattern in recorded[rows]], dtype=object)
        for members in keys.groupby(keys).indices.values():
            yield recorded[rows[members[0]]], rows[members]

    def _note(self, choice: Choice, unlike: bool) -> str:
        keys = self.reference.features.keys
        notes = ["extrapolated beyond the reference group"] if unlike else []
        if choice.scarce:
            notes.append(f"too few reference people to use {', '.join(keys[c] for c in choice.scarce)}")
        return "; ".join(notes)
