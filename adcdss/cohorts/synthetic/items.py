"""Items that add up to a total: the points that were lost go to the items that fail first.

Each point of an item has a threshold, as in a Guttman scale, and noise shifts an item's thresholds.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator

from adcdss.cohorts.synthetic.course import DEMENTIA, LAST_STAGE, MCI
from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.totals import PARTS

#: For each item, in the catalogue's order: how far into the illness its first and its last point go.
# fmt: off
_SPANS: dict[str, list[tuple[float, ...]]] = {
    "mmse": [(1.3,), (3,), (2.7,), (2.3,), (2.4,), (2.8,), (1.9,), (3.8,), (2.2,), (4.6,), (3.8, 6), (1.6, 4),
             (0.2, 1.6), (4.6, 6), (2.1,), (2.3, 6), (4.8,), (3.9,), (2.2,)],
    "moca": [(0.8, 4.2), (2.2, 5.5), (1.8, 5), (1.1, 3.6), (1.6, 3.2), (-0.4, 1.2), (1.9, 5.2)],
    "adas13": [(-2, 3.4), (2.2, 7), (1.2, 7), (-0.6, 2.1), (2.2, 6.5), (2.4, 6.5), (1.5, 4.6), (0, 4),
               (2.9, 6), (2.9, 7), (2.3, 6.5), (2.9, 7), (1.5, 5.5)],
    "faq": [(0.5, 2.3), (0.3, 2), (1.2, 3.2), (1.3, 3.6), (2.4, 4.4), (1.2, 3.1), (1.2, 3.4), (1.3, 3.9),
            (0, 2.6), (0.8, 2.6)],
    "gds15": [(1.5,), (0.8,), (1.7,), (1.1,), (1.9,), (1.4,), (1.6,), (1.4,), (0.6,), (0.2,), (1.8,), (1.8,),
              (0.4,), (2,), (1.7,)],
}
#: When each CDR box reaches 0.5, 1, 2 and 3.
_BOXES = np.array([(-1.5, 1.7, 4.6, 7.6), (1.1, 2.6, 5, 7.8), (0.8, 2.8, 5.3, 8), (1.7, 3.1, 5.2, 8.2),
                   (1.4, 2.8, 4.9, 7.9), (4, 4, 6, 8.4)])
# fmt: on
#: A box's rating, by the number of half points that it has lost.
_BOX_BY_HALF_POINTS = np.array([0, 0.5, 1, 1, 2, 2, 3])
#: The mean CDR-SB is piecewise linear in the clinician's impression.
_IMPRESSION_KNOTS = [0, MCI - 0.01, MCI, 1.5, DEMENTIA, 2.4, 3, LAST_STAGE]
_CDR_SB_AT_KNOTS = [0, 0.22, 0.75, 1.7, 2.8, 4.5, 7, 18]


def draw_items(
    visits: pd.DataFrame, scores: pd.DataFrame, traits: dict[str, np.ndarray], rng: Generator
) -> pd.DataFrame:
    """The items of MMSE, MoCA, ADAS-Cog, FAQ and GDS for these totals, and the CDR boxes."""
    education_point = np.where(visits["education_years"] <= 12, 1, 0)
    raw = scores.assign(moca=scores["moca"] - education_point)
    parts = [_instrument(total, raw[total].to_numpy(), traits, rng) for total in _SPANS]
    items = pd.concat([*parts, _boxes(visits, traits, rng)], axis=1)
    # Word recall is the mean of three trials.
    items["adas_q1"] = (items["adas_q1"] + rng.integers(-1, 2, len(items)) / 3).clip(0, 10).round(2)
    return items


def _instrument(total: str, score: np.ndarray, traits: dict[str, np.ndarray], rng: Generator) -> pd.DataFrame:
    """The items of one instrument, which add up to `score` at each visit."""
    items = CATALOGUE.items_of(total)
    most = np.array([item.max for item in items], dtype=int)
    thresholds = [np.linspace(span[0], span[-1], n) for span, n in zip(_SPANS[total], most, strict=True)]
    weakness = rng.normal(0, 0.6, (len(score), len(items)))
    for column, item in enumerate(items):
        if item.domain:
            weakness[:, column] += 0.4 * traits[item.domain]
    counts_errors = CATALOGUE[total].worse == "higher"
    lost = _share_out(score if counts_errors else most.sum() - score, thresholds, weakness)
    return pd.DataFrame(lost if counts_errors else most - lost, columns=PARTS[total], dtype=float)


def _boxes(visits: pd.DataFrame, traits: dict[str, np.ndarray], rng: Generator) -> pd.DataFrame:
    """The six CDR boxes, whose sum is log-normal about the mean for the clinician's impression."""
    impression = visits["impression"].to_numpy()
    count = len(visits)
    mean = np.interp(impression, _IMPRESSION_KNOTS, _CDR_SB_AT_KNOTS)
    log_sd = np.interp(impression, [MCI, DEMENTIA, LAST_STAGE], [0.6, 0.33, 0.06])
    deviation = log_sd * (0.75 * traits["function"] + rng.normal(0, 0.65, count))
    total = (mean * np.exp(deviation - log_sd**2 / 2)).clip(max=18)
    # A threshold for each half point: the steps to 2 and to 3 take two each.
    thresholds = list(_BOXES[:, [0, 1, 2, 2, 3, 3]])
    half_points = _share_out(np.round(2 * total), thresholds, rng.normal(0, 0.5, (count, 6)))
    boxes = _BOX_BY_HALF_POINTS[half_points]
    return pd.DataFrame(boxes, columns=PARTS["cdr_sb"]).assign(cdr_care=np.floor(boxes[:, -1]))


def _share_out(lost: np.ndarray, thresholds: list[np.ndarray], weakness: np.ndarray) -> np.ndarray:
    """The points that each item loses at each visit, (visits, items), adding up to `lost`.

    They are those with the lowest `thresholds`, once the visit's `weakness` in each item lowers them.
    """
    sizes = np.array([len(of_item) for of_item in thresholds])
    every = np.concatenate(thresholds)
    # Ties are broken by a hair, so that exactly `lost` thresholds lie below the next.
    shifted = every + 1e-9 * np.arange(len(every)) - np.repeat(weakness, sizes, axis=1)
    last_taken = np.sort(shifted, axis=1)[np.arange(len(lost)), lost.astype(int) - 1]
    taken = (shifted <= last_taken[:, None]) & (lost > 0)[:, None]
    item_starts = np.cumsum(sizes) - sizes
    return np.add.reduceat(taken, item_starts, axis=1, dtype=np.int8)
