from functools import partial

import pandas as pd
import pytest

from adcdss.cohorts import overlap
from adcdss.cohorts.pooling import MIXED, Part, pool
from adcdss.cohorts.synthetic import synthesise
from adcdss.domain.errors import InvalidInput
from adcdss.domain.modelling.cohort import Cohort

FIRST, SECOND = (synthesise(100, seed=seed).visits for seed in (1, 2))
also_in = partial(overlap.also_in, doubtful=False)


def part(prefix, visits, care_setting="research", assay="Elecsys"):
    return Part(prefix, Cohort(visits), care_setting, assay)


def test_strangers_who_share_ids_are_all_kept():
    assert set(FIRST["person_id"]) == set(SECOND["person_id"])
    pooled = pool([part("1", FIRST), part("2", SECOND, "community")], None)
    assert (pooled.cohort.people, pooled.care_setting) == (200, MIXED)
    (remark,) = pooled.remarks
    assert "kept although" in remark and remark.endswith(": 100.")


@pytest.mark.parametrize("keys", ["age mmse", "mmse", "mmse faq diagnosis", "age mmse faq diagnosis"])
def test_with_little_to_go_by_strangers_are_kept_and_a_copy_is_not(keys):
    first, second = (visits[["person_id", "years", *keys.split()]] for visits in (FIRST, SECOND))
    assert pool([part("1", first), part("2", second)], None).cohort.people == 200
    assert pool([part("1", first), part("2", first)], None).cohort.people == 100


def test_strangers_are_not_alike_for_being_listed_in_the_same_order_or_all_women():
    ids = [str(n) for n in range(100)]
    first, second = (
        visits[visits["years"] == 0].sort_values("mmse").assign(person_id=ids, sex="female")
        for visits in (FIRST, SECOND)
    )
    assert also_in(first[["person_id", "sex", "age", "mmse"]], second) == set()


def test_a_later_wave_is_recognised_by_its_ages_alone():
    visits = FIRST[["person_id", "age"]]
    later = visits[FIRST["years"] > 1.5]
    assert also_in(later, visits[FIRST["years"] == 0]) == set(later["person_id"])


def test_record_numbers_need_no_other_evidence():
    visits = FIRST.assign(person_id=FIRST["person_id"].factorize()[0] * 7919).astype({"person_id": str})
    assert len(also_in(visits[["person_id", "mmse"]], visits[["person_id", "faq"]])) == 100


def test_a_few_shared_ids_are_judged_one_by_one():
    ours = pd.DataFrame({"person_id": ["1", "2"], "mmse": [28.0, 20.0]})
    assert also_in(ours, ours.assign(mmse=[28.0, 25.0])) == {"1"}


def test_a_match_that_chance_could_explain_is_doubtful():
    ours = pd.DataFrame({"person_id": list("123456"), "mmse": [28.0, 20, 25, 30, 22, 27]})
    wave = ours.assign(mmse=[22.0, 20, 16, 29, 22, 18])
    assert (also_in(wave, ours), also_in(wave, ours, doubtful=True)) == (set(), set("123456"))
    ours = ours.assign(age=70.0, faq=0.0, cdr_global=0.0)
    renamed = ours.head(1).assign(person_id="x", age=70.4)
    assert (also_in(renamed, ours), also_in(renamed, ours, doubtful=True)) == (set(), {"x"})


def test_one_person_is_recognised_among_strangers_under_another_id():
    one = FIRST[FIRST["person_id"] == FIRST["person_id"].iloc[0]].assign(person_id="x")
    assert also_in(pd.concat([SECOND, one], ignore_index=True), FIRST) == {"x"}


def test_people_are_recognised_under_other_ids_and_with_rounded_ages():
    some = FIRST[FIRST["person_id"].isin(FIRST["person_id"].unique()[:30])]
    copy = some.assign(person_id="x" + some["person_id"], age=some["age"].round())
    assert also_in(FIRST, copy) == set(some["person_id"])


def test_a_later_wave_is_recognised_by_its_ids():
    later = FIRST[FIRST["years"] > 0]
    assert also_in(later, FIRST[FIRST["years"] == 0]) == set(later["person_id"])


def test_csf_is_kept_from_the_clinics_assay_alone():
    pooled = pool([part("1", FIRST), part("2", SECOND, assay="Innotest")], "Innotest")
    assert pooled.cohort.visits["csf_tau"].count() == SECOND["csf_tau"].count() > 0
    assert pooled.csf_assay == "Innotest" and "CSF values" in pooled.remarks[-1]


def test_synthetic_and_real_people_are_never_joined():
    with pytest.raises(InvalidInput, match="never joined"):
        pool([part("1", FIRST), part("2", SECOND.drop(columns="synthetic"))], None)
