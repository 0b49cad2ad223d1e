"""Held-out figures and comparison tables, as plain values. Unknown is None, never NaN."""

import json
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Figure:
    """A measured figure with its 95% interval."""

    label: str
    value: float | None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "n/a"
        interval = "" if self.low is None else f" ({self.low:.3f} to {self.high:.3f})"
        return f"{self.value:.3f}{interval}"


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str | int | float | None]]
    note: str = ""

    @classmethod
    def of(cls, title: str, frame: pd.DataFrame, note: str = "") -> "Table":
        """A frame's columns and rows, without its index. Numbers keep four decimals; Figures become text."""
        plain = frame.map(lambda cell: str(cell) if isinstance(cell, Figure) else cell)
        rows = json.loads(plain.to_json(orient="values", double_precision=4))
        return cls(title, [str(column) for column in frame.columns], rows, note)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, columns=self.columns)


@dataclass(frozen=True)
class Card:
    """How one method did on people that it had not seen."""

    people: int
    visits: int
    #: The first is the headline by which two versions are compared; higher is better.
    figures: dict[str, Figure]
    #: The measures that the model can use.
    measures: list[str]
    tables: list[Table] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
