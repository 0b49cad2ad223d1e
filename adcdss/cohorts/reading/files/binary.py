"""Excel and OpenDocument workbooks, and SPSS files."""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from adcdss.cohorts.reading.files.grid import TextGrid, check_limit, refusal
from adcdss.cohorts.reading.files.header import Known
from adcdss.domain.errors import InvalidInput

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s(?:[^<>]*\s)?r=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")
#: A formula that a program wrote and no spreadsheet has worked out would pass for an empty cell.
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def workbook_grids(name: str, data: bytes) -> list[TextGrid]:
    """A grid for each visible worksheet."""
    with _unreadable(name, "a workbook"):
        if data.startswith(b"PK"):
            _check_archive(name, data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        hidden = tuple(f"{name}: hidden sheet {s.name} was not read." for s in sheets if s.name not in shown)
        merges = not data.startswith(b"mimetype", 30)  # calamine cannot give OpenDocument's merged cells
        grids = []
        for title in shown:
            place = f"{name} [{title}]" if len(shown) > 1 else name
            rows = _sheet_rows(place, book.get_sheet_by_name(title, load_merged_cells=merges), merges)
            grids.append(TextGrid(place, iter(rows), remarks=hidden))
        return grids


def spss_grid(name: str, data: bytes, known: Known) -> TextGrid:
    """User-missing values come out empty. A variable goes by its label where only the label is known."""
    import pyreadstat  # slow to import, and rarely needed

    with _unreadable(name, "an SPSS file"):
        _, about = pyreadstat.read_sav(io.BytesIO(data), metadataonly=True, output_format="dict")
        check_limit(name, "cells in a sheet", (about.number_rows or 0) * (about.number_columns or 0))
        columns, about = pyreadstat.read_sav(io.BytesIO(data), output_format="dict")
    titles = {variable: about.column_names_to_labels.get(variable) or "" for variable in columns}
    headers = {v: title if known(title) and not known(v) else v for v, title in titles.items()}
    labels = {
        headers[variable]: {_text(value): label for value, label in values.items()}
        for variable, values in about.variable_value_labels.items()
    }
    cells = ([headers[variable], *map(_text, values)] for variable, values in columns.items())
    return TextGrid(name, zip(*cells, strict=True), labels=labels)


@contextmanager
def _unreadable(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (InvalidInput, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # damaged files raise all sorts, and a Rust panic is not an Exception
        raise refusal(name, f"it cannot be opened as {kind}; it may be damaged or have a password") from None


def _check_archive(name: str, data: bytes) -> None:
    """Calamine holds the whole rectangle up to the farthest cell, so one stray cell can ask for 500 GB."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limit(name, "bytes once unpacked", sum(member.file_size for member in archive.infolist()))
        if not {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
            raise refusal(name, "this is not an .xlsx or .ods workbook; unpack it, or save it as one")
        for member in archive.namelist():
            rows = columns = 0
            xml = archive.read(member)
            if formula := b"</f>" in xml and _UNCALCULATED.search(xml):
                message = (
                    f"the formula in {formula[1].decode()} has no result; open the workbook and save it again"
                )
                raise refusal(name, message)
            for cell in _FILLED_CELL.finditer(xml):
                rows, columns = max(rows, int(cell[2])), max(columns, _column_number(cell[1]))
            check_limit(name, "cells in a sheet", rows * columns)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("@")
    return number


def _sheet_rows(name: str, sheet: CalamineSheet, merges: bool) -> list[list[str]]:
    """A value merged down several rows, as an id often is, belongs to each of them."""
    last_row, last_column = sheet.end or (0, 0)
    check_limit(name, "cells in a sheet", (last_row + 1) * (last_column + 1))
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1] if left <= last_column else ():
            row[left] = rows[top][left]
    return rows


def _text(value: object) -> str:
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        # A stored 1.234 is certain, whereas the text could be a thousand and more.
        return "" if text == "nan" else text + "0" * (text[-4:-3] == ".")
    if isinstance(value, dt.date):
        return value.isoformat()[:10]
    if isinstance(value, CellError):
        return value.value
    return "" if value is None else str(value)
