import pytest

from adcdss.cohorts.reading.mapping import parse_mapping
from tests.cohorts.reading.sources import read, refusal, rows

LEVELS = [1, 2, 3, 4, 5]


def sheet(header, values):
    return f"id,{header},mmse\n" + "".join(f"{n},{value},25\n" for n, value in enumerate(values, 10))


def years(*files, **options):
    return rows("education_years", *files, **options)


@pytest.mark.parametrize("values", [LEVELS, [0, 2, 4], [*LEVELS, 6, 7] * 3, [*LEVELS, 9] * 4])
def test_what_may_be_levels_is_refused_once_for_the_column(values):
    (problem,) = refusal(sheet("Education", values)).splitlines()
    assert "column Education" in problem and "levels" in problem and "[codes.education_years]" in problem


@pytest.mark.parametrize("header", ["education_years", "Years of education", "Education (yrs)"])
def test_a_header_that_says_years_is_believed(header):
    assert years(sheet(header, LEVELS)) == list("12345")
    assert "levels" in read(sheet(header, LEVELS)).remarks[0]


@pytest.mark.parametrize(
    "values",
    [
        [0, 0, 2, 4, 8],
        [0, 1, 2, 3, 4] * 5 + [11],
        [1, 2.5, 4],
        [0, 3, 5, 8] * 5,
        [4, 6, 9] * 7,
        [6, 7, 8, 9] * 5,
    ],
)
def test_little_schooling_is_read(values):
    assert years(sheet("Education", values)) == list(map(str, values))


def test_one_patient_is_read_with_a_remark():
    file = "id,date,education,mmse\n" + "".join(f"1,202{n}-01-01,4,25\n" for n in range(4))
    assert years(file) == ["4"] * 4
    assert "levels" in read(file).remarks[0]


def test_codes_give_the_years_of_each_level():
    mapping = parse_mapping(b"[codes.education_years]\n1 = 4\n2 = 5\n3 = 6")
    assert years(sheet("Education", [1, 2, 3]), mapping=mapping) == list("456")


def test_matching_the_column_or_a_code_for_missing_does_not_say_what_levels_mean():
    mapping = parse_mapping(b'[columns]\nEduc = "education_years"\n[codes.education_years]\n99 = ""')
    assert "levels" in refusal(sheet("Educ", [*LEVELS, 99]), mapping=mapping)


def test_blanking_leaves_levels_out_and_records_it():
    parsed = read(sheet("Education", LEVELS) + "20,1,31", blank_bad_cells=True)
    assert parsed.cohort.visits["education_years"].count() == 0
    assert [problem.column for problem in parsed.blanked] == ["Education", "mmse"]
