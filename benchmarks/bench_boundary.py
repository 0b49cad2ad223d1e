"""DtB training and scoring, beside the paper's best detector, the MoG, in plain scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import KFold
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import minmax_scale

from adcdss.cohorts.synthetic.cohort import synthesise
from adcdss.domain.measures.stages import classes
from adcdss.domain.modelling.cohort import Cohort
from adcdss.models.boundary.model import BoundaryModel
from adcdss.models.method import Recipe
from benchmarks.timing import Timing, peak_megabytes, sampled_seconds, seconds

SIZES = (500, 16_000, 160_000)
#: Both sides get these ten, as the paper keeps ten. Its ranking is left out of its time.
TESTS = (
    "mmse", "moca", "adas13", "faq", "lm_immediate", "lm_delayed", "ravlt_immediate", "tmt_b",
    "animal_fluency", "hippocampus",
)  # fmt: skip
_COMPONENTS = range(1, 16)
_DRAWS, _BLOCK = 1_000_000, 2000


def run() -> Iterator[Timing]:
    everyone = synthesise(max(SIZES) // 4, 0)
    for size in SIZES:
        yield from _timings(everyone.with_visits(everyone.visits.iloc[:size]))


def _timings(cohort: Cohort) -> Iterator[Timing]:
    visits, size = cohort.visits, f"{len(cohort.visits):,} visits"
    x, controls, _ = _scaled(cohort)

    train = partial(BoundaryModel.train, cohort, Recipe(measures=TESTS))
    baseline = "MoG, 1-15 components in 5 folds"
    yield Timing("DtB: train", size, seconds(train, 3), baseline, *paper_search(cohort), _memory(train))

    score = partial(train().score, visits)
    baseline = "nearest sampled point of the MoG's boundary"
    yield Timing("DtB: score", size, seconds(score, 3), baseline, *_scoring(controls, x), _memory(score))

    def with_card() -> None:
        BoundaryModel.train(cohort, Recipe()).score(visits)
        BoundaryModel.cross_validate(cohort, Recipe())

    yield Timing("DtB: train, score and cross-validate on every test", size, seconds(with_card))


def _memory(work: partial) -> str:
    return f"peak {peak_megabytes(work):.0f} MB"


def _scaled(cohort: Cohort) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Everyone, the controls and the cases."""
    tests, stage = cohort.visits[list(TESTS)], classes(cohort.visits)
    x = minmax_scale(tests.fillna(tests.median()))
    return x, x[stage == 0], x[stage > 0]


def paper_search(cohort: Cohort) -> tuple[float, bool]:
    _, controls, cases = _scaled(cohort)

    def merit(components: int, train: np.ndarray, test: np.ndarray) -> float:
        mixture = _mixture(components).fit(controls[train])
        tried = np.vstack([controls[test], cases])
        return roc_auc_score(np.arange(len(tried)) >= len(test), -mixture.score_samples(tried))

    # From the middle of the grid outwards, so that any first few fits are typical.
    grid = sorted(_COMPONENTS, key=lambda components: abs(components - 8))
    return sampled_seconds([partial(merit, n, *fold) for fold in KFold().split(controls) for n in grid])


def _scoring(controls: np.ndarray, x: np.ndarray) -> tuple[float, bool]:
    """The paper's distance: to the nearest of many boundary points. Finding those points is not timed."""
    mixture = _mixture(3).fit(controls)
    limit = np.quantile(mixture.score_samples(controls), 0.1)
    draws = mixture.sample(_DRAWS)[0]
    nearest = NearestNeighbors(n_neighbors=1).fit(draws[np.abs(mixture.score_samples(draws) - limit) < 0.1])

    def distances(rows: np.ndarray) -> np.ndarray:
        return nearest.kneighbors(rows)[0][:, 0] * np.sign(limit - mixture.score_samples(rows))

    return sampled_seconds([partial(distances, x[n : n + _BLOCK]) for n in range(0, len(x), _BLOCK)])


def _mixture(components: int) -> GaussianMixture:
    return GaussianMixture(components, reg_covar=1e-3, random_state=0)
