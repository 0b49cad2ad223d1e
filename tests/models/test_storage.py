import io

import numpy as np
import pytest

from adcdss.domain.errors import Conflict
from adcdss.models.storage import FORMATS, model_from, pack, unpack


def test_nested_values_and_arrays_come_back():
    values = np.array([[1.5, np.nan]], dtype=np.float32)
    state = unpack(pack({"name": "Aβ", "count": np.int64(3), "parts": [{"values": values}, None]}))
    np.testing.assert_array_equal(state["parts"][0].pop("values"), values, strict=True)
    assert state == {"name": "Aβ", "count": 3, "parts": [{}, None]}


@pytest.mark.parametrize(("value", "error"), [({1, 2}, TypeError), (np.array([{}]), ValueError)])
def test_what_would_need_a_pickle_is_not_stored(value, error):
    with pytest.raises(error):
        pack({"value": value})


def test_a_pickled_array_is_not_loaded():
    archive = io.BytesIO()
    np.savez(archive, np.array([{}]), state=np.frombuffer(b'{"a": {"$array": 0}}', dtype=np.uint8))
    with pytest.raises(ValueError, match="allow_pickle"):
        unpack(archive.getvalue())


@pytest.mark.parametrize(
    ("stored", "why"),
    [
        ({"method": "risk", "format": FORMATS["risk"] + 1, "state": {}}, "newer release"),
        ({"method": "dsi", "format": 1, "state": {}}, "not a stored Dementia risk model"),
    ],
)
def test_a_model_of_another_format_or_method_is_refused(stored, why):
    with pytest.raises(Conflict, match=why):
        model_from("risk", pack(stored))
