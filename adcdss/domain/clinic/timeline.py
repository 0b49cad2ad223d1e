"""A record as series over time: each test with its reliable change, and each model's result."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import pairwise

from adcdss.domain.clinic.flags import DECLINE_TESTS
from adcdss.domain.clinic.record import Record
from adcdss.domain.measures.change import ReliableChange, fall
from adcdss.domain.measures.measure import BACKGROUND, Worse
from adcdss.domain.measures.stages import SCALES
from adcdss.domain.results import dsi, severity
from adcdss.domain.results.base import Scores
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
    #: A measure's key, or a score's name.
    key: str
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


@dataclass(frozen=True)
class _Lane:
    """How one of the models' scores is drawn."""

    method: str
    score: str
    label: str
    least_span: float
    written: Callable[[float], str]
    #: For severity, the key of the one scale that this lane shows.
    scale: str | None = None

    def holds(self, scores: Scores) -> bool:
        return self.score in scores and (self.scale is None or self.scale == scores["severity_scale"])


_LANES = (
    *(
        _Lane("severity", "severity", f"Estimated {s.label}", s.top / 4, partial(severity.shown, s), s.key)
        for s in SCALES.values()
    ),
    _Lane("boundary", "dtb", "Distance to boundary", 3, lambda dtb: f"{dtb:+z.1f} SD"),
    _Lane("dsi", "dsi_progression", "Progression DSI", 0.6, dsi.shown),
    _Lane("risk", "risk_3y", "3-year risk", 0.4, lambda risk: f"{per_hundred(risk)}%"),
)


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
                Series(key, measure.label, measure.worse, points, whole / 4, record.reliable_change.get(key))
            )
    return series


def model_series(record: Record) -> list[Series]:
    """Return a series for each of `_LANES`, from each visit's latest assessment.

    Severity on another scale is another series.
    """
    series = []
    for lane in _LANES:
        points = []
        for visit in record.visits:
            if not visit.assessments:
                continue
            issued = visit.assessments[-1]
            if lane.holds(issued.signals.scores):
                value = issued.signals.scores[lane.score]
                points.append(
                    Point(visit.current.visit_date, value, lane.written(value), issued.versions[lane.method])
                )
        if points:
            series.append(Series(lane.score, lane.label, "higher", tuple(points), lane.least_span))
    return series


def latest_change(record: Record, scores: list[Series]) -> str:
    last = record.visits[-1].current.visit_date
    compared = [s for s in scores if s.change and len(s.points) > 1 and s.points[-1].day == last]
    falls = [f"{s.label} ({words})" for s in compared if (words := _decline(s, s.key in DECLINE_TESTS))]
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
