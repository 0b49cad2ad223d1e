import pytest

from tests.cohorts.reading.sources import read, refusal, rows

REPEATS = "redcap_repeat_instrument,redcap_repeat_instance"


def test_an_enrolment_event_describes_the_person_and_is_no_visit():
    file = (
        "study_no,redcap_event_name,sex,dob,visit_date,moca\n01,enrolment_arm_1,f,1950-01-01,,\n"
        "01,visit_1_arm_1,,,2020-01-01,25\n01,visit_2_arm_1,,,2021-01-01,UNK"
    )
    assert rows("person_id age sex moca", file) == ["01,70,female,25", "01,71,female,"]


def test_a_labelled_export():
    file = "Record ID:,Event Name,Repeat Instrument,Repeat Instance,Sex,MMSE total,Complete?\n"
    file += "1,Baseline,,,Female,,Complete\n1,Baseline,MMSE,1,,27,Complete"
    assert rows("person_id sex mmse", file) == ["1,female,27"]


def test_each_instance_of_a_repeating_event_is_a_visit():
    file = f"record_id,redcap_event_name,{REPEATS},visit_date,mmse\n"
    file += "1,review_arm_1,,1,2020-01-01,28\n1,review_arm_1,,2,2020-01-20,25"
    assert rows("visit_date mmse", file) == ["2020-01-01,28", "2020-01-20,25"]


def test_instruments_are_paired_by_their_own_dates_not_by_their_instance():
    file = (
        f"record_id,{REPEATS},mmse_date,mmse,cdr_date,cdr_sb,drug\n1,mmse,1,2020-01-01,28,,,\n"
        "1,mmse,2,2022-01-01,22,,,\n1,cdr,1,,,2022-01-01,4,\n1,drugs,3,,,,,aspirin\n"
        "2,mmse,1,2020-01-01,29,,,\n2,cdr,1,,,2020-01-08,0,"
    )
    assert rows("person_id visit_date mmse cdr_sb", file) == [
        "1,2020-01-01,28,",
        "1,2022-01-01,22,4",
        "2,2020-01-01,29,0",
    ]


def test_two_undated_results_in_one_dated_event_conflict():
    file = f"record_id,redcap_event_name,{REPEATS},visit_date,mmse\n1,bl,,,2020-01-01,\n"
    assert "two values of mmse" in refusal(file + "1,bl,mmse,1,,28\n1,bl,mmse,2,,22")


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0)])
def test_age_at_enrolment_is_no_visit_and_gives_the_ages_of_the_visits(order):
    lines = ["1,enrolment_arm_1,f,70,,", "1,v1_arm_1,,,2020-01-01,28", "1,v2_arm_1,,,2022-01-01,25"]
    file = "\n".join(["record_id,redcap_event_name,sex,age,visit_date,mmse", *(lines[n] for n in order)])
    assert rows("years age sex mmse", file) == ["0,70,female,28", "2,72,female,25"]


@pytest.mark.parametrize("first", [1, 2])
def test_age_beside_repeating_instruments_reaches_every_visit(first):
    file = f"record_id,{REPEATS},age,visit_date,mmse\n1,,,70,,\n"
    file += f"1,mmse,{first},,2020-01-01,28\n1,mmse,3,,2022-01-01,25"
    assert rows("years age mmse", file) == ["0,70,28", "2,72,25"]


def test_without_dates_a_visits_own_age_stands_and_enrolments_goes_to_the_first():
    file = "record_id,redcap_event_name,age,mmse\n1,enrolment,70,\n1,v1,70,28\n1,v2,72,25\n"
    file += "2,enrolment,80,\n2,v1,,22\n2,v2,,20\n3,enrolment,65,"
    assert rows("person_id age mmse", file) == ["1,70,28", "1,72,25", "2,80,22", "2,,20", "3,65,"]


def test_an_age_in_a_later_undated_event_is_not_the_age_at_entry():
    file = "record_id,redcap_event_name,age,visit_date,mmse\n1,v1,,2020-01-01,28\n1,exit,78,,"
    assert rows("age mmse", file) == [",28"]
    assert "left out" in " ".join(read(file).remarks)


def test_a_report_without_its_event_column_still_has_no_enrolment_visit():
    file = "record_id,sex,age,visit_date,mmse\n1,f,70,,\n1,,,2020-01-01,28\n1,,,2022-01-01,25"
    assert rows("age sex mmse", file) == ["70,female,28", "72,female,25"]


@pytest.mark.parametrize(
    "file",
    [
        "record_id,age,visit_date,mmse\n1,70,,\n1,,2020-01-01,28\n1,72,2022-01-01,25",
        "record_id,redcap_event_name,age,mmse\n1,enrolment,70,\n1,v1,,28\n1,v2,72,25",
    ],
)
def test_a_later_visits_age_leaves_the_first_visit_its_age_at_enrolment(file):
    assert rows("years age mmse", file.rpartition("\n")[0]) == ["0,70,28"]
    assert rows("years age mmse", file) == ["0,70,28", "2,72,25"]


def test_ages_go_on_from_a_visits_own_age_after_an_early_enrolment():
    file = "record_id,redcap_event_name,age,visit_date,mmse\n1,enrolment,70,,\n"
    assert rows("age", file + "1,v1,72,2020-01-01,28\n1,v2,,2021-01-01,27") == ["72", "73"]


def test_demographics_on_every_row_do_not_make_the_last_age_that_at_entry():
    file = "record_id,redcap_event_name,sex,age,visit_date,mmse\n1,v1,f,,2020-01-01,28\n1,exit,f,78,,"
    assert rows("age mmse", file) == [",28"]
