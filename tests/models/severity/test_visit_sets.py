import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from adcdss.models.severity.visit_sets import VisitSets


@given(st.lists(st.tuples(st.integers(0, 30), st.booleans(), st.booleans()), min_size=1, max_size=100))
def test_an_intersection_has_the_people_with_one_visit_in_both_sets(visits):
    people, has_mmse, has_faq = map(np.array, zip(*visits, strict=True))
    sets = VisitSets(people)
    both = sets.where(has_mmse) & sets.where(has_faq)
    assert sets.count_people(both) == len(set(people[has_mmse & has_faq]))


def test_the_bits_are_laid_out_as_the_module_shows():
    sets = VisitSets(np.array([0, 1, 1, 2, 2, 2]))
    visits = sets.where(np.array([True, False, False, True, False, True]))
    assert visits == 0b0_101_0_00_0_1
    assert sets.count_people(visits) == 2
