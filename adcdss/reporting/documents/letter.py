"""The letter to the GP. What the clinician thinks and what the models estimate never share a paragraph."""

from adcdss.domain.clinic.documents import Dossier, LetterText
from adcdss.domain.clinic.summary import opinion_facts, scores_in_words, summarise
from adcdss.domain.clinic.timeline import latest_change, score_series
from adcdss.domain.text import day
from adcdss.reporting.documents.blocks import Block, Document, Group, Text, facts, section

_QUOTED = ("Diagnosis", "Confidence", "Plan", "Next review")


def letter(dossier: Dossier, words: LetterText) -> Document:
    visit, record = dossier.visit, dossier.record
    results = "; ".join(
        text for text, _ in scores_in_words(visit.current.values, record.catalogue, genetic=False)
    )
    change = latest_change(record, score_series(record)) if len(record.visits) > 1 else ""
    stated = opinion_facts(visit.opinion) if visit.opinion else {"Diagnosis": "None is recorded yet"}
    opinion = facts((label, stated.get(label, "")) for label in _QUOTED)
    blocks = [
        Text(words.recipient),
        Text(f"Dear colleague,\nYour patient was seen in our clinic on {day(visit.current.visit_date)}."),
        Text(words.history),
        *section("Clinician's opinion", opinion, Text(words.comment)),
        *section("For you to do", Text(words.request)),
        *section("Test results", Text(results), Text(change)),
        *(_estimates(dossier) if words.with_estimates else []),
        Text(f"Yours sincerely,\n{dossier.author}"),
    ]
    return Document("Memory clinic letter", dossier, blocks, (11, 10.5, 10, 9.5, 9, 8.5))


def _estimates(dossier: Dossier) -> list[Block]:
    """Severity and risk, which a GP can act on. The two indices are in the report."""
    assessment = dossier.assessment
    told = [method for method in ("severity", "risk") if method in assessment.results]
    if not told:
        return []
    sentences = " ".join(assessment.results[method].sentence for method in told)
    groups = "; ".join(dict.fromkeys(assessment.findings[method].basis.group for method in told))
    summary, opinion = summarise(assessment), dossier.visit.opinion
    theirs = (caution for method in told for caution in assessment.results[method].cautions)
    cautions = [*[summary.headline] * summary.disagree, *dict.fromkeys([*assessment.cautions, *theirs])]
    if opinion and opinion.entry.agrees is False:
        cautions.insert(0, "The clinician does not agree with this estimate.")
    small_print = Text(" ".join([*cautions, f"Compared with {groups}."]), "quiet")
    return [Group(section("Computer estimate, not a diagnosis", Text(sentences), small_print), "frame")]
