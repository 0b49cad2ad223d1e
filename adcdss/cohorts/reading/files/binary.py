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
    """The variables of an SPSS file as a grid, with user-missing values empty.

    A variable goes by its label where only the label is known.
    """
    import pyreadstat  # slow to import, and rarely needed

    with _unreadable(name, "an SPSS file"):
        _, about = pyreadstat.read_sav(io.BytesIO(data), metadataonly=True, output_format="dict")
        check_limit(name, "cells in a sheet", (about.number_rows or 0) * (about.number_columns or 0))
        columns, about = pyreadstat.read_sav(io.BytesIO(data), output_format="dict")
    headers = {}
    for variable in columns:
        title = about.column_names_to_labels.get(variable) or ""
        headers[variable] = title if known(title) and not known(variable) else variable
    labels = {}
    for variable, values in about.variable_value_labels.items():
        labels[headers[variable]] = {_text(value): label for value, label in values.items()}
    text_columns = [[headers[variable], *map(_text, values)] for variable, values in columns.items()]
    rows = zip(*text_columns, strict=True)
    return TextGrid(name, rows, labels=labels)


@contextmanager
def _unreadable(name: str, kind: str) -> Iterator[None]:
    """Turns a failure to open the file into a refusal."""
    try:
        yield
    except (InvalidInput, KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # damaged files raise all sorts, and a Rust panic is not an Exception
        raise refusal(name, f"it cannot be opened as {kind}; it may be damaged or have a password") from None


def _check_archive(name: str, data: bytes) -> None:
    """Refuses a zip file that is no workbook, is too large, or has a formula without its result.

    Calamine holds the whole rectangle up to the farthest cell, so one stray cell can ask for 500 GB.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limit(name, "bytes once unpacked", sum(member.file_size for member in archive.infolist()))
        if not {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
            raise refusal(name, "this is not an .xlsx or .ods workbook; unpack it, or save it as one")
        for member in archive.namelist():
            xml = archive.read(member)
            if b"</f>" in xml and (formula := _UNCALCULATED.search(xml)):
                message = (
                    f"the formula in {formula[1].decode()} has no result; open the workbook and save it again"
                )
                raise refusal(name, message)
            rows = columns = 0
            for cell in _FILLED_CELL.finditer(xml):
                rows = max(rows, int(cell[2]))
                columns = max(columns, _column_number(cell[1]))
            check_limit(name, "cells in a sheet", rows * columns)


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("@")
    return number


def _sheet_rows(name: str, sheet: CalamineSheet, merges: bool) -> list[list[str]]:
    """A worksheet's rows as text. A value merged down several rows, as an id often is, belongs to each."""
    last_row, last_column = sheet.end or (0, 0)
    check_limit(name, "cells in a sheet", (last_row + 1) * (last_column + 1))
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    if not merges:
        return rows
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if left <= last_column:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _text(value: object) -> str:
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        if text == "nan":
            return ""
        if text[-4:-3] == ".":
            # A stored 1.234 is certain, whereas with three decimals the text could be a thousand and more.
            return text + "0"
        return text
    if isinstance(value, dt.date):
        return value.isoformat()[:10]
    if isinstance(value, CellError):
        return value.value
    return "" if value is None else str(value)
