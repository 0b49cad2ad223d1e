import pandas as pd
import pytest

from adcdss.cohorts.synthetic import as_adnimerge, synthesise
from adcdss.cohorts.writer import to_csv
from tests.cohorts.reading.sources import read, refusal, rows


def table(headers, *lines, visit="bl"):
    """An instrument table with a person for each line."""
    body = (f"ADNI2,{rid},{visit},2012-01-16,{line}" for rid, line in enumerate(lines, 1))
    return "\n".join(["PHASE,RID,VISCODE2,VISDATE," + ",".join(headers.split()), *body])


def test_the_whole_adnimerge_layout_gives_back_its_visits():
    visits = synthesise(30, seed=1).visits
    found = read(to_csv(as_adnimerge(visits))).cohort
    found = found.visits.sort_values("person_id", key=pd.to_numeric, kind="stable", ignore_index=True)
    keys = ["years", "sex", "synthetic", "cdr_sb", "mmse", "adas13", "ravlt_forgetting", "hippocampus"]
    pd.testing.assert_frame_equal(found[keys], visits[keys].reset_index(drop=True), check_dtype=False)
    assert (found["age"] - visits["age"].to_numpy()).abs().max() < 0.11


def test_the_r_packages_spelling():
    file = (
        '"","RID","VISCODE","AGE","Years.bl","RAVLT.immediate","MMSE","MMSE.bl"\n"1",2,"m12",70,1.5,33,NA,29'
    )
    assert rows("person_id age ravlt_immediate mmse", file) == ["2,71.5,33,"]


def test_tadpoles_transitions_and_csf():
    file = (
        "RID,VISCODE,D1,DXCHANGE,DX,ABETA_UPENNBIOMK9_04_19_17\n1,bl,1,1,NL, \n1,m12,1,5,MCI to Dementia,<200"
    )
    assert rows("years diagnosis csf_abeta42", file) == ["0,cn,", "1,dementia,200"]


@pytest.mark.parametrize(
    ("header", "cells"), [("EXAMDATE,EXAMDATE_bl", "2014-03-01,2012-03-01"), ("M", "24")]
)
def test_age_counts_from_baseline_even_where_that_row_is_left_out(header, cells):
    assert rows("age", f"RID,VISCODE,AGE,MMSE,{header}\n1,m24,70,28,{cells}") == ["72"]


@pytest.mark.parametrize(
    ("headers", "lines", "keys", "points"),
    [
        ("MMDATE MMBALL MMFLAG MMTREE WORD1 WORD2 WORD3", ["2,1,2,1,,,", "1,-4,-4,-4,1,0,0"],
         "mmse_date mmse_registration", ["0,2", "1,1"]),
        ("GDSATIS GDDROP GDHAPPY", ["1,1,0", "No,No,Yes"], "gds_satisfaction gds_activities gds_happiness",
         ["0,1,1", "1,0,0"]),
        ("FAQFINAN FAQFORM", ["2,5", "Requires assistance (2),-1"], "faq_finances faq_forms", ["1,3", "2,"]),
        ("DELW1 DELW2 DELW3 DELW4 DELW5", ["1,2,3,0,1"], "moca_recall", ["2"]),
        ("LETTERS DIGFOR DIGBACK SERIAL1 SERIAL2 SERIAL3 SERIAL4 SERIAL5",
         ["1,1,1,1,1,1,1,1", "2,0,0,1,1,1,0,0", "0,0,0,1,0,0,0,0", "5,0,0,1,1,0,0,0", "9,0,0,1,1,1,1,0"],
         "moca_attention", ["6", "2", "2", "2", "3"]),
        ("FFLUENCY REPEAT1 REPEAT2", ["11,1,0", "10,1,1"], "moca_language", ["2", "2"]),
        ("DATE MONTH YEAR DAY PLACE CITY", ["1,1,0,1,1,1"], "visit_date moca_orientation", ["2012-01-16,5"]),
        ("Q10 Q12 Q14 TOTALMOD", ["1,2,3,20.33"], "adas_q10 adas_q12 adas_q13 adas13", ["2,1,3,20.33"]),
        ("Q10SCORE Q12SCORE TOTSCORE", ["1,2,9"], "adas_q10 adas_q12 adas11", ["1,2,9"]),
        ("AVTOT1 AVTOT2 AVTOT3 AVTOT4 AVTOT5 AVDEL30MIN AVDELTOT", ["5,6,7,8,4,5,14"],
         "ravlt_immediate ravlt_learning ravlt_forgetting ravlt_pct_forgetting", ["30,-1,-1,-25"]),
        ("DXCURREN DXCHANGE DIAGNOSIS", ["3,,", "-4,7,", ",4,", ",,DEM"], "diagnosis",
         ["dementia", "cn", "mci", "dementia"]),
        ("CONCERN MEMORY1 MEMORY2", ["1,9,3"], "ecog_pt_memory1 ecog_pt_memory2", [",3"]),
        ("ABETA42 TAU", ["4779,-4"], "csf_abeta42 csf_tau", ["4779,"]),
        ("CDMEMORY CDORIENT CDJUDGE CDCOMMUN CDHOME CDCARE CDRSB", ["1,1,1,0.5,1,0,", "1,-1,1,1,1,0,"],
         "cdr_sb cdr_global", ["4.5,1", ","]),
    ],
)  # fmt: skip
def test_codes_become_points(headers, lines, keys, points):
    assert rows(keys, table(headers, *lines)) == points


