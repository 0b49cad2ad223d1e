import numpy as np
import pytest

from adcdss.models.evaluation.bootstrap import figure
from adcdss.models.evaluation.metrics import auc, r2, share


@pytest.mark.parametrize(("people", "visits"), [(400, 1), (400, 6), (10_000, 1)])
def test_an_interval_is_as_wide_as_its_people_warrant_however_many_their_visits(people, visits):
    result = figure("", share, np.repeat(range(people), visits), np.repeat(np.arange(people) % 2, visits))
    assert result.low < result.value == 0.5 < result.high
    assert result.high - result.low == pytest.approx(1.96 / np.sqrt(people), rel=0.2)


def test_an_undefined_figure_is_none():
    assert figure("", share, [], []).value is None
    assert figure("", auc, [1, 2], [1, 1], [0.2, 0.4]).value is None
    assert figure("", r2, [1, 2], [1, 1], [0.2, 0.4]).value is None
