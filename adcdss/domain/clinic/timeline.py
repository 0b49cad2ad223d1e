"""A record as series over time: each test with its reliable change, and each model's result."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import pairwise

from adcdss.domain.clinic.flags import DECLINE_TESTS
from adcdss.domain.clinic.record import Record
from adcdss.domain.measures.change import ReliableChange, fall
from adcdss.domain.measures.measure import BACKGROUND, Measure, Worse
from adcdss.domain.measures.stages import SCALES, Scale
from adcdss.domain.results import dsi, severity
from adcdss.domain.results.base import Scores
from adcdss.domain.results.risk import per_hundred


@dataclass(frozen=True)
class SeriesPoint:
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
    points: tuple[SeriesPoint, ...]
    #: The least range to draw it over, so that a small wobble looks small.
    least_span: float
    change: ReliableChange | None = None

    def changes(self) -> list[str | None]:
        """Say how each point moved since the one before: "decline", "improvement" or "change".

        It is None where the move is not reliable.
        """
        changes: list[str | None] = [None]
        for earlier, later in pairwise(self.points):
            changes.append(self._moved(later.value - earlier.value))
        return changes

    def _moved(self, step: float) -> str | None:
        if self.change is None or abs(step) < self.change.points - 1e-9:
            return None
        if self.worse == "unknown":
            return "change"
        direction = "higher" if step > 0 else "lower"
        return "decline" if direction == self.worse else "improvement"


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


def _severity_lane(scale: Scale) -> _Lane:
    label = f"Estimated {scale.label}"
    return _Lane("severity", "severity", label, scale.top / 4, partial(severity.shown, scale), scale.key)


_LANES = [_severity_lane(scale) for scale in SCALES.values()] + [
    _Lane("boundary", "dtb", "Distance to boundary", 3, lambda dtb: f"{dtb:+z.1f} SD"),
    _Lane("dsi", "dsi_progression", "Progression DSI", 0.6, dsi.shown),
    _Lane("risk", "risk_3y", "3-year risk", 0.4, lambda risk: f"{per_hundred(risk)}%"),
]


def score_series(record: Record) -> list[Series]:
    """Return a series for each recorded test and rating. An item has one only if its total never was."""
    recorded = {key for visit in record.visits for key in visit.current.values}
    series = []
    for key, measure in record.catalogue.items():
        if key in recorded and measure.parent not in recorded and measure.modality not in BACKGROUND:
            series.append(_measure_series(record, measure))
    return series


def _measure_series(record: Record, measure: Measure) -> Series:
    points = []
    for visit in record.visits:
        value = visit.current.values.get(measure.key)
        if value is not None:
            points.append(SeriesPoint(visit.current.visit_date, value, f"{value:.10g}"))
    whole_range = 0 if measure.min is None or measure.max is None else measure.max - measure.min
    change = record.reliable_change.get(measure.key)
    return Series(measure.key, measure.label, measure.worse, tuple(points), whole_range / 4, change)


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
                version = issued.versions[lane.method]
                points.append(SeriesPoint(visit.current.visit_date, value, lane.written(value), version))
        if points:
            series.append(Series(lane.score, lane.label, "higher", tuple(points), lane.least_span))
    return series


def latest_change(record: Record, scores: list[Series]) -> str:
    """Say in a sentence which of the tests repeated at the latest visit have reliably declined."""
    latest_day = record.visits[-1].current.visit_date
    repeated = [s for s in scores if s.change and len(s.points) > 1 and s.points[-1].day == latest_day]
    falls = []
    for series in repeated:
        if words := _decline(series):
            falls.append(f"{series.label} ({words})")
    if falls:
        return f"At the latest visit there was reliable decline on {', '.join(falls)}."
    if repeated:
        return "At the latest visit no test declined by more than chance could explain."
    return "Reliable change can be judged once a test has been repeated."


def _decline(series: Series) -> str | None:
    """Put a reliable decline at the last point in words, or return None if there is none.

    On DECLINE_TESTS, a fall in smaller steps over several visits counts too.
    """
    if series.changes()[-1] == "decline":
        return f"{series.points[-2].text} to {series.points[-1].text}"
    if series.key in DECLINE_TESTS and series.change:
        return fall([point.value for point in series.points], series.change.points)
    return None


def change_limits(series: list[Series]) -> dict[str, str]:
    """Return each reliable-change limit and its source in words, under its test's label."""
    return {s.label: f"{s.change.points:g} or more, from {s.change.source}" for s in series if s.change}
