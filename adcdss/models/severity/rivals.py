"""The estimates that the card compares: ours on several sets of tests, the paper's and the baseline's."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from adcdss.models.evaluation.baseline import Baseline, screening_tests
from adcdss.models.method import Model
from adcdss.models.severity.study.paper import PAPER_TESTS, paper_estimates
from adcdss.models.severity.training_data import RatedVisits

#: Ours on whatever was recorded, the paper's regression and the baseline.
OURS, PAPER, BASELINE = "ours", "paper", "baseline"
_WITH_INTERVAL = ["severity", "severity_low", "severity_high"]


@dataclass(frozen=True)
class Rivals:
    """They are fixed by which measures a cohort has, never by its ratings."""

    #: The sets of tests to which our model is also limited, by their names in `estimates`. The first is the
    #: paper's set.
    subsets: dict[str, list[str]]
    baseline: Baseline

    @classmethod
    def choose(cls, reference: RatedVisits) -> Self:
        features = reference.features
        tests = [measure.key for measure in features.measures if measure.is_test]
        subsets = [[key for key in PAPER_TESTS if key in tests] or tests]
        for subset in (["moca", "faq"], screening_tests(tests)[:1]):
            if set(subset) <= set(tests) and subset not in subsets:
                subsets.append(subset)
        baseline = Baseline.choose(features.measures, features.named(reference.values))
        return cls({f"subset {number}": subset for number, subset in enumerate(subsets)}, baseline)

    @property
    def paper_subset(self) -> str:
        return next(iter(self.subsets))

    def estimates(self, model: Model, training: RatedVisits, visits: pd.DataFrame) -> pd.DataFrame:
        """Return each rival's estimates, under columns of (rival, number). `model` learnt from `training`."""
        parts = {OURS: model.score(visits)[_WITH_INTERVAL]}
        for name, tests in self.subsets.items():
            parts[name] = model.score(visits.reindex(columns=tests).dropna())[_WITH_INTERVAL]
        features = training.features
        known = features.named(training.values)
        unseen = features.named(features.transform(visits))
        others = {
            PAPER: paper_estimates(training, self.subsets[self.paper_subset], visits),
            BASELINE: self.baseline.estimates(known, training.ratings, unseen),
        }
        for name, estimates in others.items():
            parts[name] = pd.DataFrame({"severity": estimates.clip(0, training.scale.top)}, visits.index)
        return pd.concat({name: part.reindex(visits.index) for name, part in parts.items()}, axis=1)

    def no_estimates(self, visits: pd.DataFrame) -> pd.DataFrame:
        """Return the columns of `estimates`, all NaN."""
        columns = [(name, number) for name in (OURS, *self.subsets) for number in _WITH_INTERVAL]
        columns += [(PAPER, "severity"), (BASELINE, "severity")]
        return pd.DataFrame(np.nan, visits.index, pd.MultiIndex.from_tuples(columns))
