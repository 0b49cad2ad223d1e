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

REASSURING, UNCLEAR, CONCERNING = "Reassuring", "In between", "Concerning"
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
    #: None where the method gave no result.
    leaning: str | None


@dataclass(frozen=True)
class Summary:
    headline: str
    disagree: bool
    statements: tuple[Statement, ...]


def summarise(assessment: AssessmentView) -> Summary:
    statements = tuple(_statements(assessment))
    leanings = {s.method: s.leaning for s in statements if s.leaning}
    return Summary(_headline(leanings), {REASSURING, CONCERNING} <= set(leanings.values()), statements)


def leaning_of(method: str, result: Any) -> str:
    """By fixed rules, so that an issued assessment always reads the same."""
    if method == "severity":
        return CONCERNING if result.band >= MILD else UNCLEAR if result.band else REASSURING
    if method == "boundary":
        return CONCERNING if result.dtb > 0 else REASSURING
    if method == "dsi":
        return _DSI[next(iter(result.fingerprints.values())).band]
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


def _headline(leanings: Mapping[str, str]) -> str:
    def those(leaning: str) -> str:
        names = [_NAMES[method] for method, found in leanings.items() if found == leaning]
        listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
        return listed and f"{listed} {'are' if len(names) > 1 else 'is'} {leaning.lower()}"

    parts = [part for part in map(those, (CONCERNING, REASSURING, UNCLEAR)) if part]
    if not parts:
        return "No method could give a result for this visit."
    if those(CONCERNING) and those(REASSURING):
        return f"The methods disagree: {parts[0]}, while {parts[1]}. Weigh them against the history."
    if len(parts) == 1 and len(leanings) > 1:
        return f"The methods agree: {parts[0]}."
    text = "; ".join(parts)
    return f"{text[0].upper()}{text[1:]}."


def missing_tests(values: Mapping[str, float], assessment: AssessmentView, catalogue: Catalogue) -> list[str]:
    """The usual tests that a visit lacks, then the three others that would weigh most in its fingerprint."""
    usual = [key for key, measure in catalogue.items() if measure.common and measure.is_test]
    telling = []
    if dsi := assessment.results.get("dsi"):
        leaves = next(iter(dsi.fingerprints.values())).leaves.values()
        absent = (leaf for leaf in leaves if leaf.indices[-1] is None and leaf.key not in usual)
        telling = [leaf.label for leaf in sorted(absent, key=lambda leaf: -leaf.relevance)[:3]]
    return [*(catalogue[key].label for key in usual if key not in values), *telling]


def scores_in_words(
    values: Mapping[str, float], catalogue: Catalogue, genetic: bool = True
) -> list[tuple[str, bool]]:
    """Each total in words, and whether it is past a cut-off. An item stands in for a missing total."""
    found = []
    for key, measure in catalogue.items():
        if key in values and measure.parent not in values and (genetic or measure.modality != "genetic"):
            cutoff = measure.reached(values[key])
            found.append(
                (measure.in_words(values[key]) + (f" ({cutoff.meaning})" if cutoff else ""), bool(cutoff))
            )
    return found


def basis_facts(assessment: AssessmentView, method: str, catalogue: Catalogue) -> dict[str, str]:
    inputs, basis = assessment.results[method].inputs, assessment.findings[method].basis
    return {
        "Inputs used": "; ".join(catalogue[key].in_words(value) for key, value in inputs.items()),
        "Reference group": basis.group,
        "Model version": f"{METHODS[method]}, version {basis.version_id}",
        "Issued": moment(assessment.at),
    }


def opinion_facts(opinion: OpinionView) -> dict[str, str]:
    entry = opinion.entry
    return {
        "Diagnosis": DIAGNOSES.get(entry.diagnosis or "", ""),
        "Confidence": (entry.confidence or "").capitalize(),
        "With the portal": "" if entry.agrees is None else AGREEMENT[entry.agrees],
        "Plan": entry.plan,
        "Next review": day(entry.next_review) if entry.next_review else "",
        "Recorded": f"{moment(opinion.at)}, by {opinion.who}",
    }
