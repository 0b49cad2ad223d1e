"""An assessment in plain sentences: what each method says, whether they agree, and on what basis."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from adcdss.domain.clinic.flags import Thresholds
from adcdss.domain.clinic.record import AssessmentView, OpinionView
from adcdss.domain.measures.catalogue import DIAGNOSES
from adcdss.domain.measures.measure import Catalogue
from adcdss.domain.measures.stages import MILD
from adcdss.domain.modelling.methods import METHODS
from adcdss.domain.results.base import Withheld
from adcdss.domain.text import day, moment

REASSURING, UNCLEAR, CONCERNING = "reassuring", "unclear", "concerning"
#: Each way that a result can lean, and its label.
LEANINGS = {REASSURING: "Reassuring", UNCLEAR: "In between", CONCERNING: "Concerning"}
SUMMARISED = ("severity", "boundary", "dsi", "risk")
AGREEMENT = {True: "Agrees", False: "Disagrees"}
_DSI = {"low": REASSURING, "inconclusive": UNCLEAR, "high": CONCERNING}
_NAMES = {
    "severity": "severity",
    "boundary": "distance to boundary",
    "dsi": "the DSI",
    "risk": "dementia risk",
}


@dataclass(frozen=True)
class Statement:
    method: str
    sentence: str
    #: A key of LEANINGS; None where the method gave no result.
    leaning: str | None


@dataclass(frozen=True)
class Summary:
    headline: str
    disagree: bool
    statements: tuple[Statement, ...]


def summarise(assessment: AssessmentView) -> Summary:
    """Return each method's sentence and leaning, under a headline that says whether they agree."""
    statements = tuple(_statements(assessment))
    leanings = {statement.method: statement.leaning for statement in statements if statement.leaning}
    disagree = REASSURING in leanings.values() and CONCERNING in leanings.values()
    return Summary(_headline(leanings, disagree), disagree, statements)


def leaning_of(method: str, result: Any) -> str:
    """Return the way that a result leans, as a key of LEANINGS.

    The rules are fixed, and no setting moves them, so that an issued assessment always reads the same.
    """
    if method == "severity":
        if result.band >= MILD:
            return CONCERNING
        return UNCLEAR if result.band > 0 else REASSURING
    if method == "boundary":
        return CONCERNING if result.dtb > 0 else REASSURING
    if method == "dsi":
        return _DSI[result.leading.band]
    horizon = 3 if 3 in result.risks else result.horizon
    if result.risks[horizon] >= Thresholds.risk_3y:
        return CONCERNING
    return REASSURING if result.risks[horizon] < result.reference.base_rates[horizon] else UNCLEAR


def _statements(assessment: AssessmentView) -> Iterator[Statement]:
    for method in SUMMARISED:
        finding = assessment.findings.get(method)
        if finding is None:
            yield Statement(method, no_model(method), None)
        elif isinstance(finding.result, Withheld):
            yield Statement(method, finding.result.reason, None)
        else:
            yield Statement(method, finding.result.sentence, leaning_of(method, finding.result))


def no_model(method: str) -> str:
    return f"{METHODS[method]} had no model when this visit was assessed. An admin can train one."


def _headline(leanings: Mapping[str, str], disagree: bool) -> str:
    clauses = []
    for leaning in (CONCERNING, REASSURING, UNCLEAR):
        names = [_NAMES[method] for method in leanings if leanings[method] == leaning]
        if names:
            clauses.append(_clause(names, leaning))
    if not clauses:
        return "No method could give a result for this visit."
    if disagree:
        return f"The methods disagree: {clauses[0]}, while {clauses[1]}. Weigh them against the history."
    if len(clauses) == 1 and len(leanings) > 1:
        return f"The methods agree: {clauses[0]}."
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."


def _clause(names: list[str], leaning: str) -> str:
    """Say that these methods lean one way, as in "severity and the DSI are concerning"."""
    label = LEANINGS[leaning].lower()
    if len(names) == 1:
        return f"{names[0]} is {label}"
    return f"{', '.join(names[:-1])} and {names[-1]} are {label}"


def missing_tests(values: Mapping[str, float], assessment: AssessmentView, catalogue: Catalogue) -> list[str]:
    """Name the usual tests that a visit lacks, then the three others that its fingerprint weighs most."""
    usual = [key for key, measure in catalogue.items() if measure.common and measure.is_test]
    missing = [catalogue[key].label for key in usual if key not in values]
    if dsi := assessment.results.get("dsi"):
        leaves = dsi.leading.leaves.values()
        others = [leaf for leaf in leaves if leaf.indices[-1] is None and leaf.key not in usual]
        others.sort(key=lambda leaf: leaf.relevance, reverse=True)
        missing += [leaf.label for leaf in others[:3]]
    return missing


def scores_in_words(
    values: Mapping[str, float], catalogue: Catalogue, genetic: bool = True
) -> list[tuple[str, bool]]:
    """Return each total in words, and whether it is past a cut-off. An item stands in for a missing total."""
    found = []
    for key, measure in catalogue.items():
        if key not in values or measure.parent in values:
            continue
        if measure.modality == "genetic" and not genetic:
            continue
        words = measure.in_words(values[key])
        if cutoff := measure.reached(values[key]):
            found.append((f"{words} ({cutoff.meaning})", True))
        else:
            found.append((words, False))
    return found


def basis_facts(assessment: AssessmentView, method: str, catalogue: Catalogue) -> dict[str, str]:
    inputs = assessment.results[method].inputs
    basis = assessment.findings[method].basis
    return {
        "Inputs used": "; ".join(catalogue[key].in_words(value) for key, value in inputs.items()),
        "Reference group": basis.group,
        "Model version": f"{METHODS[method]}, version {basis.version_id}",
        "Issued": moment(assessment.at),
    }


def opinion_facts(opinion: OpinionView, in_full: bool = True) -> dict[str, str]:
    """Return an opinion by label. Only `in_full` says whether it agrees with the portal, and who gave it."""
    entry = opinion.entry
    facts = {
        "Diagnosis": DIAGNOSES.get(entry.diagnosis or "", ""),
        "Confidence": (entry.confidence or "").capitalize(),
    }
    if in_full:
        facts["With the portal"] = "" if entry.agrees is None else AGREEMENT[entry.agrees]
    facts["Plan"] = entry.plan
    facts["Next review"] = day(entry.next_review) if entry.next_review else ""
    if in_full:
        facts["Recorded"] = f"{moment(opinion.at)}, by {opinion.who}"
    return facts
