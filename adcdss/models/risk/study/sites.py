"""Training on one site or sub-study and testing on another."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adcdss.domain.modelling.card import Table
from adcdss.models.evaluation.folds import Fold
from adcdss.models.evaluation.metrics import auc
from adcdss.models.method import MIN_PEOPLE, Progress
from adcdss.models.outcomes import MIN_EVENTS
from adcdss.models.risk.study.paper import paper_forest, paper_metrics
from adcdss.models.risk.study.sample import FEWER_TREES, MOST_LABELLED, LabelledSample
from adcdss.models.risk.training_data import AtRiskVisits

_KEY, _TITLE = "sites", "Training on one site and testing on another"
_MOST_SITES = 4
#: The paper keeps a sub-study with few cases, to show how badly it travels.
_FEWEST = 6


def site_table(reference: AtRiskVisits, seed: int, progress: Progress) -> Table:
    """Return the figures of training at each large site, tested there by folds and at each other one."""
    visits = reference.cohort.visits
    # A person belongs to their first site, so that nobody is both trained and tested on.
    site = visits.reindex(columns=["site"])["site"].groupby(visits["person_id"]).transform("first")
    largest = site[reference.usable].value_counts().index[:_MOST_SITES]
    samples = {name: LabelledSample(reference, visits[site == name], seed) for name in largest}
    samples = {name: sample for name, sample in samples.items() if _fewest(sample) >= _FEWEST}
    if len(samples) < 2:
        return Table(
            _TITLE, [], [], f"This needs two sites, each with {_FEWEST} people of either outcome.", _KEY
        )
    rows = []
    for number, (name, sample) in enumerate(samples.items()):
        progress(number / len(samples), f"site {number + 1} of {len(samples)}")
        others = {other: tested for other, tested in samples.items() if other != name}
        rows += [_row(name, name, sample, *_within(sample)), *_across(name, sample, others)]
    note = (
        f"Up to {_MOST_SITES} of the largest sites, each sampled down to at most about {MOST_LABELLED:,} "
        f"visits. A site is tested on itself by folds. The forest has {FEWER_TREES} trees. This model is "
        f"left out where a site has fewer than {MIN_PEOPLE} people, or {MIN_EVENTS} of either outcome."
    )
    return Table.of(_KEY, _TITLE, pd.DataFrame(rows), note)


def _fewest(sample: LabelledSample) -> int:
    return min(sample.people_with(0), sample.people_with(1))


def _trains_ours(sample: LabelledSample) -> bool:
    return _fewest(sample) >= MIN_EVENTS and sample.cohort.people >= MIN_PEOPLE


def _within(sample: LabelledSample) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the forest's held-out risks and ours, for a site's visits with a known outcome."""

    def by_forest(fold: Fold) -> np.ndarray:
        forest = paper_forest(sample.seed, FEWER_TREES).fit(sample.X[fold.train], sample.label[fold.train])
        return forest.predict_proba(sample.X[fold.test])[:, 1]

    def by_ours(fold: Fold) -> np.ndarray:
        return sample.risks(sample.predictor(fold.number))[fold.test]

    forest = sample.held_out(by_forest)
    ours = sample.held_out(by_ours) if _trains_ours(sample) else None
    return forest, ours


def _across(
    name: str, sample: LabelledSample, others: dict[str, LabelledSample]
) -> Iterator[dict[str, object]]:
    fitted = paper_forest(sample.seed, FEWER_TREES).fit(sample.X[sample.known], sample.label[sample.known])
    predictor = sample.predictor() if _trains_ours(sample) else None
    for other, tested in others.items():
        ours = tested.risks(predictor)[tested.known] if predictor else None
        yield _row(name, other, tested, fitted.predict_proba(tested.X[tested.known])[:, 1], ours)


def _row(
    trained_on: str, tested_on: str, tested: LabelledSample, forest: np.ndarray, ours: np.ndarray | None
) -> dict[str, object]:
    label = tested.label[tested.known]
    return {
        "Trained on": trained_on,
        "Tested on": tested_on,
        "Visits": len(label),
        "Share with dementia": label.mean(),
        **{f"Forest {name}": value for name, value in paper_metrics(label, forest).items()},
        "This model's AUC": np.nan if ours is None else auc(label, ours),
    }
