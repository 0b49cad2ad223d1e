"""Severity with a 90% interval, for any subset of tests."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Card
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.severity import SeverityResult
from adcdss.models.method import CrossValidation, Model, Progress, Recipe, State, silent
from adcdss.models.severity.explanation import explain
from adcdss.models.severity.inputs import InputChoice, InputChooser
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
        self._hyperparameters = self._tune() if hyperparameters is None else hyperparameters
        fit_on = partial(SubsetFit.fit, reference, grid=self._hyperparameters)
        self._fit_on = lru_cache(_CACHED_FITS)(fit_on)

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
        ratings = cohort.visits.reindex(columns=[scale.key])[scale.key]
        visits = cohort.visits[ratings.notna()]
        if not self._has_test(self.reference.features.transform(visits)).any():
            return Withheld(f"No visit has both a {scale.label} and a test that the model was trained on.")
        return external_card(self, self.reference, cohort.with_visits(visits))

    def score(self, visits: pd.DataFrame) -> pd.DataFrame:
        features = self.reference.features
        scores = self.reference.standardise(features.transform(visits))
        outside = features.outside(visits)
        estimates, low, high = np.full((3, len(visits)), np.nan)
        notes = np.full(len(visits), "no test that the model was trained on", dtype=object)
        choices = [(self._chooser.choose(recorded), rows) for recorded, rows in self._patterns(scores)]
        # In order of their inputs, so that patterns which share a fit find it still cached.
        for choice, rows in sorted(choices, key=lambda pair: pair[0].used):
            fit = self._fit_on(choice.used)
            estimates[rows] = fit.estimate(scores[rows])
            low[rows], high[rows] = fit.calibration.interval(estimates[rows])
            extrapolated = (outside[rows] & fit.range_checked).any(axis=1)
            notes[rows] = self._note(choice, extrapolated=False)
            notes[rows[extrapolated]] = self._note(choice, extrapolated=True)
        scale = np.where(np.isnan(estimates), None, self.reference.scale.key)  # type: ignore[call-overload]
        return pd.DataFrame(
            {
                "severity": estimates,
                "severity_low": low,
                "severity_high": high,
                "severity_scale": scale,
                "note": notes,
            },
            index=visits.index,
        )

    def assess(self, history: pd.DataFrame) -> SeverityResult | Withheld:
        features = self.reference.features
        visit = history.iloc[-1:]
        values = features.transform(visit)
        if not self._has_test(values).any():
            tests = [measure.label for measure in features.measures if measure.is_test]
            return Withheld(
                f"Severity needs a test that the model was trained on, such as {', '.join(tests[:4])}."
            )
        choice = self._chooser.choose(~np.isnan(values[0]))
        return explain(self._fit_on(choice.used), choice, visit)

    def to_state(self) -> State:
        return {"reference": self.reference.to_state(), "setting": self._hyperparameters.to_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(
            reference=RatedVisits.from_state(state["reference"]),
            hyperparameters=Hyperparameters.from_state(state["setting"]),  # their name in format 1
        )

    def _tune(self) -> Hyperparameters:
        """Return the hyperparameters that do best on the reference's commonest set of measures."""
        commonest, _ = max(self._patterns(self.reference.values), key=lambda pattern: len(pattern[1]))
        inputs = self._chooser.choose(commonest).used
        return SubsetFit.fit(self.reference, inputs, Hyperparameters()).regression.chosen

    def _has_test(self, values: np.ndarray) -> np.ndarray:
        """Return a mask of the rows of (visits, measures) that have one of the model's tests."""
        recorded = ~np.isnan(values)
        return recorded[:, self.reference.features.is_test].any(axis=1)

    def _patterns(self, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each missingness pattern that has a test: a mask of the recorded measures, and its rows."""
        rows = np.flatnonzero(self._has_test(values))
        recorded = ~np.isnan(values)[rows]
        keys = pd.Series([pattern.tobytes() for pattern in recorded], dtype=object)
        for members in keys.groupby(keys).indices.values():
            yield recorded[members[0]], rows[members]

    def _note(self, choice: InputChoice, extrapolated: bool) -> str:
        notes = []
        if extrapolated:
            notes.append("extrapolated beyond the reference group")
        if choice.scarce:
            keys = self.reference.features.keys
            scarce = ", ".join(keys[column] for column in choice.scarce)
            notes.append(f"too few reference people to use {scarce}")
        return "; ".join(notes)
