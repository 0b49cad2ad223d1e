"""What an admin sets for the installation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Clinic:
    name: str = "Memory clinic"
    setting: str = "memory clinic"
    csf_assay: str | None = None
    require_second_factor: bool = False
    #: The demo: its patients are invented, and every screen and document says so.
    demo: bool = False
