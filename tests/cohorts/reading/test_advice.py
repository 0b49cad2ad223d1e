import pytest

from adcdss.domain.errors import InvalidInput, Problem
from adcdss.domain.plain import to_plain
from tests.cohorts.reading.sources import read


@pytest.mark.parametrize(
    ("file", "remedy", "words"),
    [
        ("id,date,mmse\n1,03/04/2020,28", "dates", "--dates day-first"),
        ("id,colour\n1,red", "columns", "map its columns"),
        ("id,sex\n1,q", "codes", "[codes.sex]"),
        ("id,hippocampus\n1,6.5", "factor", "hippocampus a factor of 1000"),
    ],
)
def test_a_remedy_is_data_and_the_message_words_it_for_files(file, remedy, words):
    with pytest.raises(InvalidInput) as caught:
        read(file)
    (problem,) = caught.value.problems
    assert problem.advice.remedy == remedy
    assert words in problem.message and words not in problem.advice.cause


def test_what_was_blanked_is_stored_as_plain_problems():
    (blanked,) = read("id,sex,mmse\n1,q,28", blank_bad_cells=True).blanked
    assert Problem(**to_plain(blanked)) == blanked
