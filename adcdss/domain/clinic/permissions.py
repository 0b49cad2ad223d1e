"""Who may do what. Whether a record's state allows it is decided beside that record."""

from dataclasses import dataclass

CLINICIAN = "clinician"
COORDINATOR = "coordinator"
ADMIN = "admin"
ROLES = (CLINICIAN, COORDINATOR, ADMIN)

SHORTEST_PASSWORD, LONGEST_PASSWORD = 15, 256

_CARE = {CLINICIAN, COORDINATOR}

#: Each action, as the audit log names it, and the roles that may take it.
PERMISSIONS: dict[str, set[str]] = {
    "catalogue.read": set(ROLES),
    "patient.search": {CLINICIAN},
    "patient.register": {CLINICIAN},
    "patient.update": {CLINICIAN},
    "patient.import": {CLINICIAN},
    "patient.export": {CLINICIAN},
    "record.read": _CARE,
    "visit.record": {CLINICIAN},
    "visit.correct": {CLINICIAN},
    "visit.void": {CLINICIAN},
    "assessment.read": _CARE,
    "assessment.make": {CLINICIAN},
    "assessment.replay": {CLINICIAN},
    "opinion.record": {CLINICIAN},
    "letter.write": {CLINICIAN},
    "document.issue": {CLINICIAN},
    "protocol.use": {CLINICIAN},
    "protocol.save": {CLINICIAN},
    "case.raise": {CLINICIAN},
    "case.read_own": {CLINICIAN},
    "case.read": {COORDINATOR},
    "case.work": {COORDINATOR},
    "cohort.read": {ADMIN},
    "cohort.upload": {ADMIN},
    "measure.define": {ADMIN},
    "model.read": {ADMIN},
    "model.train": {ADMIN},
    "model.activate": {ADMIN},
    "job.cancel": {ADMIN},
    "settings.read": {ADMIN},
    "settings.change": {ADMIN},
    "user.read": {ADMIN},
    "user.create": {ADMIN},
    "user.change": {ADMIN},
    "audit.read": {ADMIN},
}


@dataclass(frozen=True)
class Identity:
    id: int
    username: str
    name: str
    roles: frozenset[str]
    #: The step that still stands between this session and the portal: "code", "password" or "enrol".
    pending: str | None = None

    def may(self, action: str) -> bool:
        return self.pending is None and not self.roles.isdisjoint(PERMISSIONS[action])

    @property
    def sees_every_patient(self) -> bool:
        """Whether any record is open to them. A coordinator sees only patients with an open case."""
        return CLINICIAN in self.roles
