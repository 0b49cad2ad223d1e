from adcdss.domain.clinic.cases import CaseStep
from adcdss.services.worklist import cases
from db.access import User
from portal.navigation import script


def flagged(clinic):
    patient = clinic.patient()
    cases.raise_concern(clinic.clinician, patient, "Lives alone")
    return clinic.record(patient).case


def test_a_concern_raised_while_a_note_is_typed_stops_the_step_once(clinic, open_page):
    case = flagged(clinic)
    tab = open_page(clinic.coordinator, "worklist", case=case.id)
    cases.raise_concern(clinic.clinician, case.patient.id, "Left the gas on")
    tab.labelled("text_input", "Note (optional)").input("Nothing new").run()
    assert "This case changed meanwhile" in tab.labelled("button", "Acknowledge case").click().run().words
    assert "Nothing new" in tab.labelled("button", "Acknowledge case").click().run().words
    assert clinic.record(case.patient.id).case.status == "acknowledged"


def test_the_menu_leads_to_the_record_of_the_case_on_screen(clinic, open_page):
    first, second = flagged(clinic), flagged(clinic)
    tab = open_page(clinic.coordinator, "record", patient=first.patient.id)
    tab.query_params = {"case": str(second.id)}
    tab.switch_page(str(script("worklist"))).run()
    tab.query_params = {}
    assert second.patient.details.number in tab.switch_page(str(script("record"))).run().words


def test_a_meeting_opens_from_its_address_and_each_case_keeps_its_own_draft(clinic, open_page):
    first, second = flagged(clinic), flagged(clinic)
    tab = open_page(clinic.coordinator, "meeting", cases=f"{first.id},{second.id}", place=1)
    assert second.patient.details.number in tab.words
    tab.text_area[0].input("Scan first").run()
    assert tab.labelled("button", "Previous").click().run().text_area[0].value == ""
    assert tab.labelled("button", "Next").click().run().text_area[0].value == "Scan first"


def test_a_case_closed_during_a_meeting_shows_nothing_of_the_record(clinic, open_page):
    case = flagged(clinic)
    tab = open_page(clinic.coordinator, "meeting", cases=case.id)
    cases.work_case(clinic.coordinator, case.id, case.revision, CaseStep("close", "Seen"))
    assert "has been closed" in tab.run().words and "Lives alone" not in tab.words
    assert "only while the patient has an open case" in tab.switch_page(str(script("record"))).run().words


def test_a_meeting_with_a_case_that_does_not_exist_can_be_ended(clinic, open_page):
    tab = open_page(clinic.coordinator, "meeting", cases=999)
    assert "tick Meeting" in tab.labelled("button", "End meeting").click().run().words


def test_an_impossible_appointment_books_nothing(clinic, open_page):
    case = flagged(clinic)
    tab = open_page(clinic.coordinator, "worklist", case=case.id)
    tab.labelled("button_group", "Next step").set_value("book").run()
    tab.labelled("text_input", "Appointment").input("31/04/2099")
    assert "31/04/2099 is not a possible date" in tab.labelled("button", "Book case").click().run().words
    assert clinic.record(case.patient.id).case == case


def test_a_clinician_sees_why_a_case_was_assigned_to_them(clinic, open_page):
    case = flagged(clinic)
    owner = next(user.id for user in clinic.rows(User) if user.username == "clinician")
    assert "You own no open case" in open_page(clinic.clinician, "my_cases").words
    cases.work_case(clinic.coordinator, case.id, case.revision, CaseStep("assign", "Please phone", owner))
    words = open_page(clinic.clinician, "my_cases").words
    assert all(text in words for text in (case.patient.details.number, "Lives alone", "Please phone"))
