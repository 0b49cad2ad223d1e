import numpy as np
import pandas as pd
import pytest

from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.totals import PARTS, global_cdr, with_education_point, with_totals


@pytest.mark.parametrize("total", ["mmse", "moca", "adas11", "adas13", "faq", "gds15", "cdr_sb"])
def test_the_items_most_points_add_up_to_the_totals(total):
    assert sum(CATALOGUE[key].max for key in PARTS[total]) == CATALOGUE[total].max


@pytest.mark.parametrize(
    ("memory", "others", "rating"),
    [
        (0, [0.5, 0, 0, 0, 0], 0),
        (0, [0.5, 0.5, 0, 0, 0], 0.5),
        (0.5, [1, 1, 1, 0, 0], 1),
        (0.5, [0, 0, 0, 0, 0], 0.5),
        (1, [2, 2, 2, 0, 0], 1),
        (1, [2, 2, 2, 1, 0], 2),
        (3, [3, 2, 2, 1, 1], 2),
        (2, [2, 1, 1, 3, 3], 2),
        (1, [0, 0, 0, 0, 0], 0.5),
    ],
)
def test_global_cdr(memory, others, rating):
    assert global_cdr(memory, others) == rating


def test_a_total_needs_every_item_and_a_recorded_one_is_kept():
    visits = pd.DataFrame(1.0, index=range(3), columns=PARTS["faq"]).assign(faq=[np.nan, 7, np.nan])
    visits.iloc[2, 0] = np.nan
    np.testing.assert_array_equal(with_totals(visits)["faq"], [10, 7, np.nan])


def test_the_education_point():
    visits = pd.DataFrame({"raw": [21, 21, 30, 21, 30], "education_years": [12, 13, 9, None, None]})
    np.testing.assert_array_equal(with_education_point(visits["raw"], visits), [22, 21, 30, np.nan, 30])
