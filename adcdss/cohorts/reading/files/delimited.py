"""CSV, TSV and their relatives."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from adcdss.cohorts.reading.files.grid import TextGrid, check_limit, refusal
from adcdss.cohorts.reading.files.header import HEAD_ROWS, Known, find_header

# With more single-byte candidates, French and Spanish names in a short file come out as Czech or Urdu.
# They are tried last, since any UTF-8 can pass for them.
_ENCODINGS = (["utf_8", "utf_16", "utf_32"], ["cp1252", "latin_1"])
_SEPARATORS = ",;\t|"
#: A longer line is cut, and then refused for its length, before it can fill the memory.
_LONGEST_LINE = 1_000_000


def delimited_grid(name: str, data: bytes, known: Known) -> TextGrid:
    """A text file as a grid, whatever its encoding and separator."""
    check_limit(name, "rows", data.count(b"\n") - HEAD_ROWS)
    encoding = _encoding(data)
    if encoding is None:
        raise refusal(name, "this is not text; save it as CSV UTF-8 or as an Excel workbook")
    text = io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace", newline="")
    lines = iter(partial(text.readline, _LONGEST_LINE), "")
    head = [line.removeprefix("\ufeff") for line in islice(lines, HEAD_ROWS)]
    # csv.Sniffer is misled by title rows and decimal commas; the header that we are looking for is not.
    separator = max(_SEPARATORS, key=partial(_header_fit, head[:40], known))
    western = f"{name} is not UTF-8 and was read as Western European text: check any accents."
    remarks = () if encoding.startswith("utf") else (western,)
    grid = TextGrid(name, _rows(name, chain(head, lines), separator), separator, remarks=remarks)
    return replace(grid, columns=partial(_columns, data, separator)) if encoding == "utf_8" else grid


def _encoding(data: bytes) -> str | None:
    for candidates in _ENCODINGS:
        # A table of numbers is mostly punctuation, which the default threshold takes for a wrong encoding.
        match = from_bytes(data, cp_isolation=candidates, threshold=10, preemptive_behaviour=False).best()
        if match is not None:
            return match.encoding
    return None


def _columns(data: bytes, separator: str, width: int, positions: list[int]) -> pa.Table | None:
    """The columns at `positions` as Arrow reads them, or None where it might disagree with `_rows`.

    Arrow is several times as quick, and agrees where every line is one row of full width.
    """
    if b'"' in data and (f'{separator} "'.encode() in data or data.count(b'"') % 2):
        return None
    names = [str(position) for position in positions]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(use_threads=False, skip_rows=1, column_names=list(map(str, range(width)))),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(include_columns=names, column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    tail = data[-100:]
    final_line_ends = len(tail) - len(tail.rstrip(b"\r\n"))
    lines_below_header = data.count(b"\n", 0, len(data) - final_line_ends)
    return table if len(table) == lines_below_header else None


def _header_fit(lines: list[str], known: Known, separator: str) -> tuple[int, int]:
    """How good a header this separator gives: its known names, then its cells that start with a letter."""
    rows: list[list[str]] = [[]]
    with suppress(csv.Error):
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    position, count = find_header(rows, known)
    return count, sum(cell[:1].isalpha() for cell in rows[position])


def _rows(name: str, lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    read = 0
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            read += 1
            yield row
    except csv.Error as error:
        message = f"this row cannot be split into cells ({error}); look for a stray quotation mark"
        raise refusal(name, message, read + 1) from None
