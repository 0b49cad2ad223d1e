from dataclasses import fields

from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.measure import Cutoff, Measure
from adcdss.models.storage import pack, unpack
from adcdss.models.stored_measure import measure_from_state, measure_to_state

FORMAT_1 = {
    "key": "recall",
    "label": "Word recall",
    "modality": "cognitive",
    "worse": "lower",
    "min": 0,
    "max": 10,
    "seconds": 90,
    "unit": "words",
    "step": 1,
    "allowed": [0, 5, 10],
    "choices": ["none", "some", "all"],
    "parent": "moca",
    "needs": ["learning"],
    "domain": "memory",
    "informant": True,
    "volume": True,
    "common": True,
    "aliases": ["delayed"],
    "cutoffs": [{"value": 4, "meaning": "below 5", "source": "The manual"}],
    "loinc": "0000-0",
}


def stored(measure):
    return unpack(pack(measure_to_state(measure)))


def test_a_measure_is_read_and_written_under_the_names_of_format_1():
    assert stored(measure_from_state(FORMAT_1)) == FORMAT_1


def test_no_field_of_a_measure_is_left_out():
    measure = measure_from_state(FORMAT_1)
    assert [field.name for field in fields(Measure) if getattr(measure, field.name) == field.default] == []
    assert len(fields(Cutoff)) == len(FORMAT_1["cutoffs"][0])


def test_whole_numbers_come_back_as_floats():
    measure = measure_from_state(FORMAT_1)
    numbers = [measure.min, measure.max, measure.seconds, measure.step, measure.cutoffs[0].value]
    assert all(isinstance(number, float) for number in [*numbers, *measure.allowed])


def test_every_built_in_measure_survives_storage():
    for measure in CATALOGUE.values():
        assert measure_from_state(stored(measure)) == measure
