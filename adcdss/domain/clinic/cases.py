"""A case on the coordinator's list, and what may be done with it."""

from dataclasses import dataclass
from datetime import date, datetime

from adcdss.domain.clinic.flags import Reason
from adcdss.domain.clinic.patient import PatientView

STATUSES = ("new", "acknowledged", "booked", "escalated", "closed")
_OPEN = STATUSES[:-1]

#: Each action: the statuses that allow it, and the status that follows (None keeps it).
ACTIONS: dict[str, tuple[tuple[str, ...], str | None]] = {
    "acknowledge": (("new",), "acknowledged"),
    "assign": (_OPEN, None),
    "book": (_OPEN, "booked"),
    "escalate": (("new", "acknowledged", "booked"), "escalated"),
    "decide": (_OPEN, None),
    "close": (_OPEN, "closed"),
}
#: The actions that need words, and what those are called.
NOTES = {"escalate": "A reason", "decide": "The meeting's decision", "close": "A reason"}


@dataclass(frozen=True)
class CaseStep:
    action: str
    note: str = ""
    owner_id: int | None = None
    #: The appointment when booking; a new due date when assigning.
    day: date | None = None


@dataclass(frozen=True)
class HistoryLine:
    at: datetime
    who: str
    action: str
    note: str


@dataclass(frozen=True)
class CaseView:
    id: int
    patient: PatientView
    status: str
    urgency: int
    owner: str | None
    due_date: date
    appointment: date | None
    revision: int
    reasons: tuple[Reason, ...]

    @property
    def actions(self) -> list[str]:
        return [action for action, (allowed, _) in ACTIONS.items() if self.status in allowed]

    @property
    def overdue(self) -> bool:
        return self.status != "closed" and self.due_date < date.today()


@dataclass(frozen=True)
class CaseFilter:
    #: None is every open case.
    status: str | None = None
    urgency: int | None = None
    kind: str | None = None
    owner_id: int | None = None
    unassigned: bool = False
    overdue: bool = False


@dataclass(frozen=True)
class Worklist:
    cases: tuple[CaseView, ...]
    pages: int
    matching: int
    open: int
    overdue: int
    median_days_to_close: float | None
    #: Who may own a case, by user id.
    staff: dict[int, str]
