"""The synthetic visit table: courses, scores and items, with the gaps of a real clinic."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from adcdss.cohorts.synthetic.course import SITES, diagnoses, draw_people, follow
from adcdss.cohorts.synthetic.items import draw_items
from adcdss.cohorts.synthetic.scores import draw_scores, draw_traits
from adcdss.domain.errors import InvalidInput
from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.measure import STRUCTURE
from adcdss.domain.measures.totals import PARTS, totals_from_items
from adcdss.domain.modelling.cohort import Cohort

_RAVLT = ("ravlt_immediate", "ravlt_learning", "ravlt_delayed", "ravlt_forgetting", "ravlt_pct_forgetting")
_MRI = ("hippocampus", "entorhinal", "mid_temporal", "ventricles", "icv")
#: Measures that are taken together, the probability of that at a first visit by site, the probability at a
#: later visit relative to it, and whether people with advanced dementia are spared it.
_SITTINGS = (
    (("cdr_sb", "cdr_global", *PARTS["cdr_sb"]), (1, 1, 1, 1), 0.97, False),
    (("diagnosis",), (1, 1, 1, 1), 0.98, False),
    (("mmse", *PARTS["mmse"]), (1, 1, 0.98, 0.95), 0.97, False),
    (("moca", *PARTS["moca"]), (0.95, 0.9, 0.7, 0.95), 0.92, False),
    (("adas13", "adas11", *PARTS["adas13"]), (0.97, 0.95, 0.9, 0.7), 0.92, False),
    (("faq", *PARTS["faq"]), (0.97, 0.95, 0.95, 0.92), 0.96, False),
    (("gds15", *PARTS["gds15"]), (0.95, 0.9, 0.9, 0.8), 0.85, True),
    (("ecog_pt_total", "ecog_sp_total"), (0.8, 0.7, 0.3, 0.5), 0.85, True),
    (("lm_immediate", "lm_delayed"), (0.95, 0.9, 0.9, 0.8), 0.85, True),
    (_RAVLT, (0.95, 0.9, 0.8, 0.85), 0.85, True),
    (("tmt_a", "tmt_b", "animal_fluency"), (0.97, 0.95, 0.9, 0.9), 0.9, True),
    (_MRI, (0.9, 0.8, 0.75, 0.65), 0.45, True),
    (("fdg",), (0.55, 0.4, 0.25, 0.15), 0.25, True),
    (("av45",), (0.5, 0.35, 0.2, 0.15), 0.25, True),
    (("csf_abeta42", "csf_tau", "csf_ptau"), (0.65, 0.45, 0.5, 0.25), 0.2, True),
)


def synthesise(people: int, seed: int) -> Cohort:
    """Invented people with about four visits each. The same arguments give the same cohort."""
    if people < 1 or seed < 0:
        raise InvalidInput("A synthetic cohort needs at least one person, and a seed of 0 or more.")
    rng = np.random.default_rng(seed)
    course = follow(draw_people(people, rng), rng)
    traits = draw_traits(course, rng)
    scores = draw_scores(course, traits, rng)
    parts = [_background(course, rng), _with_word_list(scores), draw_items(course, scores, traits, rng)]
    visits = pd.concat(parts, axis=1)
    visits = visits.assign(**totals_from_items(visits))
    _leave_gaps(visits, course, rng)
    order = [key for key in (*STRUCTURE, *CATALOGUE) if key in visits]
    return Cohort(visits[order].copy(), name="the synthetic cohort")


def _background(course: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    person = course["person"].to_numpy()
    years = course["days"] / 365.25
    people = person[-1] + 1
    digits = max(5, len(str(people)))
    ids = np.array([f"SYN-{number:0{digits}d}" for number in range(1, people + 1)])
    return pd.DataFrame(
        {
            "person_id": ids[person],
            "site": np.array(SITES)[course["site"]],
            "synthetic": 1.0,
            "visit_date": course["entry"] + pd.to_timedelta(course["days"], unit="D"),
            "years": years.round(4),
            "age": (course["entry_age"] + years).round(2),
            "sex": np.where(course["female"], "female", "male"),
            "education_years": course["education_years"],
            "apoe4": course["apoe4"].where(rng.random(people)[person] < 0.85),
            "diagnosis": diagnoses(course),
            "icv": (course["head"] * rng.normal(1, 0.005, len(course))).round(-1),
        }
    )


def _with_word_list(scores: pd.DataFrame) -> pd.DataFrame:
    """The RAVLT's scores made to agree: they all follow from the first, fifth and delayed trials."""
    immediate = scores["ravlt_immediate"]
    fifth = (immediate / 5 + 0.42 * scores["ravlt_learning"]).round().clip(0, immediate.clip(upper=15))
    first = (fifth - scores["ravlt_learning"]).clip(0, (immediate - fifth).clip(upper=15))
    delayed = (fifth * (1 - scores["ravlt_pct_forgetting"] / 100)).round().clip(0, 15)
    return scores.assign(
        ravlt_learning=fifth - first,
        ravlt_delayed=delayed,
        ravlt_forgetting=fifth - delayed,
        ravlt_pct_forgetting=(100 * (fifth - delayed) / fifth).round(1),
    ).add(0.0)  # turns -0.0 into 0.0


def _leave_gaps(visits: pd.DataFrame, course: pd.DataFrame, rng: Generator) -> None:
    """Blanks, in place, the sittings that did not happen, by site, visit and latent stage."""
    able = np.interp(course["stage"], [3, 5], [1, 0.1])
    for keys, by_site, later, demanding in _SITTINGS:
        probability = np.array(by_site)[course["site"]] * np.where(course["days"] > 0, later, 1)
        if demanding:
            probability = probability * able
        visits.loc[rng.random(len(visits)) >= probability, list(keys)] = np.nan
