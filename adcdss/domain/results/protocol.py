"""The stage from whichever tests are recorded, and what is worth giving next."""

from dataclasses import dataclass

from adcdss.domain.measures.stages import STORED_CLASS_NAMES
from adcdss.domain.results.base import Result

#: Whether to stop is judged on what this much more testing could do.
LOOK_AHEAD_SECONDS = 600


@dataclass(frozen=True, kw_only=True)
class NextTest:
    key: str
    label: str
    #: With any prerequisite that has yet to be given.
    seconds: float
    #: The share by which it is expected to narrow the range of likely severities.
    narrowing: float
    informant: bool
    #: The keys to give, in order: any such prerequisites, then `key`.
    keys: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ProtocolResult(Result):
    #: The labels of the reference cohort's stages, mildest first, and this patient's chance of each.
    stages: tuple[str, ...]
    chances: tuple[float, ...]
    #: The position of the likeliest in `stages`.
    stage: int
    #: Whether the advice is to stop testing.
    enough: bool
    #: The chance that the best tests for LOOK_AHEAD_SECONDS more would change the likeliest stage.
    change_chance: float
    #: The most telling per minute first. Kept when `enough`, for a clinician who wants to go on.
    next_tests: tuple[NextTest, ...]
    #: The testing time of the inputs.
    seconds: float
    #: The size of the reference group.
    people: int
    #: The position in CLASSES of each of `stages`.
    classes: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if not self.classes:  # 0.1.0 and 0.2.0 stored the labels alone
            object.__setattr__(self, "classes", tuple(STORED_CLASS_NAMES.index(name) for name in self.stages))

    @property
    def next_test(self) -> NextTest | None:
        return None if self.enough else self.next_tests[0]
