"""Invented people, and the course that each one takes.

Everything hangs on a latent stage: normal below 1, MCI from 1, dementia from 2, and severe near 6. Tests
follow the true `stage`. Diagnosis and CDR follow the clinician's `impression` of it, which errs.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator

MCI, DEMENTIA, LAST_STAGE = 1.0, 2.0, 6.0
SITES = ("Synthetic North", "Synthetic South", "Synthetic East", "Synthetic West")
_SITE_SHARES = (0.35, 0.3, 0.2, 0.15)
_YEARS = 10
_FIRST_ENTRY = np.datetime64("2008-01-01")
_ENTRY_DAYS = 7 * 365

# One value for each group at entry: normal (subjective decline included), MCI, dementia.
_SHARE = np.array([0.40, 0.44, 0.16])
_AGE_MEAN = np.array([71.0, 72.4, 74.6])
_AGE_SD = np.array([7.1, 7.7, 8.0])
_EDUCATION_MEAN = np.array([16.7, 16.0, 15.25])
_EDUCATION_SD = np.array([2.85, 3.0, 3.0])  # wider than published, before the cap at 20
_FEMALE = np.array([0.60, 0.43, 0.44])
_E4_ANY = np.array([0.32, 0.49, 0.67])
_E4_BOTH = np.array([0.04, 0.10, 0.20])
_AMYLOID = np.array([-0.5, -0.2, 0.3])

#: Standard deviations of a clinician's error: between people, and between one person's visits.
_PERSON_ERROR_SD = 0.15
_VISIT_ERROR_SD = 0.12


def draw_people(count: int, rng: Generator) -> pd.DataFrame:
    """One row a person, as at the first visit. `amyloid` and `atrophy` are latent, in standard units."""
    group = rng.choice(3, count, p=_SHARE)
    # How far each person is into their group's unit of stage.
    within = np.choose(group, [rng.beta(1.6, 2.5, count), rng.beta(1.2, 2, count), rng.beta(1.4, 2.2, count)])
    age = rng.normal(_AGE_MEAN[group], _AGE_SD[group]).clip(50, 92).round(1)
    female = rng.random(count) < _FEMALE[group]
    uniform = rng.random(count)
    apoe4 = np.select([uniform < _E4_BOTH[group], uniform < _E4_ANY[group]], [2, 1], 0)
    amyloid = _AMYLOID[group] + 0.6 * apoe4 + 0.015 * (age - 72) + rng.normal(0, 0.9, count)
    atrophy = 0.3 * amyloid + rng.normal(0, 0.95, count)
    worried = rng.random(count) < 0.1 + 0.5 * within
    frailty = 0.45 * amyloid + 0.3 * atrophy + 0.03 * (age - 72) + 0.3 * worried + rng.normal(0, 0.75, count)
    error = rng.normal(0, _PERSON_ERROR_SD, count)
    return pd.DataFrame(
        {
            "group": group,
            "site": rng.choice(len(SITES), count, p=_SITE_SHARES),
            "entry": _FIRST_ENTRY + rng.integers(_ENTRY_DAYS, size=count).astype("timedelta64[D]"),
            "entry_age": age,
            "female": female,
            "education_years": rng.normal(_EDUCATION_MEAN[group], _EDUCATION_SD[group]).clip(6, 20).round(),
            "apoe4": apoe4.astype(float),
            "head": rng.normal(np.where(female, 1.43e6, 1.61e6), 0.135e6).clip(1e6, 2.2e6),
            "amyloid": amyloid,
            "atrophy": atrophy,
            "worried": worried,
            "pace": np.exp(frailty.clip(max=2)),
            "error": error,
            "impression": group + within,
            "stage": group + within - error - rng.normal(0, _VISIT_ERROR_SD, count),
        }
    )


def first_visits(people: pd.DataFrame) -> pd.DataFrame:
    return people.assign(person=np.arange(len(people)), days=0)


def follow(people: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """One row a visit, by person and then time. Visits are yearly; some are missed, and people drop out."""
    present = first_visits(people)
    visits = [present]
    for year in range(1, _YEARS + 1):
        dropout = np.interp(present["stage"], [MCI, DEMENTIA, LAST_STAGE], [0.16, 0.22, 0.4])
        present = _a_year_on(present[rng.random(len(present)) > dropout], rng)
        days = round(365.25 * year) + rng.integers(-40, 41, len(present))
        attends = rng.random(len(present)) > 0.12
        visits.append(present.assign(days=days)[attends])
    return pd.concat(visits).sort_values(["person", "days"], ignore_index=True)


def _a_year_on(people: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """The people a year later, after one step of a random walk with drift and occasional jumps.

    Decline quickens with the stage. Chance moves it too, so that no test can foretell it.
    """
    count = len(people)
    stage = people["stage"].to_numpy()
    pace = people["pace"].to_numpy()
    early = np.interp(stage, [0, MCI, DEMENTIA], [0.055, 0.08, 0.13]) * pace - 0.06
    drift = np.where(stage < DEMENTIA, early, 0.3 * np.sqrt(pace))
    setback = np.where(rng.random(count) < 0.035, rng.exponential(0.7, count), 0)
    stage = (stage + drift + setback + rng.normal(0, 0.1, count)).clip(-0.4, LAST_STAGE)
    impression = stage + people["error"] + rng.normal(0, _VISIT_ERROR_SD, count)
    # A diagnosis of dementia is not taken back.
    floor = np.where(people["impression"] >= DEMENTIA, DEMENTIA, -np.inf)
    return people.assign(stage=stage, impression=np.maximum(impression, floor))


def diagnoses(visits: pd.DataFrame) -> np.ndarray:
    impression = visits["impression"]
    return np.select(
        [impression >= DEMENTIA, impression >= MCI, visits["worried"]], ["dementia", "mci", "scd"], "cn"
    )
