"""How the live models are faring in this clinic. Counts and means only: never a patient."""

from dataclasses import dataclass

from adcdss.domain.modelling.card import Figure

#: Half a standard deviation: Cohen's medium difference.
NOTABLE_SHIFT = 0.5
RECENT_DAYS = 365


@dataclass(frozen=True)
class Drift:
    """One measure in recent patients, against a model's cohort."""

    label: str
    people: int
    reference_mean: float
    mean: float
    #: The difference of the means in the cohort's standard deviations, and half of its 95% interval.
    shift: float
    margin: float
    reference_missing: float
    missing: float
    #: The share of recent values beyond every one in the cohort.
    outside: float

    @property
    def notable(self) -> bool:
        return abs(self.shift) >= max(NOTABLE_SHIFT, self.margin)


@dataclass(frozen=True)
class CohortDrift:
    cohort: str
    #: The live methods that were trained on it.
    methods: list[str]
    #: Largest shift first.
    measures: list[Drift]


@dataclass(frozen=True)
class Performance:
    """What one version told clinicians, against what they recorded then or later."""

    method: str
    version_id: int
    outcome: str
    people: int
    events: int
    discrimination: Figure
    calibration: Figure


@dataclass(frozen=True)
class Agreement:
    """Clinicians' answers on the assessments of one period or kind."""

    group: str
    answered: int
    disagreed: int


@dataclass(frozen=True)
class Monitoring:
    #: The live version of each method at the time.
    versions: dict[str, int]
    synthetic: bool
    recent_people: int
    drift: list[CohortDrift]
    performance: list[Performance]
    #: Oldest first.
    by_quarter: list[Agreement]
    by_diagnosis: list[Agreement]
