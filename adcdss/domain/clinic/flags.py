"""When a patient goes on the coordinator's list, and how urgently."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from adcdss.domain.errors import Problem
from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.change import ReliableChange, fall
from adcdss.domain.measures.stages import SCALES
from adcdss.domain.results import dsi, severity
from adcdss.domain.results.base import Scores
from adcdss.domain.results.risk import per_hundred

#: An urgency is a position in the two tuples below.
URGENT, SOON, ROUTINE = range(3)
URGENCIES = ("Urgent", "Soon", "Routine")
DAYS_TO_ACT = (7, 14, 28)
#: Decline is watched on the screening tests alone: across every test, chance would flag most patients.
DECLINE_TESTS = ("mmse", "moca")

KINDS = {
    "severity": "Severity",
    "decline": "Reliable decline",
    "risk": "High risk",
    "dsi": "High DSI",
    "review": "Overdue review",
    "concern": "Clinician's concern",
    "boundary": "Outside the healthy boundary",
}
_URGENCY = {"severity": URGENT, "decline": SOON, "risk": SOON, "concern": SOON}


@dataclass(frozen=True)
class Thresholds:
    cdr_sb: float = 4.5
    cdr_global: float = 0.75
    risk_3y: float = 0.3
    dsi: float = 0.7
    #: Points lost. None follows the live cohort, or else the published figure.
    mmse: float | None = None
    moca: float | None = None
    review_grace_days: int = 0

    def problems(self) -> Iterator[Problem]:
        limits = {
            "estimated CDR-SB": (self.cdr_sb, 18),
            "estimated global CDR": (self.cdr_global, 3),
            "3-year risk": (100 * self.risk_3y, 100),
            "the DSI": (self.dsi, 1),
            "a fall in MMSE": (self.mmse, 30),
            "a fall in MoCA": (self.moca, 30),
        }
        for name, (value, top) in limits.items():
            if value is not None and not 0 < value <= top:
                yield Problem(f"The threshold for {name} must be above 0 and at most {top}.")
        if not 0 <= self.review_grace_days <= 365:
            yield Problem("The days of grace for a review must be 0 to 365.")

    def severity(self, scale: str) -> float:
        """Return the threshold on the scale with this key."""
        return {"cdr_sb": self.cdr_sb, "cdr_global": self.cdr_global}[scale]

    def change_limits(self, measured: Mapping[str, ReliableChange]) -> dict[str, ReliableChange]:
        """Return the measured limits, with the clinic's own in their place where it has set any."""
        limits = dict(measured)
        for key, points in {"mmse": self.mmse, "moca": self.moca}.items():
            if points:
                limits[key] = ReliableChange(points, "this clinic's setting")
        return limits


@dataclass(frozen=True)
class Signals:
    """What the flag rules, the timeline and monitoring need of one assessment."""

    #: Those of all its results.
    scores: Scores = field(default_factory=dict)
    #: False for a risk from another care setting that no admin has accepted.
    risk_may_flag: bool = True
    has_dementia: bool = False
    #: The methods whose models learnt from synthetic people.
    synthetic: tuple[str, ...] = ()
    #: The values so far, oldest first, of each of DECLINE_TESTS that this visit repeated.
    repeated: dict[str, tuple[float, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Reason:
    kind: str
    text: str

    @property
    def urgency(self) -> int:
        return _URGENCY.get(self.kind, ROUTINE)

    @property
    def opens_case(self) -> bool:
        """Whether this is enough to open a case.

        One healthy person in ten is outside the boundary by design, so that only adds to a case.
        """
        return self.kind != "boundary"


def reasons(signals: Signals, thresholds: Thresholds, change: Mapping[str, ReliableChange]) -> list[Reason]:
    """Return the reasons to flag a visit. The models raise none once dementia is diagnosed."""
    found = []
    if not signals.has_dementia:
        for kind, text in _model_reasons(signals, thresholds):
            source = " (synthetic model)" if kind in signals.synthetic else ""
            found.append(Reason(kind, f"{text}{source}."))
    limits = thresholds.change_limits(change)
    falls = []
    for key, values in signals.repeated.items():
        if fallen := fall(values, limits[key].points):
            falls.append(f"{CATALOGUE[key].label} fell from {fallen}")
    if falls:
        found.append(Reason("decline", f"{'; '.join(falls)}."))
    return found


def _model_reasons(signals: Signals, thresholds: Thresholds) -> Iterator[tuple[str, str]]:
    """Yield the kind and the words of each score that is past its threshold."""
    scores = signals.scores
    if "severity" in scores and scores["severity"] >= thresholds.severity(scores["severity_scale"]):
        scale = SCALES[scores["severity_scale"]]
        estimate = f"Estimated {scale.label} {severity.shown(scale, scores['severity'])}"
        yield "severity", f"{estimate}, with no diagnosis of dementia"
    if signals.risk_may_flag and scores.get("risk_3y", 0) >= thresholds.risk_3y:
        yield "risk", f"Risk of dementia within three years is {per_hundred(scores['risk_3y'])}%"
    if scores.get("dsi_progression", 0) > thresholds.dsi:
        yield "dsi", f"Progression DSI is {dsi.shown(scores['dsi_progression'])}"
    if scores.get("dtb", 0) > 0:
        yield "boundary", "Test results lie outside the healthy boundary"
