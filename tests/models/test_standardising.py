import numpy as np
from numpy import nan
from numpy.testing import assert_allclose

from adcdss.models.standardising import Standardiser, standardised

TRAINING = np.array([[1, 5, nan], [3, 5, nan], [nan, 5, nan]])


def test_scores_come_from_the_training_rows_and_a_constant_or_empty_column_scores_zero():
    assert_allclose(
        Standardiser.fit(TRAINING).transform(np.array([[6, 9, 2], [nan, 5, nan]])), [[4, 0, 0], [nan, 0, nan]]
    )


def test_a_gap_is_filled_at_the_mean():
    assert_allclose(standardised(TRAINING, TRAINING), [[-1, 0, 0], [1, 0, 0], [0, 0, 0]])
