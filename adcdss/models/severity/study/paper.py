"""The paper's tool, kernel ridge regression on four tests, as the model card sets it beside ours."""

import numpy as np
import pandas as pd

from adcdss.models.features import MIN_MEASURED
from adcdss.models.severity.estimator import KernelRidgeLOO
from adcdss.models.severity.training_data import RatedVisits

#: The tests that the paper's tool asks for.
PAPER_TESTS = ("faq", "adas13", "moca", "mmse")
#: A card is made at every training, so it learns from at most this many visits and Nyström landmarks.
_VISITS, _LANDMARKS = 4000, 100


def paper_estimates(training: RatedVisits, tests: list[str], visits: pd.DataFrame) -> np.ndarray:
    """Return each visit's estimated rating, or NaN unless it has every one of these tests."""
    estimates = np.full(len(visits), np.nan)
    columns = np.isin(training.features.keys, tests)
    rows = training.complete_rows(columns)[:_VISITS]
    scores = training.standardise(training.features.transform(visits))[:, columns]
    complete = ~np.isnan(scores).any(axis=1)
    if columns.sum() == len(tests) and len(rows) >= MIN_MEASURED and complete.any():
        ratings = training.ratings[rows]
        model = KernelRidgeLOO(landmarks=_LANDMARKS)
        model.fit(training.scores[rows][:, columns], ratings - ratings.mean(), groups=training.people[rows])
        estimates[complete] = model.predict(scores[complete]) + ratings.mean()
    return estimates
