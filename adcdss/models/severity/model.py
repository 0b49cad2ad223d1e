"""Severity with a 90% interval, for any subset of tests."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.stages import Scale
from adcdss.domain.modelling.card import Card
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.severity import SeverityResult
from adcdss.models.evaluation.folds import out_of_fold
from adcdss.models.method import MIN_PEOPLE, Model, Progress, Recipe, State, silent
from adcdss.models.severity.explanation import explain
from adcdss.models.severity.inputs import Choice, InputChooser
from adcdss.models.severity.monotone import Hyperparameters
from adcdss.models.severity.subset import SubsetFit
from adcdss.models.severity.training_data import RatedVisits, rated_visits, scale_of

_LACKS = (
    f"Severity needs {MIN_PEOPLE} people with a test and a CDR-SB or global CDR at the same visit, "
    "not all rated or scoring alike."
)
_CACHED_FITS = 256


class SeverityModel(Model):
    columns = ("severity", "severity_low", "severity_high", "severity_scale")

    def __init__(self, reference: RatedVisits, setting: Hyperparameters | None = None) -> None:
        """Without a `setting`, one is tuned on the commonest set of measures. It serves every other set."""
        self.reference = reference
        self._chooser = InputChooser(reference)
        if setting is None:
            recorded, _ = max(self._patterns(reference.values), key=lambda pattern: len(pattern[1]))
            columns = list(self._chooser.choose(recorded).used)
            setting = SubsetFit.fit(reference, columns, Hyperparameters()).regression.chosen
        self._setting = setting
        self._fit = lru_cache(_CACHED_FITS)(lambda used: SubsetFit.fit(reference, list(used), setting))

    @classmethod
    def lacks(cls, cohort: Cohort) -> str | None:
        return None if scale_of(cohort) else _LACKS

    @classmethod
    def train(cls, cohort: Cohort, recipe: Recipe) -> Self:
        rated, scale = training_visits(cohort, recipe)
        return cls(RatedVisits.fit(rated, scale, recipe))

    @classmethod
    def cross_validate(cls, cohort: Cohort, recipe: Recipe, progress: Progress = silent) -> Card:
        from adcdss.models.severity.card import Trials  # it needs scikit-learn, which scoring does not

        rated, scale = training_visits(cohort, recipe)
        trials = Trials(RatedVisits.fit(rated, scale, recipe))

        def fit_predict(training: Cohort, visits: pd.DataFrame) -> pd.DataFrame:
            reference = RatedVisits.fit(training, scale, recipe)
            if not reference.features.is_test.any():  # near the floors, a fold can be left with none
                return trials.unanswered(visits)
            return trials.run(reference, cls(reference).score, visits)

        held_out = out_of_fold(
            rated, fit_predict, rated.visits[scale.key], seed=recipe.seed, progress=progress
        )
        return trials.card(rated, held_out)

    def validate(self, cohort: Cohort) -> Card | Withheld:
        from adcdss.models.severity.card import Trials

        scale = self.reference.scale
        visits = cohort.visits[cohort.visits.reindex(columns=[scale.key])[scale.key].notna()]
        if not any(self._patterns(self.reference.features.transform(visits))):
            return Withheld(f"No visit has both a {scale.label} and a test that the model was trained on.")
        trials = Trials(self.reference)
        return trials.card(cohort.with_visits(visits), trials.run(self.reference, self.score, visits))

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
        return {"reference": self.reference.to_state(), "setting": vars(self._setting)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(RatedVisits.from_state(state["reference"]), Hyperparameters(**state["setting"]))

    def _patterns(self, values: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each distinct set of recorded measures that has a test in it, and the rows that have that set."""
        recorded = ~np.isnan(values)
        rows = np.flatnonzero(recorded[:, self.reference.features.is_test].any(axis=1))
        keys = pd.Series([pattern.tobytes() for pattern in recorded[rows]], dtype=object)
        for members in keys.groupby(keys).indices.values():
            yield recorded[rows[members[0]]], rows[members]

    def _note(self, choice: Choice, unlike: bool) -> str:
        keys = self.reference.features.keys
        notes = ["extrapolated beyond the reference group"] * unlike
        if choice.scarce:
            notes.append(f"too few reference people to use {', '.join(keys[c] for c in choice.scarce)}")
        return "; ".join(notes)


def training_visits(cohort: Cohort, recipe: Recipe) -> tuple[Cohort, Scale]:
    scale = scale_of(cohort, recipe.measures)
    if scale is None:
        raise InvalidInput(_LACKS if recipe.measures is None else f"{_LACKS} Only the chosen measures count.")
    return rated_visits(cohort, scale, recipe.measures), scale
