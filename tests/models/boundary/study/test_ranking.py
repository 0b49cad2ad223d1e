from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chi2_contingency, rankdata

from adcdss.models.boundary.study.ranking import aggregate, filter_scores


def test_filters_on_a_table_worked_by_hand():
    stage = np.repeat([0, 0, 1, 1], [30, 10, 10, 30])
    values = np.c_[np.repeat([0, 1, 0, 1], [30, 10, 10, 30]), stage, np.ones(80)].astype(float)
    partial, perfect, constant = filter_scores(values, stage).T
    chi_square = chi2_contingency([[30, 10], [10, 30]], correction=False).statistic
    assert partial == pytest.approx([1 - 0.811278, 0.5, chi_square], abs=1e-6)
    assert perfect == pytest.approx([1, 1, 80])
    assert not constant.any()


@pytest.mark.parametrize("seed", range(5))
def test_no_order_has_a_smaller_footrule_distance(seed):
    scores = np.random.default_rng(seed).integers(5, size=(3, 6))
    ranks = rankdata(-scores, axis=1) - 1

    def footrule(order):
        return np.abs(ranks[:, list(order)] - np.arange(6)).sum()

    assert footrule(aggregate(scores)) == min(map(footrule, permutations(range(6))))
