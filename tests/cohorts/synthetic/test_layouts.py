import pandas as pd
import pytest

from adcdss.cohorts.reading.reader import Source, read_sources
from adcdss.cohorts.synthetic import as_adnimerge, synthesise
from adcdss.cohorts.writer import to_csv


@pytest.fixture(scope="module")
def visits():
    return synthesise(200, seed=3).visits


def read_back(table):
    return read_sources([Source("cohort.csv", to_csv(table).encode())])


def test_the_template_reads_back_as_it_was(visits):
    parsed = read_back(visits)
    pd.testing.assert_frame_equal(parsed.cohort.visits, visits, check_dtype=False, atol=1e-3)
    assert parsed.cohort.synthetic
    assert parsed.remarks == ()


def test_the_adnimerge_layout_is_recognised_and_reads_back(visits):
    table = as_adnimerge(visits)
    parsed = read_back(table)
    found = parsed.cohort.visits.sort_values("person_id", key=lambda ids: ids.astype(int), kind="stable")
    found = found.reset_index(drop=True)
    assert len(table.columns) == 117
    assert "ADNIMERGE" in parsed.layout
    assert (found["synthetic"] == 1).all()
    same = ["visit_date", "years", "age", "sex", "apoe4", "cdr_sb", "mmse", "moca", "adas13", "faq", "tmt_b"]
    same += ["lm_delayed", "hippocampus", "icv", "fdg", "av45", "csf_abeta42", "csf_tau", "csf_ptau"]
    pd.testing.assert_frame_equal(found[same], visits[same], check_dtype=False, atol=0.011)
    # The layout has no word for subjective decline after entry.
    assert found["diagnosis"].replace("scd", "cn").equals(visits["diagnosis"].replace("scd", "cn"))
    assert (table["ABETA"] == ">1700").any()
