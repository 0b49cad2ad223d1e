"""What every file format is turned into, and how large it may be."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from adcdss.domain.errors import InvalidInput, Problem

LIMITS = {
    "bytes": 1_000_000_000,
    "rows": 2_000_000,
    "columns": 5_000,
    "bytes once unpacked": 1_000_000_000,
    "cells in a sheet": 50_000_000,
}


@dataclass(frozen=True)
class TextGrid:
    """Every row of a file or a sheet as text, titles and empty rows included."""

    name: str
    rows: Iterator[Sequence[str]]
    #: What separates cells; empty in a format whose rows cannot shift.
    separator: str = ""
    #: SPSS value labels, by header and then by value.
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    #: A quick way to some columns, by position, below a first row of the given width. None if it is unsafe.
    columns: Callable[[int, list[int]], pa.Table | None] = lambda width, positions: None


def refusal(file: str, message: str, row: int | None = None) -> InvalidInput:
    return InvalidInput([Problem(message, file, row)])


def check_limit(file: str, what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise refusal(file, f"it is over the limit of {LIMITS[what]:,} {what}; export only what is needed")
