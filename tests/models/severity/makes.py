"""Synthetic cohorts, each made in a different way from the demo's and from the others."""

import numpy as np
import pandas as pd

from adcdss.domain.modelling.cohort import Cohort

FOUR = ["faq", "adas13", "moca", "mmse"]


def _cohort(person, rating, mmse, moca, adas13, faq, **others):
    rating = np.clip(np.round(rating * 2) / 2, 0, 18)
    rating = np.where(rating > 16, np.round(rating), rating)
    points = {"mmse": mmse, "moca": moca, "faq": faq}
    visits = pd.DataFrame(
        {"person_id": [f"p{number:06}" for number in person], "cdr_sb": rating, "adas13": adas13.clip(0, 85)}
        | {key: np.round(values).clip(0, 30) for key, values in points.items()}
        | others
    )
    return Cohort(visits.assign(years=visits.groupby("person_id").cumcount().astype(float)))


def groups(people, seed):
    """A research sample: three diagnostic groups, tests linear in the rating, and no severe case."""
    rng = np.random.default_rng(seed)
    group = rng.choice(3, people, p=[0.37, 0.5, 0.13])
    rating = np.choose(group, [0, rng.gamma(2, 0.7, people).clip(0.5, 4), rng.gamma(2, 0.9, people) + 4.5])
    rating = rating.clip(max=11)
    shared = rating + 0.6 * (group > 0) + rng.normal(0, 0.7, people)
    noise = rng.normal(size=(4, people))
    return _cohort(
        range(people),
        rating,
        29.2 - shared + 1.3 * noise[0],
        26 - 1.5 * shared + 2.2 * noise[1],
        9 + 3.4 * shared + 4.5 * noise[2],
        2.3 * rating + (0.6 + 0.8 * rating) * noise[3],
        age=rng.normal(73, 7, people),
    )


def decline(people, seed):
    """A clinic followed for years: logistic decline, binomial tests, and each person's own test offsets."""
    rng = np.random.default_rng(seed)
    visits = rng.integers(1, 7, people)
    person = np.repeat(np.arange(people), visits)
    years = np.concatenate([np.arange(count) for count in visits])
    disease = rng.normal(-0.6, 1.5, people)[person] + rng.gamma(2, 0.12, people)[person] * years
    own = disease + rng.normal(0, 0.45, (4, people))[:, person]

    def lost(most, shift, slope, level):
        return rng.binomial(most, 1 / (1 + np.exp(shift - slope * level))).astype(float)

    return _cohort(
        person,
        lost(36, 2.2, 1.2, disease) / 2,
        30 - lost(30, 2.0, 0.7, own[0]),
        30 - lost(30, 1.0, 0.6, own[1]),
        lost(85, 1.3, 0.55, own[2]),
        lost(30, 1.5, 1.3, own[3]),
        age=rng.uniform(58, 88, people)[person] + years,
    )


def two_domains(people, seed):
    """The rating follows the worse of cognition and function, noise is heavy-tailed, and schooling masks."""
    rng = np.random.default_rng(seed)
    cognition, function = rng.gamma(0.9, 2.0, people) + rng.gamma(0.6, 1.6, (2, people))
    education, noise = rng.integers(6, 21, people).astype(float), rng.standard_t(4, (5, people))
    return _cohort(
        range(people),
        np.maximum(cognition, function) - 1.2 + 0.4 * noise[4],
        29.5 - 1.1 * cognition + 0.15 * (education - 13) + noise[0],
        28 - 4.2 * np.sqrt(cognition) + 0.3 * (education - 13) + 1.5 * noise[1],
        6 + 3.5 * cognition + 3 * noise[2],
        30 * (1 - np.exp(-function / 8)) - 2 + 1.8 * noise[3],
        education_years=education,
    )


MAKES = (groups, decline, two_domains)
