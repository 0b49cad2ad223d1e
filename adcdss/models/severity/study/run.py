"""Bucholc's study on any cohort: which measures matter, and six models on each combination of modalities."""

from adcdss.domain.modelling.card import Table
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.method import Progress, part_of, silent
from adcdss.models.severity.study import tables
from adcdss.models.severity.study.combinations import combinations_of, held_out_results
from adcdss.models.severity.study.elimination import BAGGED, FOREST, Selection
from adcdss.models.severity.study.sample import Sample


def run_study(cohort: Cohort, seed: int = 0, progress: Progress = silent) -> list[Table]:
    """Return the tables of feature elimination, then one for each learner by modality."""
    sample = Sample.draw(cohort, seed)
    selections = {
        ensemble: Selection.run(sample, ensemble, seed, part_of(progress, number, 4, ensemble.name))
        for number, ensemble in enumerate((FOREST, BAGGED))
    }
    combinations = combinations_of(sample)
    results = []
    for number, combination in enumerate(combinations):
        progress((1 + number / len(combinations)) / 2, f"Six models on {combination.name}")
        results.append(held_out_results(sample, selections[FOREST].by_fold, combination, seed))
    return [
        tables.size_profile(sample, selections),
        tables.chosen_measures(sample, selections),
        *tables.by_modality(sample, results),
    ]
