"""Scores from a factor model: a mean and an SD that move with the latent stage, and a person's z-scores."""

from functools import cache

import numpy as np
import pandas as pd
from numpy.random import Generator

from adcdss.cohorts.synthetic.course import LAST_STAGE, draw_people, first_visits
from adcdss.cohorts.synthetic.targets import TARGETS
from adcdss.domain.measures.catalogue import CATALOGUE

#: The typical stage of each group at entry, and the last stage. Means and SDs are linear between them.
_KNOTS = (0.39, 1.38, 2.39, LAST_STAGE)
#: (2, knots, scores): the target means, and then the target SDs.
_MOMENTS = np.array([[t.normal, t.mci, t.dementia, t.last] for t in TARGETS.values()]).T
_LOW = np.array([target.low for target in TARGETS.values()])
_HIGH = np.array([target.high for target in TARGETS.values()])
_SKEWED = np.array([target.skewed for target in TARGETS.values()])
_SIGNS = np.array([1 if CATALOGUE[key].worse == "higher" else -1 for key in TARGETS])
#: Beside a trait of unit variance: the SD of a score's own random intercept, and that of its residual error.
_UNIQUE_SDS = {
    "general": (0.4, 0.85),
    "memory": (0.45, 0.6),
    "speed": (0.45, 0.55),
    "language": (0.4, 0.6),
    "function": (0.45, 0.6),
    "mood": (0.8, 0.7),
    "volume": (0.65, 0.14),
    "ventricles": (0.9, 0.04),
    "metabolism": (0.6, 0.3),
    "amyloid": (0.5, 0.14),
    "tau": (0.15, 0.12),
}


def draw_traits(visits: pd.DataFrame, rng: Generator) -> dict[str, np.ndarray]:
    """The latent factors at each visit: how much worse its person is than others at the same stage.

    They are in about standard units.
    """
    person = visits["person"].to_numpy()

    def person_effect() -> np.ndarray:
        return rng.normal(size=person[-1] + 1)[person]

    age = (visits["entry_age"].to_numpy() + visits["days"].to_numpy() / 365.25 - 72) / 7.5
    schooling = (visits["education_years"].to_numpy() - 16) / 2.8
    head = (visits["head"].to_numpy() - 1.52e6) / 0.16e6
    amyloid, atrophy = visits["amyloid"].to_numpy(), visits["atrophy"].to_numpy()
    general = (
        0.8 * person_effect() + 0.3 * age - 0.35 * schooling + 0.2 * atrophy + rng.normal(0, 0.3, len(person))
    )
    domains = ("memory", "orientation", "language", "executive", "visuospatial", "attention")
    traits = {domain: 0.65 * general + 0.7 * person_effect() for domain in domains}
    return traits | {
        "general": 0.7 * general + 0.2 * (traits["memory"] + traits["attention"]),
        "memory": traits["memory"] + 0.15 * amyloid,
        "speed": 0.55 * (traits["executive"] + traits["attention"]) + 0.15 * age,
        "function": 0.2 * general + 0.95 * person_effect(),
        "mood": person_effect() + 0.5 * visits["worried"].to_numpy(),
        "volume": 0.7 * atrophy + 0.45 * age - 0.5 * head,
        "ventricles": 0.4 * atrophy + 0.6 * age + 0.65 * head,
        "metabolism": 0.5 * atrophy + 0.3 * amyloid + 0.2 * age + 0.6 * person_effect(),
        "amyloid": amyloid,
        "tau": 0.5 * amyloid + 0.15 * age + 0.8 * person_effect(),
    }


def draw_scores(visits: pd.DataFrame, traits: dict[str, np.ndarray], rng: Generator) -> pd.DataFrame:
    """Every score of TARGETS at every visit."""
    mean, sd = _curves()
    values = _values(_spline_basis(visits), _z_scores(visits, traits, rng), mean, sd)
    return pd.DataFrame(values, columns=list(TARGETS)).round({key: t.decimals for key, t in TARGETS.items()})


def _spline_basis(visits: pd.DataFrame) -> np.ndarray:
    """(visits, knots): the linear spline basis at each visit's stage, which interpolates between knots."""
    return np.column_stack([np.interp(visits["stage"], _KNOTS, row) for row in np.eye(len(_KNOTS))])


def _z_scores(visits: pd.DataFrame, traits: dict[str, np.ndarray], rng: Generator) -> np.ndarray:
    """(visits, scores): trait, random intercept and residual, in about SDs and each score's direction."""
    person = visits["person"].to_numpy()
    intercept_sd, residual_sd = np.array([_UNIQUE_SDS[target.trait] for target in TARGETS.values()]).T
    worse = np.column_stack([traits[target.trait] for target in TARGETS.values()])
    worse += intercept_sd * rng.normal(size=(person[-1] + 1, len(TARGETS)))[person]
    worse += residual_sd * rng.normal(size=worse.shape)
    return _SIGNS * worse / np.sqrt(1 + intercept_sd**2 + residual_sd**2)


def _values(basis: np.ndarray, z_scores: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """(visits, scores): normal, or log-normal where skewed, and censored at each floor and ceiling."""
    values = basis @ mean + (basis @ sd) * z_scores
    values[:, _SKEWED] = np.exp(values[:, _SKEWED])
    return values.clip(_LOW, _HIGH)


@cache
def _curves() -> tuple[np.ndarray, np.ndarray]:
    """The mean and the SD at each knot, (knots, scores), before any floor or ceiling.

    Ceilings and the mix of stages in a group both move its moments. So the curves are fitted by simulated
    moment matching: they are nudged until a fixed sample of first visits meets the targets.
    """
    rng = np.random.default_rng(0)
    sample = first_visits(draw_people(6000, rng))
    basis = _spline_basis(sample)
    z_scores = _z_scores(sample, draw_traits(sample, rng), rng)
    group_weights = np.eye(3)[sample["group"]].T  # (groups, people), to average within each group
    group_weights /= group_weights.sum(axis=1, keepdims=True)
    mean, sd = _MOMENTS.copy()
    sd[:, _SKEWED] /= mean[:, _SKEWED]  # on the log scale, an SD is about the coefficient of variation
    mean[:, _SKEWED] = np.log(mean[:, _SKEWED])
    # Only the first three knots have a group to match.
    target_mean, target_sd = _MOMENTS[:, :3]
    initial_sd = sd[:3].copy()
    least_sd = 0.55 * initial_sd
    for _ in range(40):
        values = _values(basis, z_scores, mean, sd)
        sample_mean = group_weights @ values
        sample_sd = np.sqrt(group_weights @ values**2 - sample_mean**2)
        mean[:3] += np.maximum(initial_sd, sd[:3]) * (target_mean - sample_mean) / target_sd
        sd[:3] = np.maximum(sd[:3] * np.sqrt(target_sd / sample_sd), least_sd)
    return mean, sd
