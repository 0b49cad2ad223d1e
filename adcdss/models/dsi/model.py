"""The DSI as the portal and the commands use it: two indices a visit, each from that visit's own tests."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Card
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.base import Withheld
from adcdss.domain.results.dsi import DsiResult
from adcdss.models.dsi.contrasts import DIAGNOSIS, progression_contrast
from adcdss.models.dsi.explanation import ShownVisits, fingerprint, visit_names
from adcdss.models.dsi.trained_contrast import TrainedContrast
from adcdss.models.dsi.training_data import ContrastCohort, Split
from adcdss.models.features import Features
from adcdss.models.method import CrossValidation, Model, Progress, Recipe, State, silent
from adcdss.models.outcomes import STAGES, present_stage

#: A result holds this many of the latest visits, to be set side by side.
VISITS_SHOWN = 6

#: Why an index is missing: a phrase for `note`, and a sentence for a page.
_REASONS = {
    "no test": ("no test that the DSI can use", "This visit has no test that the index can use."),
    "unrated": (
        "no diagnostic DSI: the cohort lacks healthy and impaired groups",
        "The reference cohort has too few people rated healthy or impaired.",
    ),
    "unfollowed": (
        "no progression DSI: the cohort has too little follow-up at this stage",
        "The reference cohort followed up too few people at this patient's stage.",
    ),
    "dementia": (
        "no progression DSI once dementia is diagnosed",
        "Progression is not assessed once dementia is diagnosed.",
    ),
}


@dataclass(frozen=True, eq=False)
class DsiModel(Model):
    features: Features
    comparisons: dict[str, TrainedContrast]
    cohort_name: str

    columns = ("dsi_diagnosis", "dsi_progression")

    @classmethod
    def lacks(cls, cohort: Cohort) -> str | None:
        return ContrastCohort(cohort, Recipe()).lacks()

    @classmethod
    def train(cls, cohort: Cohort, recipe: Recipe) -> Self:
        reference = ContrastCohort.required(cohort, recipe)
        # The card's folds, so that a page and the card give the same rates.
        [held_out] = reference.held_out_indices([Split.indices], recipe.seed)
        features = Features.fit(reference.cohort, reference.keys)
        everyone = np.ones(len(cohort.visits), dtype=bool)
        whole = Split(features.measures, features.transform(cohort.visits), everyone)
        comparisons = {
            groups.contrast.key: TrainedContrast.fit(whole, groups, reference.labels.stage, indices)
            for groups, indices in held_out.items()
        }
        return cls(features, comparisons, cohort.name)

    @classmethod
    def cross_validate(cls, cohort: Cohort, recipe: Recipe, progress: Progress = silent) -> CrossValidation:
        from adcdss.models.dsi.card import cross_validated_card  # scoring is spared scikit-learn

        return cross_validated_card(ContrastCohort.required(cohort, recipe), recipe.seed, progress)

    def validate(self, cohort: Cohort) -> Card | Withheld:
        from adcdss.models.dsi.card import external_card

        return external_card(self.features, list(self.comparisons.values()), cohort)

    def score(self, visits: pd.DataFrame) -> pd.DataFrame:
        values, stages = self.features.transform(visits), present_stage(visits)
        scores, notes = {}, []
        for contrast in ("diagnosis", "progression"):
            indices, note = np.full(len(visits), np.nan), np.full(len(visits), "", dtype=object)
            for stage in STAGES:
                rows, chosen = np.flatnonzero(stages == stage), self._choose(contrast, stage)
                if isinstance(chosen, str):
                    note[rows] = _REASONS[chosen][0]
                elif len(rows):
                    indices[rows] = chosen.index.tree(values[rows]).total
                    note[rows[np.isnan(indices[rows])]] = _REASONS["no test"][0]
            scores[f"dsi_{contrast}"] = indices
            notes.append(note)
        joined = ["; ".join(filter(None, dict.fromkeys(pair))) for pair in zip(*notes, strict=True)]
        return pd.DataFrame({**scores, "note": pd.array(joined, dtype="str")}, index=visits.index)

    def assess(self, history: pd.DataFrame) -> DsiResult | Withheld:
        visits, stage = ShownVisits(history.tail(VISITS_SHOWN), self.features), present_stage(history)[-1]
        fingerprints, withheld = {}, {}
        used = np.zeros(len(visits.measures), dtype=bool)
        for contrast in ("progression", "diagnosis"):
            chosen = self._choose(contrast, stage)
            if isinstance(chosen, str):
                withheld[contrast] = _REASONS[chosen][1]
            elif np.isnan((tree := chosen.index.tree(visits.values)).total[-1]):
                withheld[contrast] = _REASONS["no test"][1]
            else:
                fingerprints[contrast] = fingerprint(chosen, visits, tree, self.cohort_name)
                used |= ~np.isnan(tree.fitness[-1])
        if not fingerprints:
            return Withheld(" ".join(dict.fromkeys(withheld.values())))
        return DsiResult(
            sentence=next(iter(fingerprints.values())).sentence,
            inputs={visits.measures[c].key: float(visits.recorded[-1, c]) for c in np.flatnonzero(used)},
            cautions=tuple(caution for shown in fingerprints.values() for caution in shown.cautions),
            visits=tuple(visit_names(history)[-VISITS_SHOWN:]),
            fingerprints=fingerprints,
            withheld=withheld,
        )

    def _choose(self, contrast: str, stage: str) -> TrainedContrast | str:
        """The comparison for a patient at this stage, or the key of the reason why there is none."""
        if contrast == "diagnosis":
            return self.comparisons.get(DIAGNOSIS, "unrated")
        if stage == "dementia":
            return "dementia"
        stages_seen = {key: trained.about.stages for key, trained in self.comparisons.items()}
        key = progression_contrast(stage, stages_seen)
        return self.comparisons[key] if key else "unfollowed"

    def to_state(self) -> State:
        comparisons = {key: comparison.to_state() for key, comparison in self.comparisons.items()}
        return {"features": self.features.to_state(), "comparisons": comparisons, "cohort": self.cohort_name}

    @classmethod
    def from_state(cls, state: State) -> Self:
        comparisons = {key: TrainedContrast.from_state(part) for key, part in state["comparisons"].items()}
        return cls(Features.from_state(state["features"]), comparisons, state["cohort"])
