"""The full report of one visit, for the record: each result with its pictures and its basis."""

from collections.abc import Callable, Iterator
from typing import Any

from adcdss.domain.clinic.documents import Dossier
from adcdss.domain.clinic.patient import BACKGROUND_TEXTS
from adcdss.domain.clinic.summary import SUMMARISED, basis_facts, opinion_facts, scores_in_words, summarise
from adcdss.domain.clinic.timeline import change_limits, model_series, score_series
from adcdss.domain.modelling.methods import METHODS
from adcdss.domain.results.boundary import BoundaryResult
from adcdss.domain.results.dsi import NOT_A_RISK, DsiResult
from adcdss.domain.results.risk import RiskResult
from adcdss.domain.results.severity import SeverityResult
from adcdss.domain.text import day
from adcdss.reporting.charts import boundary as boundary_charts
from adcdss.reporting.charts import dsi as dsi_charts
from adcdss.reporting.charts import risk as risk_charts
from adcdss.reporting.charts import severity as severity_charts
from adcdss.reporting.charts.chart import Chart
from adcdss.reporting.charts.dsi_tree import fingerprint_tree
from adcdss.reporting.charts.timeline import timeline
from adcdss.reporting.documents.blocks import Block, Document, Group, Picture, Text, facts, section

_HALF = 420
#: A picture cannot run over a page's end.
_LANES_A_PAGE = 10


def report(dossier: Dossier) -> Document:
    visit = dossier.visit
    assessment = dossier.assessment
    details = dossier.record.patient.details
    results = [text for text, _ in scores_in_words(visit.current.values, dossier.record.catalogue)]
    about = {
        "Visit": day(visit.current.visit_date),
        "Age at the visit": str(int(details.age_on(visit.current.visit_date))),
        "Sex": details.sex or "",
        "Education": "" if details.education_years is None else f"{details.education_years:g} years",
        "Results": "\n".join(results),
        "Note": visit.current.note,
        "Last corrected": visit.current.reason,
    }
    background = {label: getattr(details.background, key) for key, label in BACKGROUND_TEXTS.items()}
    opinion = facts(opinion_facts(visit.opinion)) if visit.opinion else Text("None is recorded yet.")
    blocks = [
        *section("The visit", facts(about)),
        *section("Background", facts(background)),
        *section("The clinician's opinion", opinion),
        *section("The models' estimates", *_summary(dossier)),
    ]
    for method in SUMMARISED:
        if method in assessment.results:
            blocks += _finding(dossier, method)
    blocks += _over_time(dossier)
    blocks.append(Text(f"Assessment no. {assessment.id}. Printed by {dossier.author}.", "quiet"))
    return Document("Memory assessment report", dossier, blocks, (9.5,))


def _summary(dossier: Dossier) -> Iterator[Block]:
    summary = summarise(dossier.assessment)
    yield Text(summary.headline, "strong")
    yield facts((METHODS[statement.method], statement.sentence) for statement in summary.statements)
    yield Text("\n".join(dossier.assessment.all_cautions), "notice")


def _finding(dossier: Dossier, method: str) -> list[Block]:
    """One method's section. Its heading stays on a page with its first block."""
    first, *rest = _PICTURES[method](dossier.assessment.results[method])
    basis = basis_facts(dossier.assessment, method, dossier.record.catalogue)
    return [Group(section(METHODS[method], first)), *rest, facts(basis)]


def _severity(result: SeverityResult) -> Iterator[Block]:
    yield Group([Text(result.sentence), Picture(severity_charts.severity_bar(result, dark=False))])
    yield Text(result.track_record, "quiet")
    yield _pair(
        ("Chance of each stage", severity_charts.stage_chances(result, dark=False)),
        ("What each input adds", severity_charts.contribution_bars(result, dark=False)),
    )


def _boundary(result: BoundaryResult) -> Iterator[Block]:
    yield Group([Text(result.sentence), Picture(boundary_charts.boundary_bar(result, dark=False))])
    yield Text(result.accuracy.sentence, "quiet")
    yield _titled("The weakest results", boundary_charts.shortfall_bars(result, dark=False))


def _dsi(result: DsiResult) -> Iterator[Block]:
    leading, *others = result.fingerprints.values()
    yield Group([Text(leading.sentence), Picture(fingerprint_tree(leading, dark=False), pixels=860)])
    yield Picture(dsi_charts.band_scale(leading, dark=False))
    yield Text(f"{leading.observed} {NOT_A_RISK}", "quiet")
    yield from (Text(f"{other.sentence} {other.observed}") for other in others)


def _risk(result: RiskResult) -> Iterator[Block]:
    pictures = _pair(
        ("Of 100 people like this", risk_charts.people_grid(result, dark=False)),
        ("How soon", risk_charts.risk_by_horizon(result, dark=False)),
    )
    yield Group([Text(result.sentence), pictures])
    yield Text(result.how_sure, "quiet")
    yield _titled("What drives it", risk_charts.driver_bars(result, dark=False))
    yield Text(result.how_driven, "quiet")


def _over_time(dossier: Dossier) -> Iterator[Block]:
    scores = score_series(dossier.record)
    series = [each for each in scores + model_series(dossier.record) if len(each.points) > 1]
    for start in range(0, len(series), _LANES_A_PAGE):
        chart = timeline(series[start : start + _LANES_A_PAGE], dark=False)
        yield Group(section("Over time", Picture(chart, pixels=860)))
    if limits := change_limits(series):
        yield Group([Text("A change is reliable, and leaves the shaded band, at", "strong"), facts(limits)])


def _titled(title: str, chart: Chart, pixels: int = Picture.pixels) -> Group:
    return Group([Text(title, "strong"), Picture(chart, pixels)])


def _pair(*charts: tuple[str, Chart]) -> Group:
    return Group([_titled(title, chart, _HALF) for title, chart in charts], "columns")


_PICTURES: dict[str, Callable[[Any], Iterator[Block]]] = {
    "severity": _severity,
    "boundary": _boundary,
    "dsi": _dsi,
    "risk": _risk,
}
