"""The table inside a grid: its header, and the cells of the columns that are wanted."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adcdss.cohorts.reading.cells.spelling import name_key, tidy
from adcdss.cohorts.reading.files.binary import spss_grid, workbook_grids
from adcdss.cohorts.reading.files.delimited import delimited_grid
from adcdss.cohorts.reading.files.grid import TextGrid, check_limit, refusal
from adcdss.cohorts.reading.files.header import HEAD_ROWS, Known, find_header, whole_header
from adcdss.cohorts.reading.findings import Findings

_SUMMARIES = {
    "total", "totals", "grandtotal", "subtotal", "sum", "mean", "average", "median", "count", "minimum",
    "maximum", "stdev", "stddev", "standarddeviation", "summe", "gesamt", "mittelwert", "moyenne",
}  # fmt: skip
#: Alone, these may be someone's name or initials.
_SHORT_SUMMARIES = ("sd", "std", "min", "max", "avg")
_UNIT = re.compile(
    r"[(\[].*[)\]]|-|%|s|sec|seconds|years?|yrs|points|score|mm[3³]|ml|pg/ml|suvr|[dmy/.-]{8,}"
)
_CELLS_AT_ONCE = 50_000

Row = tuple[int, Sequence[str]]


@dataclass(frozen=True)
class Cells:
    """A column as its distinct texts and, for each row, which of them it holds; each is parsed once."""

    header: str
    texts: pa.Array
    which: np.ndarray
    labels: dict[str, str] = field(default_factory=dict)


class Sheet:
    """A header with a sample of the rows beneath it. The rest is read once, by `take`."""

    def __init__(self, grid: TextGrid, known: Known) -> None:
        head = list(islice(grid.rows, HEAD_ROWS))
        self.grid = grid
        self.name = grid.name
        position, _ = find_header(head, known)
        self._header_row, position = whole_header(head or [[]], position, known)
        self.headers = [tidy(cell) for cell in self._header_row]
        while self.headers and not self.headers[-1]:
            self.headers.pop()
        check_limit(self.name, "columns", len(self.headers))
        self.names = [name_key(header) for header in self.headers]
        self._sample = [row for row in head[position + 1 :] if len(row) >= len(self.headers)]
        #: The row under the header, in a long file that starts with its header. Otherwise None.
        self._top = head[1] if position == 0 and len(head) == HEAD_ROWS else None
        #: The rows under the header, each with its number in the file, counted from 1.
        self._body = enumerate(chain(head[position + 1 :], grid.rows), position + 2)

    def has(self, *headers: str) -> bool:
        """Whether any of these is a column, however it is spelt."""
        return any(name_key(header) in self.names for header in headers)

    def sample(self, position: int) -> list[str]:
        """The distinct values at the top of a column."""
        distinct = dict.fromkeys(tidy(row[position]) for row in self._sample)
        return [text for text in distinct if text]

    def take(self, positions: Iterable[int], findings: Findings) -> tuple[np.ndarray, dict[int, Cells]]:
        """The numbers of the rows that hold data, and the cells of these columns."""
        chunks: dict[int, list[pa.Array]] = {position: [] for position in positions}
        if (table := self._plain_table(list(chunks))) is not None:
            return np.arange(len(table)) + 2, {p: self._cells(p, table[str(p)].chunks) for p in chunks}
        numbers: list[int] = []
        # The first cell is asked for twice more, as itemgetter gives no tuple for fewer than two.
        wanted = itemgetter(*chunks, 0, 0)
        stride = len(chunks) + 2
        rows = self._aligned(self._data_rows(findings), findings)
        # For speed, a batch of rows goes into one flat array, in which a column is every `stride`th cell.
        while True:
            cells: list[str] = []
            for number, row in islice(rows, _CELLS_AT_ONCE // stride + 1):
                numbers.append(number)
                cells += wanted(row)
            if not cells:
                return np.array(numbers, dtype=int), {p: self._cells(p, chunks.pop(p)) for p in list(chunks)}
            check_limit(self.name, "rows", len(numbers))
            batch = pa.array(cells, pa.string())
            for offset, chunk in enumerate(chunks.values()):
                chunk.append(batch.take(np.arange(offset, len(batch), stride)))

    def _plain_table(self, positions: list[int]) -> pa.Table | None:
        """The columns of a long file at once, if it has no row that `_data_rows` or `_aligned` would stop."""
        if not self._top or _holds_units(self._top) or len(self._header_row) != len(self.headers):
            return None
        if (table := self.grid.columns(len(self.headers), sorted({0, *positions}))) is None:
            return None
        firsts = pc.utf8_lower(pc.utf8_trim_whitespace(table["0"]))
        stops = pa.array(["", *_SHORT_SUMMARIES, self._header_row[0].strip().lower()])
        if pc.any(pc.is_in(firsts, stops)).as_py():
            return None
        last = firsts[-1].as_py()
        return None if self._is_footer(last, [last, ""]) else table

    def _cells(self, position: int, chunks: list[pa.Array]) -> Cells:
        coded = pa.chunked_array(chunks, pa.string()).combine_chunks().dictionary_encode()
        header = self.headers[position]
        return Cells(header, coded.dictionary, coded.indices.to_numpy(), self.grid.labels.get(header, {}))

    def _data_rows(self, findings: Findings) -> Iterator[Row]:
        """Leaves out empty rows, a row of units, repeats of the header, and notes and totals at the foot."""
        held: list[Row] = []  # rows that are the foot, unless data follows them
        started = False
        for number, row in self._body:
            first = next(filter(str.strip, row), None)
            if first is None or row == self._header_row:
                continue
            if not started and _holds_units(row):
                findings.remark(f"{self.name}: row {number} holds units, and was left out.")
            elif (
                started
                and not first[0].isdigit()
                and (self._is_footer(first, row) or first.strip().lower() in _SHORT_SUMMARIES)
            ):
                held.append((number, row))
            else:
                yield from held
                yield number, row
                held = []
                started = True
        # Two rows of Max are two visits, whereas Min and Max, or Mean and SD, are a summary.
        names = {_first_text(row) for _, row in held}
        notes_only = not any(map(is_summary, names)) and len(names.intersection(_SHORT_SUMMARIES)) < 2
        for number, row in held:
            if notes_only and _first_text(row) in _SHORT_SUMMARIES:
                yield number, row
            else:
                findings.remark(f"{self.name}: row {number} is a note or a total, and was left out.")

    def _is_footer(self, first: str, row: Sequence[str]) -> bool:
        """Whether a row, whose first filled cell is `first`, looks like a total or a note."""
        if is_summary(first):
            return True
        alone = len(self.headers) > 1 and not any(row[1:])
        return alone and (len(row) == 1 or len(first.split()) > 2 or ": " in first)

    def _aligned(self, rows: Iterator[Row], findings: Findings) -> Iterator[Row]:
        """The rows whose cells lie under the right headers. Those that may have shifted are refused."""
        width = len(self.headers)
        lengths = [len(row) for row in self._sample if any(row)]
        # Some programs end every row with a separator, but not the header, or the reverse.
        usual = lengths[0] if len(lengths) > 1 and len(set(lengths)) == 1 else len(self._header_row)
        overhanging = sum(any(row[width:]) for row in self._sample)
        unnamed_column = len(lengths) > 1 and 2 * overhanging > len(lengths)
        may_overhang = not self.grid.separator or (unnamed_column and usual == len(self._header_row))
        for number, row in rows:
            beyond = len(row) > width and any(cell.strip() for cell in row[width:])
            if len(row) in (usual, width) and (may_overhang or not beyond):
                if beyond:
                    findings.remark(f"{self.name}: cells to the right of the last header were not read.")
                yield number, row
            else:
                findings.bad_cell(
                    f"it has {len(row)} cells under {width} headers, so its values may have shifted; "
                    f'look for a missing cell, or for an unquoted "{self.grid.separator}" in a cell',
                    self.name,
                    number,
                )


def is_summary(text: str) -> bool:
    return text.strip(" :").lower().replace(" ", "") in _SUMMARIES


def _first_text(row: Sequence[str]) -> str:
    """The first filled cell, trimmed and in lower case."""
    return next(filter(str.strip, row)).strip().lower()


def _holds_units(row: Sequence[str]) -> bool:
    return all(_UNIT.fullmatch(cell.strip().lower()) for cell in row if cell.strip())


def open_sheets(name: str, data: bytes, known: Known) -> list[Sheet]:
    """The tables in a file, whose format is told by its first bytes and not by its name."""
    check_limit(name, "bytes", len(data))
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        grids = workbook_grids(name, data)
    elif data.startswith((b"$FL2", b"$FL3")):
        grids = [spss_grid(name, data, known)]
    else:
        grids = [delimited_grid(name, data, known)]
    sheets = [Sheet(grid, known) for grid in grids]
    filled = [sheet for sheet in sheets if sheet.headers]
    if not filled:
        raise refusal(name, "it is empty")
    return filled
