"""Scores from the hidden stage: a mean and a spread that move with it, and a person's own deviations."""

from functools import cache

import numpy as np
import pandas as pd
from numpy.random import Generator

from adcdss.cohorts.synthetic.course import LAST_STAGE, draw_people, first_visits
from adcdss.cohorts.synthetic.targets import TARGETS
from adcdss.domain.measures.catalogue import CATALOGUE

#: The typical stage of each group at entry, and the last stage. Means and spreads are linear between them.
_KNOTS = (0.39, 1.38, 2.39, LAST_STAGE)
_MOMENTS = np.array([[t.normal, t.mci, t.dementia, t.last] for t in TARGETS.values()]).T  # (2, knots, scores)
_LOW, _HIGH = np.array([[target.low, target.high] for target in TARGETS.values()]).T
_SKEWED = np.array([target.skewed for target in TARGETS.values()])
_SIGNS = np.array([1 if CATALOGUE[key].worse == "higher" else -1 for key in TARGETS])
#: Beside a trait of unit spread: what is a score's own and lasts, and what changes from visit to visit.
_OWN_AND_PASSING = {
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
    """How much worse than others at the same stage each visit's person is, in about standard units."""
    person = visits["person"].to_numpy()

    def lasting() -> np.ndarray:
        return rng.normal(size=person[-1] + 1)[person]

    age = (visits["entry_age"].to_numpy() + visits["days"].to_numpy() / 365.25 - 72) / 7.5
    schooling = (visits["education_years"].to_numpy() - 16) / 2.8
    head = (visits["head"].to_numpy() - 1.52e6) / 0.16e6
    amyloid, atrophy = visits["amyloid"].to_numpy(), visits["atrophy"].to_numpy()
    general = 0.8 * lasting() + 0.3 * age - 0.35 * schooling + 0.2 * atrophy + rng.normal(0, 0.3, len(person))
    domains = ("memory", "orientation", "language", "executive", "visuospatial", "attention")
    traits = {domain: 0.65 * general + 0.7 * lasting() for domain in domains}
    return traits | {
        "general": 0.7 * general + 0.2 * (traits["memory"] + traits["attention"]),
        "memory": traits["memory"] + 0.15 * amyloid,
        "speed": 0.55 * (traits["executive"] + traits["attention"]) + 0.15 * age,
        "function": 0.2 * general + 0.95 * lasting(),
        "mood": lasting() + 0.5 * visits["worried"].to_numpy(),
        "volume": 0.7 * atrophy + 0.45 * age - 0.5 * head,
        "ventricles": 0.4 * atrophy + 0.6 * age + 0.65 * head,
        "metabolism": 0.5 * atrophy + 0.3 * amyloid + 0.2 * age + 0.6 * lasting(),
        "amyloid": amyloid,
        "tau": 0.5 * amyloid + 0.15 * age + 0.8 * lasting(),
    }


def draw_scores(visits: pd.DataFrame, traits: dict[str, np.ndarray], rng: Generator) -> pd.DataFrame:
    """Every score of TARGETS at every visit."""
    values = _values(_nearness(visits), _deviations(visits, traits, rng), *_curves())
    return pd.DataFrame(values, columns=list(TARGETS)).round({key: t.decimals for key, t in TARGETS.items()})


def _nearness(visits: pd.DataFrame) -> np.ndarray:
    """(visits, knots): the weights that interpolate between knots."""
    return np.column_stack([np.interp(visits["stage"], _KNOTS, row) for row in np.eye(len(_KNOTS))])


def _deviations(visits: pd.DataFrame, traits: dict[str, np.ndarray], rng: Generator) -> np.ndarray:
    """(visits, scores), in about standard units and in each score's own direction."""
    person = visits["person"].to_numpy()
    own, passing = np.array([_OWN_AND_PASSING[target.trait] for target in TARGETS.values()]).T
    worse = np.column_stack([traits[target.trait] for target in TARGETS.values()])
    worse += own * rng.normal(size=(person[-1] + 1, len(TARGETS)))[person]
    worse += passing * rng.normal(size=worse.shape)
    return _SIGNS * worse / np.sqrt(1 + own**2 + passing**2)


def _values(nearness: np.ndarray, deviations: np.ndarray, mean: np.ndarray, spread: np.ndarray) -> np.ndarray:
    values = nearness @ mean + nearness @ spread * deviations
    values[:, _SKEWED] = np.exp(values[:, _SKEWED])
    return values.clip(_LOW, _HIGH)


@cache
def _curves() -> tuple[np.ndarray, np.ndarray]:
    """Mean and spread at each knot, (knots, scores), before any floor or ceiling.

    Ceilings and the mix of stages in a group both move its moments, so the curves are nudged until a fixed
    sample of first visits meets the targets.
    """
    rng = np.random.default_rng(0)
    sample = first_visits(draw_people(6000, rng))
    nearness, deviations = _nearness(sample), _deviations(sample, draw_traits(sample, rng), rng)
    members = np.eye(3)[sample["group"]].T
    members /= members.sum(axis=1, keepdims=True)
    mean, spread = _MOMENTS.copy()
    spread[:, _SKEWED] /= mean[:, _SKEWED]
    mean[:, _SKEWED] = np.log(mean[:, _SKEWED])
    step, (wanted_mean, wanted_spread) = spread[:3].copy(), _MOMENTS[:, :3]
    least = 0.55 * step
    for _ in range(40):
        values = _values(nearness, deviations, mean, spread)
        found_mean = members @ values
        found_spread = np.sqrt(members @ values**2 - found_mean**2)
        mean[:3] += np.maximum(step, spread[:3]) * (wanted_mean - found_mean) / wanted_spread
        spread[:3] = np.maximum(spread[:3] * np.sqrt(wanted_spread / found_spread), least)
    return mean, spread
