"""What every method's result has."""

from dataclasses import dataclass
from typing import Any

#: A visit's numbers under the column names of `adcdss score`, without those that would be empty there.
#: Each is a float, but for `severity_scale`.
Scores = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Result:
    """Subclasses hold all that their picture needs, as plain values. Unknown is None, never NaN."""

    #: The finding in one plain sentence, for a reader who is no statistician.
    sentence: str
    #: The values that were used, by measure key.
    inputs: dict[str, float]
    #: Reasons for care, each a sentence, such as a patient who is unlike the reference group.
    cautions: tuple[str, ...] = ()

    def scores(self) -> Scores:
        """Return the numbers that `adcdss score` prints for this method."""
        return {}


@dataclass(frozen=True)
class Withheld:
    """A method cannot answer. `reason` is a sentence that says what it lacks."""

    reason: str
