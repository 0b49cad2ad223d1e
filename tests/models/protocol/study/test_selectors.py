import numpy as np

from adcdss.models.protocol.study.boruta import boruta
from adcdss.models.protocol.study.consistency import consistent_items


def test_boruta_keeps_redundant_items_where_consistency_keeps_one():
    values = np.random.default_rng(0).integers(2, size=(200, 8)).astype(float)
    values[:, 2] = values[:, 1]
    stage = values[:, :2].sum(axis=1).astype(int)
    assert np.flatnonzero(boruta(values, stage, 0)).tolist() == [0, 1, 2]
    assert np.flatnonzero(consistent_items(values, stage)).tolist() == [0, 1]
