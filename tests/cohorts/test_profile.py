from adcdss.cohorts.profile import profile
from tests.cohorts.reading.sources import read


def test_follow_up_gaps_and_spread_by_stage():
    found = profile(read("id,years,dx,mmse,faq\n1,0,cn,30,\n1,3,mci,26,\n2,0,cn,28,\n3,0,,,").cohort)
    assert (found.people, found.visits, found.followed, found.follow_up_years) == (3, 4, 1, 3)
    assert list(found.stages.values()) == [2, 1, 1]
    assert found.measures.loc["mmse"].tolist() == ["MMSE", 3, 2, 0.25]
    assert "faq" not in found.measures.index
    assert found.spread["median"].tolist() == [29, 26]


def test_a_cohort_without_stages_or_numbers():
    found = profile(read("sex\nf\nm").cohort)
    assert (found.stages, found.follow_up_years, len(found.spread)) == ({"All visits": 2}, None, 0)
