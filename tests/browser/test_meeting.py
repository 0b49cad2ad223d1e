from adcdss.services.worklist import cases
from tests.browser.steps import go, press, sees
from tests.running import settle


def test_the_agenda_outlives_the_menu_a_refresh_and_the_back_button(trained_clinic, tab_of):
    for _ in range(3):
        cases.raise_concern(trained_clinic.clinician, trained_clinic.patient(), "Lives alone")
    tab = tab_of("coordinator")
    ticks = tab.get_by_test_id("stCheckbox").get_by_text("Meeting")

    def back_to(text):
        settle(tab)
        tab.evaluate("history.back()")
        sees(tab, text)

    ticks.nth(0).click()
    sees(tab, "1 chosen")
    ticks.nth(1).click()
    sees(tab, "2 chosen")
    go(tab, "Meeting")
    sees(tab, "Case 1 of 2")
    tab.reload()
    press(tab, "Next")
    sees(tab, "Case 2 of 2")
    go(tab, "Worklist")
    ticks.nth(2).click()
    sees(tab, "3 chosen")
    back_to("Case 2 of 3")
    back_to("Case 1 of 3")
    back_to("3 chosen")

    press(tab, "Open", "link")
    press(tab, "Open the record", "link")
    record = tab.url
    go(tab, "Meeting")
    sees(tab, "Case 1 of 3")
    back_to("Timeline")
    assert tab.url == record
