"""The installation's settings. Flag thresholds and the clinic's costs stand beside their rules."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Clinic:
    name: str = "Memory clinic"
    care_setting: str = "memory clinic"
    csf_assay: str | None = None
    require_second_factor: bool = False
    #: The demo: its patients are invented, and every screen and document says so.
    demo: bool = False


@dataclass(frozen=True)
class AdoptedMeasures:
    """The measures that each method trains on. One that is not named takes all that its cohort has."""

    by_method: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class SetupLink:
    """The one-time link that creates the first admin."""

    token_hash: str = ""
