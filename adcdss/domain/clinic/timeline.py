"""A record as series over time: each test with its reliable change, and each model's result."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from adcdss.domain.clinic.flags import DECLINE_TESTS, Signals
from adcdss.domain.clinic.record import Record
from adcdss.domain.measures.change import ReliableChange, fall
from adcdss.domain.measures.measure import BACKGROUND, Worse
from adcdss.domain.measures.stages import SCALES
from adcdss.domain.results import dsi, severity
from adcdss.domain.results.risk import per_hundred


@dataclass(frozen=True)
class Point:
    day: date
    value: float
    text: str
    #: The model version, for a model's result.
    version: int | None = None


@dataclass(frozen=True)
class Series:
    label: str
    worse: Worse
    points: tuple[Point, ...]
    #: The least range to draw it over, so that a small wobble looks small.
    least_span: float
    change: ReliableChange | None = None

    def changes(self) -> list[str | None]:
        """For each point, "decline", "improvement" or "change" where it moved reliably since the last."""
        return [None, *(self._moved(b.value - a.value) for a, b in pairwise(self.points))]

    def _moved(self, step: float) -> str | None:
        if self.change is None or abs(step) < self.change.points - 1e-9:
            return None
        if self.worse == "unknown":
            return "change"
        return "decline" if (step > 0) == (self.worse == "higher") else "improvement"


def score_series(record: Record) -> list[Series]:
    """Each test and rating. An item has a series only where its total was never recorded."""
    recorded = {key for visit in record.visits for key in visit.current.values}
    series = []
    for key, measure in record.catalogue.items():
        if key in recorded and measure.parent not in recorded and measure.modality not in BACKGROUND:
            held = ((v.current.visit_date, v.current.values.get(key)) for v in record.visits)
            points = tuple(Point(day, value, f"{value:.10g}") for day, value in held if value is not None)
            whole = 0 if measure.min is None or measure.max is None else measure.max - measure.min
            series.append(
                Series(measure.label, measure.worse, points, whole / 4, record.reliable_change.get(key))
            )
    return series


def model_series(record: Record) -> list[Series]:
    """Each visit's latest assessment. Severity on another scale is another series."""
    points: dict[tuple[int, str, float], list[Point]] = {}
    for visit in record.visits:
        for issued in visit.assessments[-1:]:
            for method, label, span, value, text in _results(issued.signals):
                point = Point(visit.current.visit_date, value, text, issued.versions[method])
                points.setdefault((_ORDER.index(method), label, span), []).append(point)
    return [Series(label, "higher", tuple(found), span) for (_, label, span), found in sorted(points.items())]


def latest_change(record: Record, scores: list[Series]) -> str:
    last = record.visits[-1].current.visit_date
    compared = [s for s in scores if s.change and len(s.points) > 1 and s.points[-1].day == last]
    watched = {record.catalogue[key].label for key in DECLINE_TESTS}
    falls = [f"{s.label} ({words})" for s in compared if (words := _decline(s, s.label in watched))]
    if falls:
        return f"At the latest visit there was reliable decline on {', '.join(falls)}."
    if compared:
        return "At the latest visit no test declined by more than chance could explain."
    return "Reliable change can be judged once a test has been repeated."


def _decline(series: Series, stepwise: bool) -> str | None:
    if series.changes()[-1] == "decline":
        return f"{series.points[-2].text} to {series.points[-1].text}"
    if stepwise and series.change:
        return fall([point.value for point in series.points], series.change.points)
    return None


def change_limits(series: list[Series]) -> dict[str, str]:
    return {s.label: f"{s.change.points:g} or more, from {s.change.source}" for s in series if s.change}


_ORDER = ("severity", "boundary", "dsi", "risk")


def _results(signals: Signals) -> Iterator[tuple[str, str, float, float, str]]:
    if signals.scale and signals.severity is not None:
        scale = SCALES[signals.scale]
        yield (
            "severity",
            f"Estimated {scale.label}",
            scale.top / 4,
            signals.severity,
            severity.shown(scale, signals.severity),
        )
    if signals.dtb is not None:
        yield "boundary", "Distance to boundary", 3, signals.dtb, f"{signals.dtb:+z.1f} SD"
    if signals.dsi is not None:
        yield "dsi", "Progression DSI", 0.6, signals.dsi, dsi.shown(signals.dsi)
    if signals.risk_3y is not None:
        yield "risk", "3-year risk", 0.4, signals.risk_3y, f"{per_hundred(signals.risk_3y)}%"
