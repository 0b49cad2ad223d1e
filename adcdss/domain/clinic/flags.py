"""When a patient goes on the coordinator's list, and how urgently."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from adcdss.domain.errors import Problem
from adcdss.domain.measures.catalogue import CATALOGUE
from adcdss.domain.measures.change import ReliableChange, fall
from adcdss.domain.measures.stages import SCALES
from adcdss.domain.results import dsi, severity
from adcdss.domain.results.risk import per_hundred

URGENCIES = ("Urgent", "Soon", "Routine")
URGENT, SOON, ROUTINE = range(3)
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

    def change_limits(self, measured: Mapping[str, ReliableChange]) -> dict[str, ReliableChange]:
        own = {key: getattr(self, key) for key in DECLINE_TESTS if getattr(self, key)}
        return {**measured, **{key: ReliableChange(n, "this clinic's setting") for key, n in own.items()}}


@dataclass(frozen=True)
class Signals:
    """The numbers of one visit that the rules and the timeline look at."""

    severity: float | None = None
    scale: str | None = None
    dtb: float | None = None
    dsi: float | None = None
    risk_3y: float | None = None
    #: False for a risk from another setting that no admin has accepted.
    risk_may_flag: bool = True
    has_dementia: bool = False
    #: The methods whose models learnt from synthetic people.
    synthetic: tuple[str, ...] = ()
    #: The scores so far, oldest first, of each of DECLINE_TESTS that this visit repeated.
    scores: dict[str, tuple[float, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Reason:
    kind: str
    text: str

    @property
    def urgency(self) -> int:
        return _URGENCY.get(self.kind, ROUTINE)

    @property
    def opens_case(self) -> bool:
        """One healthy person in ten is outside the boundary by design, so that only adds to a case."""
        return self.kind != "boundary"


def reasons(signals: Signals, thresholds: Thresholds, change: Mapping[str, ReliableChange]) -> list[Reason]:
    limits = thresholds.change_limits(change)
    falls = [
        f"{CATALOGUE[key].label} fell from {fallen}"
        for key, scores in signals.scores.items()
        if (fallen := fall(scores, limits[key].points))
    ]
    found = [Reason("decline", f"{'; '.join(falls)}.")] if falls else []
    modelled = [] if signals.has_dementia else _model_reasons(signals, thresholds)
    return [*(_sourced(reason, signals) for reason in modelled), *found]


def _sourced(reason: Reason, signals: Signals) -> Reason:
    return Reason(
        reason.kind,
        f"{reason.text} (synthetic model)." if reason.kind in signals.synthetic else f"{reason.text}.",
    )


def _model_reasons(signals: Signals, thresholds: Thresholds) -> Iterator[Reason]:
    if signals.scale and signals.severity and signals.severity >= getattr(thresholds, signals.scale):
        scale = SCALES[signals.scale]
        estimate = f"Estimated {scale.label} {severity.shown(scale, signals.severity)}"
        yield Reason("severity", f"{estimate}, with no diagnosis of dementia")
    if signals.risk_may_flag and (signals.risk_3y or 0) >= thresholds.risk_3y:
        yield Reason("risk", f"Risk of dementia within three years is {per_hundred(signals.risk_3y or 0)}%")
    if (signals.dsi or 0) > thresholds.dsi:
        yield Reason("dsi", f"Progression DSI is {dsi.shown(signals.dsi or 0)}")
    if (signals.dtb or 0) > 0:
        yield Reason("boundary", "Test results lie outside the healthy boundary")
