"""What the tables of the risk study share: a bounded sample, its features, labels and folds."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.evaluation.folds import fold_of
from adcdss.models.evaluation.metrics import auc, share
from adcdss.models.outcomes import MIN_EVENTS, dementia_outcomes
from adcdss.models.risk.predictor import Predictor
from adcdss.models.risk.study.paper import summary_features
from adcdss.models.risk.training_data import AtRiskVisits, tested

#: Three folds are the paper's 2:1 splits, and test each person once.
SPLITS = 3
MOST_PEOPLE = 2000
MOST_LABELLED = 1500
#: For the forests that are fitted many times over.
FEWER_TREES = 200


class LabelledSample:
    """Some of a cohort's people, and whether dementia came within the reference's longest horizon."""

    def __init__(self, reference: AtRiskVisits, visits: pd.DataFrame, seed: int) -> None:
        self.keys, self.horizon, self.seed = reference.keys, reference.horizons[-1], seed
        label = dementia_outcomes(visits).label(self.horizon)
        label[~tested(visits, reference.tests)] = np.nan
        kept = _sample(pd.factorize(visits["person_id"])[0], label, seed)
        self.sampled = not kept.all()
        self.cohort: Cohort = reference.cohort.with_visits(visits[kept])
        #: For each visit of `cohort`; NaN where it is untested, not at risk, or lost too soon.
        self.label = label[kept]
        self.known = ~np.isnan(self.label)
        self.person = pd.factorize(self.cohort.visits["person_id"])[0]
        self.fold = fold_of(self.person, self.label, SPLITS, seed)
        features = summary_features(self.cohort, self.keys)
        self.names, self.X = list(features.columns), features.to_numpy()

    def people_with(self, label: int) -> int:
        return len(np.unique(self.person[self.label == label]))

    def splits(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Training and test visits whose outcome is known."""
        for fold in range(SPLITS):
            yield (
                np.flatnonzero(self.known & (self.fold != fold)),
                np.flatnonzero(self.known & (self.fold == fold)),
            )

    def predictor(self, without_fold: int | None = None) -> Predictor:
        training = self.cohort.with_visits(self.cohort.visits[self.fold != without_fold])
        return Predictor.fit(training, self.keys, [self.horizon], self.seed)


def _sample(person: np.ndarray, label: np.ndarray, seed: int) -> np.ndarray:
    """The visits of a random sample of people, topped up with any outcome that is rare."""
    order = np.random.default_rng(seed).permutation(person.max() + 1)
    cases, controls = (np.bincount(person, label == value)[order] for value in (1, 0))
    kept = (np.cumsum(cases + controls) <= MOST_LABELLED) & (np.arange(len(order)) < MOST_PEOPLE)
    for has in (cases > 0, controls > 0):
        kept |= has & (np.cumsum(has) <= 2 * MIN_EVENTS)
    return np.isin(person, order[kept])


def paper_metrics(label: np.ndarray, score: np.ndarray, cut: float = 0.5) -> dict[str, float]:
    """The paper's four, for a call of dementia above `cut`, and the AUC."""
    ill, called = label == 1, score > cut
    return {
        "Accuracy": share(ill == called),
        "Recall": share(called[ill]),
        "Precision": share(ill[called]),
        "F1": 2 * (ill & called).sum() / max(ill.sum() + called.sum(), 1),
        "AUC": auc(ill, score),
    }