def test_an_unknown_item_code_is_refused():
    assert "FAQFINAN" in refusal(table("FAQFINAN", "6"))


def test_screening_fills_baseline_and_a_failed_screen_is_no_visit():
    screened = table("MMSCORE CDGLOBAL", "28,0.5", visit="sc")
    failed = "PHASE,RID,VISCODE,MMSCORE\nADNI1,9,f,12"
    assert rows("person_id mmse cdr_global", screened, table("MMSCORE", "26"), failed) == ["1,26,0.5"]


def test_a_table_with_only_its_phases_visit_codes_still_joins():
    both = "Phase,RID,VISCODE,VISCODE2,EXAMDATE,MMSCORE\nADNI2,1,v11,m12,2013-01-01,28"
    one = "Phase,RID,VISCODE,EXAMDATE,DXCHANGE\nADNI2,1,v11,2013-01-03,2\nADNI2,1,v21,2014-01-03,5"
    assert rows("mmse diagnosis", both, one) == ["28,mci", ",dementia"]


def test_demographics_and_genotype_reach_every_visit():
    people = table("PTGENDER PTDOB PTEDUCAT", "2,01/1940,12", "1,02/1950,9", visit="sc")
    genes = "PHASE,PTID,RID,VISCODE,GENOTYPE\nADNI2,999_S_0001,1,v03,3/4"
    tests = "PHASE,RID,VISCODE,VISCODE2,VISDATE,MMSCORE\n"
    tests += "ADNI2,1,v03,bl,2012-01-15,28\nADNI2,1,v11,m12,2013-01-15,25"
    assert rows("age sex apoe4 mmse", people, genes, tests) == ["72,female,1,28", "73,female,1,25"]


def test_aibl_dates_are_month_first_and_its_other_diagnoses_are_missing():
    tests, stages = (
        "RID,SITEID,VISCODE,EXAMDATE,MMSCORE\n1,1,bl,03/04/2007,29",
        "RID,SITEID,VISCODE,DXCURREN\n1,1,bl,7",
    )
    assert rows("visit_date diagnosis", tests, stages) == ["2007-03-04,"]


def test_an_age_that_already_advances_is_not_advanced_again():
    assert rows("age", "RID,VISCODE,AGE,Years_bl\n2,bl,70,0\n2,m36,73,3") == ["70", "73"]


def test_an_extract_without_baseline_rows_counts_age_from_baseline():
    file = "RID,VISCODE,AGE,MMSE\n2,m12,70,28\n2,m24,70,27\n3,bl,60,28\n3,m12,60,28"
    assert rows("years age", file) == ["0,71", "1,72", "0,60", "1,61"]


@pytest.mark.parametrize("headers", ["RID,EXAMDATE", "PTID,VISCODE"])
def test_a_clinic_may_borrow_adnis_headers(headers):
    file = f"{headers},age,sex,mmse\nA2,2020-01-13,70,F,25\nA2,2023-01-13,73,F,23"
    assert rows("person_id age sex", file) == ["A2,70,female", "A2,73,female"]


def test_demographics_taken_again_in_a_later_phase_are_no_conflict():
    people = "RID,VISCODE2,VISDATE,PTEDUCAT\n1,sc,2010-09-22,17\n1,sc,2005-08-17,16\n"
    assert rows("education_years mmse", people, table("MMSCORE", "28")) == ["16,28"]
    assert "two values" in refusal(people + "1,sc,2005-08-17,12", table("MMSCORE", "28"))
