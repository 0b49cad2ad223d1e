import pytest

from adcdss.cohorts.reading.mapping import parse_mapping
from tests.cohorts.reading.sources import read, refusal, rows

KEYS = "visit_date mmse faq"


def tables(header, first, second, day="2020-01-04"):
    return (
        f"id,{header},date,mmse\n1,{first},2020-01-01,28\n1,m12,2021-01-01,25",
        f"id,{header},date,faq\n1,{second},{day},3",
    )


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("visit", "1", "1"),
        ("visit code", "V1", "visit 01"),
        ("timepoint", "Baseline", "bl"),
        ("Visit name", "Screening", "screening"),
        ("Event", "Follow-up", "follow up"),
        ("redcap_event_name", "baseline_arm_1", "baseline_arm_1"),
    ],
)
def test_a_visit_that_two_tables_name_is_one_visit_on_its_first_day(header, first, second):
    files = tables(header, first, second)
    assert rows(KEYS, *files) == rows(KEYS, *files[::-1]) == ["2020-01-01,28,3", "2021-01-01,25,"]


def test_a_mapped_name_and_a_redcap_event_name_a_visit_too():
    mapping = parse_mapping(
        b'[columns]\nid="person_id"\nT="visit"\ndate="visit_date"\nmmse="mmse"\nfaq="faq"'
    )
    assert rows(KEYS, *tables("T", "A", "a"), mapping=mapping)[0] == "2020-01-01,28,3"
    redcap = tables("redcap_event_name", "baseline_arm_1", "")[0]
    assert rows(KEYS, redcap, tables("visit", "", "Baseline")[1])[0] == "2020-01-01,28,3"


def test_the_first_days_age_and_years_stand():
    mmse, faq = "id,visit,date,years,age,mmse\n1,2,2020-01-01,1,70,28", "id,visit,date,years,age,faq\n"
    assert rows("years age mmse faq", mmse, faq + "1,2,2020-01-08,1.02,71,3") == ["1,70,28,3"]
    assert "two values of age" in refusal(mmse, faq + "1,2,2020-01-08,1.02,80,3")


def test_tables_that_keep_time_in_years_join_by_name():
    assert rows("years mmse faq", "id,visit,years,mmse\n1,2,1,28", "id,visit,years,faq\n1,2,1.02,3") == [
        "1,28,3"
    ]


def test_a_table_without_names_stays_with_the_day_that_it_shares():
    files = (*tables("visit", "1", "1"), "id,date,moca\n1,2020-01-04,24")
    assert rows(f"{KEYS} moca", *files) == ["2020-01-01,28,3,24", "2021-01-01,25,,"]


def test_a_name_that_recurs_joins_only_the_rows_near_each_other():
    mmse = "id,visit,date,mmse\n1,review,2020-01-01,28\n1,review,2021-01-05,25"
    faq = "id,visit,date,faq\n1,review,2020-01-03,3\n1,review,2021-01-01,6"
    assert rows(KEYS, mmse, faq) == ["2020-01-01,28,3", "2021-01-01,25,6"]


def test_two_days_of_one_table_stay_two_visits():
    mmse = "id,visit,date,mmse\n1,1,2020-01-01,28\n1,2,2020-01-04,26"
    assert rows(KEYS, mmse, "id,visit,date,faq\n1,2,2020-01-01,3") == ["2020-01-01,28,3", "2020-01-04,26,"]


def test_two_results_for_one_named_visit_conflict():
    mmse, other = tables("visit", "1", "1")
    assert "two values of mmse" in refusal(mmse, other.replace("faq", "mmse"))


def test_tables_that_number_their_own_visits_bring_no_later_result_forward():
    files = tables("visit", "1", "1", day="2020-09-01")
    assert rows(KEYS, *files) == ["2020-01-01,28,", "2020-09-01,,3", "2021-01-01,25,"]
    assert "same name" in " ".join(read(*files).remarks)


def test_dates_alone_keep_each_result_on_its_day_and_the_remark_names_the_cause():
    files = "id,date,mmse\n1,2020-01-01,28", "id,date,faq\n1,2020-01-04,3"
    assert rows(KEYS, *files) == ["2020-01-01,28,", "2020-01-04,,3"]
    (remark,) = read(*files).remarks
    assert all(part in remark for part in ("file1.csv, row 2", "file2.csv, row 2", "Visit column"))


def test_tables_that_agree_on_their_dates_draw_no_remark():
    days = "1,2020-01-01,28\n1,2020-01-04,27"
    assert read(f"id,date,mmse\n{days}", f"id,date,faq\n{days}").remarks == ()


def test_a_table_of_years_joins_a_table_of_dates_by_name():
    mmse, faq = (
        "id,visit,years,mmse\n1,1,0,28\n1,2,1,25",
        "id,visit,date,faq\n1,1,2020-01-01,3\n1,2,2021-01-09,6",
    )
    assert rows(f"years {KEYS}", mmse, faq) == ["0,2020-01-01,28,3", "1,2021-01-09,25,6"]


def test_the_date_of_a_demographics_table_draws_no_remark():
    assert read("id,date,mmse\n1,2020-01-01,28", "id,date,sex\n1,2019-12-20,f").remarks == ()


def test_a_later_visit_of_the_same_name_leaves_an_earlier_one_as_it_was():
    mmse, faq = tables("visit", "review", "review")
    later = mmse + "\n1,review,2020-03-01,26", faq + "\n1,review,2020-03-02,4"
    assert rows(KEYS, *later)[:2] == [rows(KEYS, mmse, faq)[0], "2020-03-01,26,4"]


def test_a_name_that_may_recur_joins_neither_distant_days_nor_a_repeated_test():
    assert len(rows(KEYS, *tables("visit", "review", "review", day="2020-02-27"))) == 3
    mmse, other = tables("visit", "review", "review", day="2020-01-20")
    assert rows("mmse", mmse, other.replace("faq", "mmse")) == ["28", "3", "25"]


def test_demographics_join_their_visit_and_do_not_date_it():
    files = "id,visit,date,mmse\n1,bl,2020-01-01,28", "id,visit,date,sex,age\n1,bl,2019-11-01,f,70"
    assert rows("visit_date age sex mmse", *files) == ["2020-01-01,70,female,28"]


@pytest.mark.parametrize("header", ["Event", "Visit name"])
def test_a_loose_name_neither_joins_nor_parts_undated_rows(header):
    mmse = f"id,age,{header},mmse\n1,70,12-month review,28\n1,71,12-month review,26"
    assert rows("age mmse", mmse) == ["70,28", "71,26"]
    assert rows("mmse faq", mmse, "id,age,faq\n1,70,3\n1,71,4") == ["28,3", "26,4"]


def test_an_event_that_is_an_outcome_names_no_visit():
    files = "id,date,event,mmse\n1,2020-01-01,no,28", "id,date,event,faq\n1,2020-01-20,no,3"
    assert rows("mmse faq", *files) == ["28,", ",3"]
