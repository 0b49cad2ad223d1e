"""The paper's tables on any cohort: rankings, detectors by modality in nested CV, and DtB by class."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.stages import CLASSES, classes
from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.domain.results.boundary import DEFAULT_DETECTOR, DETECTORS
from adcdss.models.boundary.model import BoundaryModel
from adcdss.models.boundary.performance import RATE_LABELS, auc_figure, judged_visits, rates
from adcdss.models.boundary.region import fit_region
from adcdss.models.boundary.study.paper import TOP, PaperFit, complete_block
from adcdss.models.boundary.study.ranking import FILTERS, aggregate, filter_scores
from adcdss.models.boundary.training_data import StagedVisits, oriented, usable_tests
from adcdss.models.evaluation.folds import fold_of, out_of_fold
from adcdss.models.features import Features, predictors
from adcdss.models.method import Progress, silent

#: The paper's groups of modalities. It has no CSF values, so they are a group of their own.
GROUPS = {
    "Cognition and function": ("cognitive", "functional", "mood"),
    "Imaging": ("mri", "pet"),
    "CSF": ("csf",),
    "History and demographics": ("history", "demographic"),
    "Blood and APOE": ("blood", "genetic"),
}
MOST_VISITS = 900
#: A true distance costs a search, so its spread is found from this many visits of each class in each fold.
_MEASURED = 12


@dataclass(frozen=True, eq=False)
class _BlockDesign:
    """One block of rows in the table: complete visits, their measures, and how many of those are kept."""

    name: str
    cohort: Cohort
    keys: list[str]
    top: int

    def fold_numbers(self, seed: int) -> np.ndarray:
        return fold_of(self.cohort.visits["person_id"], classes(self.cohort.visits), seed=seed)


def run_study(cohort: Cohort, seed: int, progress: Progress = silent) -> list[Table]:
    """Return the tables of detectors by modality, of measures by rank and of distances by class."""
    if reason := BoundaryModel.lacks(cohort):
        raise InvalidInput(reason)
    designs = list(_designs(cohort))
    steps = [(design, detector) for design in designs for detector in _detectors(design)]
    rows = []
    for number, (design, detector) in enumerate(steps):
        progress(number / (len(steps) + 1), f"{design.name}: {DETECTORS[detector]}")
        rows.append(_row(design, detector, seed))
    progress(len(steps) / (len(steps) + 1), "Distances by class")
    columns = ["Modalities", "Detector", "Visits", "Measures", "Setting", "AUC", *RATE_LABELS]
    note = (
        "Five outer folds by person, and five inner ones to choose the setting (k, components or σ; the "
        "outer folds' median is shown). Detectors of one block share visits and folds, on complete cases. "
        "The one-sided detector also allows for age and education."
    )
    if any(len(design.cohort.visits) == MOST_VISITS for design in designs):
        note += f" Blocks with {MOST_VISITS} visits are a sample, spread over the classes."
    widest = max(designs, key=lambda design: len(design.keys))
    table = Table.of("detectors", "Detectors by modality", pd.DataFrame(rows, columns=columns), note)
    return [table, _rankings(widest), _distances(designs[0], seed)]


def _designs(cohort: Cohort) -> Iterator[_BlockDesign]:
    """Yield a design for each group of modalities, for the first group with each other one, and for all."""
    visits = cohort.visits[classes(cohort.visits).notna()]
    features = Features.fit(cohort, predictors(cohort.with_visits(visits[classes(visits) == 0])))
    visits = visits[visits[features.keys].notna().any(axis=1)]
    reference = StagedVisits.of(features, visits)
    modalities = [measure.modality for measure in features.measures]
    groups = {name: np.flatnonzero(np.isin(modalities, members)) for name, members in GROUPS.items()}
    names = [name for name, group in groups.items() if len(group)]
    combinations = {name: [name] for name in names}
    combinations |= {f"{names[0]} + {name}": [names[0], name] for name in names[1:]}
    if len(names) > 2:
        combinations["All"] = names
    for name, members in combinations.items():
        if block := complete_block(reference, [groups[member] for member in members], MOST_VISITS):
            keys = [features.keys[column] for column in block[1]]
            design = partial(_BlockDesign, cohort=cohort.with_visits(visits.iloc[block[0]]), keys=keys)
            yield design(name, top=TOP)
            if members == names[:1] and len(keys) > 2:
                yield design(f"{name}, leading two", top=2)
            if members == names and len(keys) > TOP:
                yield design(f"{name}, without selection", top=len(keys))


def _detectors(design: _BlockDesign) -> list[str]:
    """Return the detectors to try. The default selects nothing and needs a test, so some blocks lack it."""
    if design.top == TOP and usable_tests(design.cohort, design.keys):
        return list(DETECTORS)
    return [detector for detector in DETECTORS if detector != DEFAULT_DETECTOR]


def _row(design: _BlockDesign, detector: str, seed: int) -> list[object]:
    ours = detector == DEFAULT_DETECTOR
    tests = usable_tests(design.cohort, design.keys)

    def fit_predict(training: Cohort, visits: pd.DataFrame) -> pd.DataFrame:
        if ours:
            features, region = fit_region(training, tests, seed)
            novelty = region.distance(*oriented(features, visits))
            hyperparameter = np.nan
        else:
            features, fit = _fit(design, training, detector, seed)
            novelty = fit.novelty(oriented(features, visits)[0])
            hyperparameter = fit.hyperparameter
        return pd.DataFrame({"novelty": novelty, "hyperparameter": hyperparameter}, visits.index)

    fold_numbers = design.fold_numbers(seed)
    results = out_of_fold(design.cohort, fold_numbers, fit_predict)
    judged = judged_visits(design.cohort.visits, results["novelty"], fold_numbers)
    median_choice = np.median(results["hyperparameter"].groupby(fold_numbers).max())
    measures = len(tests) if ours else min(design.top, len(design.keys))
    described = [design.name, DETECTORS[detector], len(judged), measures, median_choice]
    return [*described, auc_figure(judged), *rates(judged)]


def _fit(design: _BlockDesign, training: Cohort, detector: str, seed: int) -> tuple[Features, PaperFit]:
    features = Features.fit(training, design.keys)
    return features, PaperFit.of(detector, StagedVisits.of(features, training.visits), seed, design.top)


def _rankings(design: _BlockDesign) -> Table:
    features = Features.fit(design.cohort, design.keys)
    reference = StagedVisits.of(features, design.cohort.visits)
    scores = filter_scores(reference.values, reference.stage)
    rows = [[n, features.measures[c].label, *scores[:, c]] for n, c in enumerate(aggregate(scores), 1)]
    note = f"On all visits of the block “{design.name}”. Each fold of the other tables ranks for itself."
    if reference.healthy.all():
        rows = []
        note = "Everyone is healthy, so there is nothing to rank the measures against."
    return Table.of(
        "rankings", "Measures by rank", pd.DataFrame(rows, columns=["Rank", "Measure", *FILTERS]), note
    )


def _distances(design: _BlockDesign, seed: int) -> Table:
    def fit_predict(training: Cohort, visits: pd.DataFrame) -> pd.DataFrame:
        features, fit = _fit(design, training, "mog", seed)
        shuffled = visits.sample(frac=1, random_state=seed)
        chosen = shuffled.groupby(classes(shuffled)).head(_MEASURED)
        return pd.DataFrame({"dtb": fit.distance(oriented(features, chosen)[0])}, chosen.index)

    stage = classes(design.cohort.visits)
    dtb = out_of_fold(design.cohort, design.fold_numbers(seed), fit_predict)["dtb"].dropna()
    rows = [
        [CLASSES[int(number)], len(group), group.mean(), *group.quantile([0, 0.25, 0.5, 0.75, 1])]
        for number, group in dtb.groupby(stage)
    ]
    columns = ["Class", "Visits", "Mean", "Least", "Lower quartile", "Median", "Upper quartile", "Most"]
    note = (
        f"{design.name}, in min-max units, for up to {_MEASURED} held-out visits of each class in each fold."
    )
    return Table.of(
        "distances", "Distance to the MoG boundary by class", pd.DataFrame(rows, columns=columns), note
    )
