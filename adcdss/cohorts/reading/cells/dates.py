"""Dates as people and spreadsheets write them. The order of day and month is never guessed."""

import datetime as dt
import re

from adcdss.cohorts.reading.cells.spelling import name_key
from adcdss.cohorts.reading.mapping import DATE_ORDERS, DateOrder

_MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october",
    "november", "december",
)  # fmt: skip
_MONTH_NUMBERS = {name[:size]: n for n, name in enumerate(_MONTHS, 1) for size in (3, 4, None)}
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_SHORT = re.compile(r"(\d\d)[-./]\d\d[-./](\d\d)")
_TIME = re.compile(r"(?<=\d)(T|,? |:)\d{1,2}:\d\d.*$")
_NOISE = re.compile(
    r"(?<=\d)(st|nd|rd|th)\b|\bof\b|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|[年月日]", re.IGNORECASE
)
_SPREADSHEET_DAY_ZERO = dt.date(1899, 12, 30)


def date_interpretations(text: str, birth: bool = False) -> dict[DateOrder, dt.date]:
    """The date under each order that can read the cell: both alike for ISO, none for what is no date."""
    if _ISO.fullmatch(text):
        iso = _date(text[:4], text[5:7], text[8:], birth)
        return dict.fromkeys(DATE_ORDERS, iso) if iso else {}
    text = _NOISE.sub(" ", _TIME.sub("", text)).strip()
    if serial := re.fullmatch(r"(\d{5})([.,]\d+)?", text):
        date = _SPREADSHEET_DAY_ZERO + dt.timedelta(int(serial[1]))
        # SAS and Stata count from 1960, so that their visits would land before 1980.
        return dict.fromkeys(DATE_ORDERS, date) if (birth or date.year >= 1980) and date.year < 2100 else {}
    compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)(?:\.0)?", text)
    parts = list(compact.groups()) if compact else re.findall(r"\d+|[^\W\d_]+", text)
    if len(parts) != 3 or max(map(len, parts)) > 9 or re.search(r"[?<>~]", text):
        return {}
    first, second, third = parts
    if len(first) == 4 and first.isdecimal():
        options = [(first, second, third)] * 2
    elif not first.isdecimal():
        options = [(third, first, second)] * 2
    else:
        options = [
            (third, second, first),
            (third, first, second) if second.isdecimal() else (third, second, first),
        ]
    dates = (_date(*option, birth) for option in options)
    return {order: date for order, date in zip(DATE_ORDERS, dates, strict=True) if date}


def suspicion(texts: list[str]) -> str | None:
    """Why a column's distinct dates, though each can be read, may not mean what they seem to."""
    short = [found for text in texts if (found := _SHORT.fullmatch(text))]
    firsts, lasts = ([int(found[part]) for found in short] for part in (1, 2))
    possible = short and max(lasts) <= 31 and max(firsts) <= dt.date.today().year % 100
    if possible and max(lasts) - min(lasts) > max(firsts) - min(firsts) + 5:
        return "these dates may have the year first; write years with four digits"
    # A spreadsheet set to the other order swaps the dates that it can read, and leaves the rest as text.
    converted = [int(text[8:]) for text in texts if _ISO.fullmatch(text)]
    if 4 <= len(converted) < len(texts) and max(converted) <= 12:
        left = [date_interpretations(text) for text in texts if not _ISO.fullmatch(text)]
        if any(left) and all(len(interpretations) < 2 for interpretations in left):
            return (
                "a spreadsheet seems to have swapped day and month up to the 12th; check them at the source"
            )
    return None


def stated_order(header: str) -> DateOrder | None:
    """The order in a header such as `Visit date (dd/mm/yyyy)`."""
    name = name_key(header)
    return "day-first" if "ddmmyy" in name else "month-first" if "mmddyy" in name else None


def as_genotype(text: str) -> str:
    """A spreadsheet turns APOE `3/4` into 3 April or 4 March. Either way the two alleles can be read back."""
    dates = (
        date_interpretations(text) or date_interpretations(f"{text} 2000")
        if re.search(r"[A-Za-z]{3}|\d{4}", text)
        else {}
    )
    date = dates.get("day-first")
    return (
        f"{date.day}/{date.month}"
        if date and {date.day, date.month} <= {2, 3, 4} and not text.isdigit()
        else text
    )


def _date(year: str, month: str, day: str, birth: bool) -> dt.date | None:
    try:
        date = dt.date(_full_year(year, birth), _MONTH_NUMBERS.get(month.lower()) or int(month), int(day))
    except ValueError:
        return None
    return date if (1880 if birth else 1950) <= date.year < 2100 else None  # 1900-01-01 stands for no date


def _full_year(year: str, birth: bool) -> int:
    """Two digits mean the latest such year that is possible: patients are adults."""
    if len(year) != 2:
        return int(year)
    latest = dt.date.today().year + (-18 if birth else 1)
    return latest - (latest - int(year)) % 100
