"""A problem's remedy as data, since files and commands offer it in one way and a page in another."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Remedy = Literal["dates", "columns", "codes", "factor"]

IN_FILES: dict[Remedy, str] = {
    "dates": "give the order of dates (--dates day-first or --dates month-first)",
    "columns": "map its columns",
    "codes": "say what each value means in the mapping, under [codes.{key}]",
    "factor": "give {key} a factor of {factor} in the mapping",
}


@dataclass(frozen=True)
class Advice:
    #: What is wrong, up to the words that the remedy follows.
    cause: str
    remedy: Remedy
    key: str = ""
    factor: int = 1

    def worded(self, remedies: Mapping[Remedy, str]) -> str:
        """The whole message, with the remedy as `remedies` words it."""
        return f"{self.cause} {remedies[self.remedy].format(key=self.key, factor=self.factor)}"

    def __str__(self) -> str:
        return self.worded(IN_FILES)
