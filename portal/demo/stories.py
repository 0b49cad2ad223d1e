"""Synthetic patients who each show one thing that the portal does. Their names say what."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

from adcdss.domain.clinic.cases import CaseFilter, CaseStep
from adcdss.domain.clinic.documents import LetterText
from adcdss.domain.clinic.entry import OpinionEntry, VisitEntry
from adcdss.domain.clinic.patient import Background, PatientDetails
from adcdss.services.core.operation import Context
from adcdss.services.records.documents import save_letter
from adcdss.services.records.patients import register_patient
from adcdss.services.records.visits import correct_visit, record_opinion, record_visit, void_visit
from adcdss.services.records.whole_record import read_record
from adcdss.services.worklist.cases import list_cases, raise_concern, work_case


@dataclass(frozen=True)
class Visit:
    days_ago: int
    values: Mapping[str, float]
    diagnosis: str | None = None
    plan: str = ""
    agrees: bool = True

    @property
    def entry(self) -> VisitEntry:
        return VisitEntry(_day(-self.days_ago), self.values)


@dataclass(frozen=True)
class Story:
    age: int
    sex: str
    visits: tuple[Visit, ...]
    background: Background = field(default_factory=Background)


_GP = "Synthetic Surgery\n1 Example Street"
_LETTER = LetterText(
    _GP,
    "Thank you for referring him with a year of forgetfulness. He drives and manages his own affairs.",
    "He misheard much of the testing. I think that his hearing, and not his memory, explains the low scores.",
    "Please refer him to audiology, and check B12 and thyroid function.",
)

# fmt: off
_BIOMARKERS = {"apoe4": 1, "hippocampus": 5900, "icv": 1_480_000, "csf_abeta42": 690, "csf_ptau": 34}
STORIES = {
    "Meeting": Story(79, "male", (
        Visit(400, {"mmse": 27, "moca": 23, "faq": 3, "lm_delayed": 5}, "mci", "Review in a year."),
        Visit(20, {"mmse": 25, "moca": 21, "faq": 8, "adas13": 21, "lm_delayed": 2, "hippocampus": 5600}),
    )),
    "Closed Case": Story(83, "female", (
        Visit(60, {"mmse": 19, "moca": 13, "faq": 20}, "dementia", "Post-diagnostic support offered."),
    )),
    "Overdue Review": Story(71, "male", (
        Visit(430, {"mmse": 29, "moca": 26, "faq": 1}, "scd", "Review in a year."),
    )),
    "Concern": Story(68, "female", (Visit(9, {"moca": 27, "faq": 0, "gds15": 9}),),
                     Background(psychiatric="Depression since a bereavement.", confounders=("mood",))),
    "Corrected Typo": Story(74, "male", (
        Visit(200, {"moca": 9}), Visit(14, {"moca": 12, "mmse": 29, "faq": 0}),
    )),
    "Methods Disagree": Story(62, "female", (Visit(5, {"mmse": 30, "moca": 27, "faq": 0, "lm_delayed": 2}),)),
    "Clinician Disagrees": Story(73, "male", (
        Visit(7, {"mmse": 23, "moca": 19, "faq": 2, "lm_delayed": 3}, "scd",
             "Audiology first. Repeat the tests with hearing aids.", agrees=False),
    ), Background(medical="Hearing loss in both ears.", informant="Wife.", gp=_GP, confounders=("hearing",))),
    "Healthy": Story(69, "female", (
        Visit(380, {"mmse": 30, "moca": 28, "faq": 0, "adas13": 6}, "cn", "Reassured. Review in a year."),
        Visit(12, {"mmse": 29, "moca": 28, "faq": 0, "adas13": 5}, "cn", "No concern."),
    )),
    "Referral": Story(77, "male", (Visit(1, {"moca": 15, "faq": 17}),)),
    "Decline": Story(76, "female", (
        Visit(1110, {"mmse": 29, "moca": 27, "faq": 0, "adas13": 10, "lm_delayed": 10}, "scd"),
        Visit(735, {"mmse": 28, "moca": 25, "faq": 1, "adas13": 13, "lm_delayed": 7}, "mci"),
        Visit(370, {"mmse": 28, "moca": 24, "faq": 3, "adas13": 16, "lm_delayed": 5}, "mci", "MRI and CSF."),
        Visit(3, {"mmse": 25, "moca": 19, "faq": 7, "adas13": 22, "lm_delayed": 2, **_BIOMARKERS}),
    ), Background(medical="Hypertension.", medication="Ramipril 5 mg daily.", informant="Daughter.", gp=_GP)),
}
# fmt: on


def add_stories(clinician: Context) -> dict[str, int]:
    """Each story's patient, by its name."""
    patients = {name: _add(clinician, number, name) for number, name in enumerate(STORIES, 1)}
    wrong, mistyped = read_record(clinician, patients["Corrected Typo"]).visits
    void_visit(clinician, wrong.id, 1, "Entered on the wrong patient")
    mended = VisitEntry(mistyped.current.visit_date, mistyped.current.values | {"moca": 27})
    correct_visit(clinician, mistyped.id, 1, mended, "MoCA was mistyped")
    raise_concern(clinician, patients["Concern"], "Low mood and living alone: please ring within the week.")
    save_letter(
        clinician, read_record(clinician, patients["Clinician Disagrees"]).visits[0].id, None, _LETTER
    )
    return patients


def work_stories(coordinator: Context, patients: Mapping[str, int]) -> None:
    staff = list_cases(coordinator, CaseFilter()).staff
    clinician = next(user_id for user_id, name in staff.items() if "clinician" in name)
    steps = {
        "Meeting": [CaseStep("acknowledge"), CaseStep("escalate", "To discuss at the next meeting.")],
        "Concern": [
            CaseStep("acknowledge"),
            CaseStep("assign", "Please make the call.", clinician),
            CaseStep("book", "Telephone call.", day=_day(4)),
        ],
        "Closed Case": [CaseStep("acknowledge"), CaseStep("close", "Diagnosis given and support arranged.")],
    }
    for name, taken in steps.items():
        for step in taken:
            if case := read_record(coordinator, patients[name]).case:
                work_case(coordinator, case.id, case.revision, step)


def _add(clinician: Context, number: int, name: str) -> int:
    story = STORIES[name]
    born = _day(-round(365.25 * story.age) - 31 * number)
    details = PatientDetails(f"SYN-{number:03}", name, "Synthetic", born, story.sex, 14, story.background)
    patient_id = register_patient(clinician, details)
    for seen in story.visits:
        visit_id = record_visit(clinician, patient_id, seen.entry)
        if name == "Closed Case":
            raise_concern(clinician, patient_id, "The family asks for support at home.")
        if seen.diagnosis:
            opinion = OpinionEntry(
                seen.diagnosis, "moderate", seen.agrees, seen.plan, _day(365 - seen.days_ago)
            )
            record_opinion(clinician, visit_id, None, opinion)
    return patient_id


def _day(days_from_today: int) -> date:
    return date.today() + timedelta(days=days_from_today)
