"""The patient's own sheet, in large print and plain words."""

from collections.abc import Iterator

from adcdss.domain.clinic.documents import Dossier, SheetChoices
from adcdss.domain.measures.measure import Measure
from adcdss.domain.results.risk import RiskResult, of_hundred, within
from adcdss.domain.text import day
from adcdss.reporting.charts.risk import people_grid
from adcdss.reporting.documents.blocks import Block, Document, Group, Picture, Text, facts, section

_DIAGNOSES = {
    "cn": "Your memory and thinking are normal for your age.",
    "scd": "You have noticed changes in your memory or thinking, but your tests do not show a problem.",
    "mci": (
        "You have mild cognitive impairment. This means some trouble with memory or thinking, "
        "more than is usual at your age. It is not dementia."
    ),
    "dementia": "You have dementia. This means that trouble with memory or thinking affects your daily life.",
}
#: One for each severity band.
_LIKE = (
    "no trouble with memory or thinking",
    "slight trouble with memory or thinking",
    "trouble with memory or thinking that affects some daily tasks",
    "trouble with memory or thinking, and need help each day",
    "trouble with memory or thinking, and need help with most things",
)
_SCORED = {"cognitive": "Memory and thinking", "functional": "Everyday tasks", "mood": "Mood and behaviour"}
_UNSCORED = {
    "mri": "a brain scan (MRI)",
    "pet": "a brain scan (PET)",
    "csf": "a spinal fluid test",
    "blood": "a blood test",
}
_BETTER = {"lower": " Higher is better.", "higher": " Lower is better.", "unknown": ""}
_COPIES = ("no copy", "one copy", "two copies")


def patient_sheet(dossier: Dossier, choices: SheetChoices) -> Document:
    visit = dossier.visit
    results = dossier.assessment.results
    opinion = visit.opinion.entry if visit.opinion and choices.plan else None
    blocks: list[Block] = [Text(f"You came to see us on {day(visit.current.visit_date)}.")]
    if opinion:
        review = f"We plan to see you again around {day(opinion.next_review)}." if opinion.next_review else ""
        blocks += section("What your clinician found", Text(_DIAGNOSES.get(opinion.diagnosis or "", "")))
        blocks += section("What happens next", Text(opinion.plan), Text(review))
    blocks += section("Your tests", *_tests(dossier))
    # Where the clinician disagrees, the patient is not handed an estimate that contradicts them.
    disagrees = visit.opinion is not None and visit.opinion.entry.agrees is False
    if "severity" in results and not disagrees:
        compared = f"Your results are most like those of people who have {_LIKE[results['severity'].band]}."
        caveat = "A computer made this comparison. It can be wrong, and it is not a diagnosis."
        blocks += section("How your results compare", Text(compared), Text(caveat))
    if choices.risk and "risk" in results:
        blocks.append(Group(section("Looking ahead", *_risk(results["risk"]))))
    if choices.apoe:
        blocks += section("Your gene test", *_apoe(dossier))
    blocks += section("Questions", Text("Please ask us about anything here. You can bring someone with you."))
    return Document(
        "Your memory clinic visit", dossier, blocks, (16,), "This sheet goes with your clinician's advice."
    )


def _tests(dossier: Dossier) -> Iterator[Block]:
    values = dossier.visit.current.values
    done = [m for key, m in dossier.record.catalogue.items() if key in values and m.parent not in values]
    for modality, title in _SCORED.items():
        if scores := [(m.label, _score(m, values[m.key])) for m in done if m.modality == modality]:
            yield Text(title, "strong")
            yield facts(scores)
    modalities = {measure.modality for measure in done}
    others = [words for modality, words in _UNSCORED.items() if modality in modalities]
    if others:
        yield Text(f"We also looked at {' and '.join(others)}.")


def _score(measure: Measure, value: float) -> str:
    score = f"{round(value, 2):g}"
    if measure.unit:
        score = f"{score} {measure.unit}".strip()
    elif measure.max and measure.min == 0:
        score = f"{score} out of {measure.max:g}"
    return f"{score}.{_BETTER[measure.worse]}"


def _risk(result: RiskResult) -> Iterator[Block]:
    yield Text(
        "Think of 100 people with results like yours. We would expect "
        f"{of_hundred(result.risks[result.horizon])} of them to develop dementia {within(result.horizon)}. "
        "Nobody can say which ones."
    )
    yield Picture(people_grid(result, dark=False), pixels=520)


def _apoe(dossier: Dossier) -> Iterator[Block]:
    known = [
        visit.current.values["apoe4"] for visit in dossier.record.visits if "apoe4" in visit.current.values
    ]
    if known:
        yield Text(f"You have {_COPIES[int(known[-1])]} of a gene type called APOE e4.")
        yield Text(
            "This type makes Alzheimer's disease more likely. Many people who have it never get the disease, "
            "and some people get it without."
        )
