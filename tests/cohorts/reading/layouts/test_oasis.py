from tests.cohorts.reading.sources import read, rows


def test_a_rescan_is_the_same_person_and_education_levels_are_not_years():
    file = (
        "ID,M/F,Hand,Age,Educ,SES,MMSE,CDR,eTIV,nWBV,ASF,Delay\n"
        "OAS1_9001_MR1,F,R,74,2,3,29,0,1344,0.743,1.306,N/A\nOAS1_9001_MR2,F,R,74,,,,,1350,0.740,1.3,20"
    )
    assert rows("person_id years education_years icv", file) == [
        "OAS1_9001,0,,1344000",
        "OAS1_9001,0.05,,1350000",
    ]


def test_oasis3s_old_export():
    visits = (
        "ADRC_ADRCCLINICALDATA ID,Subject,Date,Age,mmse,ageAtEntry,cdr,sumbox,dx1,apoe\n"
        "OAS39001_ClinicalData_d0000,OAS39001,,,29,70,0,0,No dementia,34\n"
        "OAS39001_ClinicalData_d0365,OAS39001,,,.,70,0.5,1,uncertain dementia,34\n"
        "OAS39001_ClinicalData_d0731,OAS39001,,,22,70,1,5,AD Dementia,34"
    )
    people = "Subject,M/F,Hand,Education\nOAS39001,F,R,14"
    assert rows("age sex apoe4 mmse cdr_sb diagnosis", visits, people) == [
        "70,female,1,29,0,cn",
        "71,female,1,,1,",
        "72,female,1,22,5,dementia",
    ]
    assert any("uncertain dementia" in remark for remark in read(visits).remarks)


def test_oasis3s_current_files():
    visits = (
        "OASISID,OASIS_session_label,days_to_visit,age at visit,MMSE,CDRSUM,CDRTOT,dx1\n"
        "OAS39001,OAS39001_UDSb4_d0000,0,65.2,28,0,0,Cognitively normal\n"
        "OAS39001,OAS39001_UDSb4_d0731,731,67.2,24,4,0.5,Non AD dem- Other primary"
    )
    people = "OASISID,AgeatEntry,GENDER,EDUC,APOE\nOAS39001,65.2,1,16,44\nOAS39002,80,2,12,33"
    assert rows("years age sex apoe4 cdr_sb cdr_global diagnosis", people, visits) == [
        "0,65.2,male,2,0,0,cn",
        "2,67.2,male,2,4,0.5,dementia",
    ]
