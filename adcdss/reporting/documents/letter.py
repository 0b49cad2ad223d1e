"""The letter to the GP. What the clinician thinks and what the models estimate never share a paragraph."""

from collections.abc import Sequence

from adcdss.domain.clinic.documents import Dossier, LetterText
from adcdss.domain.clinic.summary import opinion_facts, scores_in_words, summarise
from adcdss.domain.clinic.timeline import latest_change, score_series
from adcdss.domain.text import day
from adcdss.reporting.documents.blocks import Block, Document, Facts, Group, Text, facts, section


def letter(dossier: Dossier, words: LetterText) -> Document:
    visit = dossier.visit
    record = dossier.record
    results = "; ".join(
        text for text, _ in scores_in_words(visit.current.values, record.catalogue, genetic=False)
    )
    change = latest_change(record, score_series(record)) if len(record.visits) > 1 else ""
    blocks = [
        Text(words.recipient),
        Text(f"Dear colleague,\nYour patient was seen in our clinic on {day(visit.current.visit_date)}."),
        Text(words.history),
        *section("Clinician's opinion", _opinion(dossier), Text(words.comment)),
        *section("For you to do", Text(words.request)),
        *section("Test results", Text(results), Text(change)),
        *(_estimates(dossier) if words.with_estimates else []),
        Text(f"Yours sincerely,\n{dossier.author}"),
    ]
    return Document("Memory clinic letter", dossier, blocks, (11, 10.5, 10, 9.5, 9, 8.5))


def _opinion(dossier: Dossier) -> Facts:
    if dossier.visit.opinion is None:
        return facts({"Diagnosis": "None is recorded yet"})
    return facts(opinion_facts(dossier.visit.opinion, in_full=False))


def _estimates(dossier: Dossier) -> list[Block]:
    """The framed estimates of severity and risk, which a GP can act on. The two indices are in the report."""
    assessment = dossier.assessment
    told = [method for method in ("severity", "risk") if method in assessment.results]
    if not told:
        return []
    sentences = " ".join(assessment.results[method].sentence for method in told)
    groups = "; ".join(dict.fromkeys(assessment.findings[method].basis.group for method in told))
    small_print = Text(" ".join([*_cautions(dossier, told), f"Compared with {groups}."]), "quiet")
    return [Group(section("Computer estimate, not a diagnosis", Text(sentences), small_print), "frame")]


def _cautions(dossier: Dossier, methods: Sequence[str]) -> list[str]:
    """Any disagreement, and then the cautions of the assessment and of these methods, each once."""
    assessment = dossier.assessment
    opinion = dossier.visit.opinion
    summary = summarise(assessment)
    disagreements = []
    if opinion and opinion.entry.agrees is False:
        disagreements.append("The clinician does not agree with this estimate.")
    if summary.disagree:
        disagreements.append(summary.headline)
    cautions = list(assessment.cautions)
    for method in methods:
        cautions += assessment.results[method].cautions
    return [*disagreements, *dict.fromkeys(cautions)]
