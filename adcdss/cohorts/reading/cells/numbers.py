"""Numbers with decimal commas, thousands marks, units and censoring signs."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from adcdss.cohorts.reading.cells.spelling import name_key
from adcdss.domain.measures.measure import RATING, Measure

#: A thousand and more, or one and a bit?
DOUBTFUL = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_SIGNS = str.maketrans("−–－．，’", "---.,'")
_UNGROUPED = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([., '])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_DRESSED = re.compile(r"(?P<limit>[<>≤≥]=?)? ?(?P<number>[-+]?[.,]?\d(?:[\d.,' ]*\d)?) ?(?P<rest>.*)")
_UNITS = {"s": ("sec", "secs", "seconds"), "years": ("y", "yr", "yrs", "year"), "pg/mL": ("ngl",)}


def decimal_marks(texts: pa.Array) -> set[str]:
    """The marks that these cells show, beyond doubt, to be decimal marks."""
    texts = texts.filter(pc.or_(pc.match_substring(texts, "."), pc.match_substring(texts, ",")))
    if not len(texts):
        return set()
    sure = texts.filter(pc.invert(pc.match_substring_regex(pc.utf8_trim_whitespace(texts), DOUBTFUL)))
    shapes = {mark: rf"^\s*[-+<>]?[\d {other}]*\d[{mark}]\d+\s*$" for mark, other in (".,", ",.")}
    return {mark for mark, shape in shapes.items() if pc.any(pc.match_substring_regex(sure, shape)).as_py()}


def interpretations(text: str, measure: Measure) -> dict[str, float]:
    """What a cell may mean: nothing, one number under "", or a number under each possible decimal mark."""
    text = text.translate(_SIGNS)
    if not _UNGROUPED.fullmatch(text):
        text = _undressed(text, measure)
    if re.match(DOUBTFUL, text):
        mark = text[-4]
        return {mark: float(text.replace(",", ".")), ".,".replace(mark, ""): float(text.replace(mark, ""))}
    if _UNGROUPED.fullmatch(text):
        return {"": float(text.replace(",", "."))}
    if grouped := _GROUPED.fullmatch(text):
        return {"": float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")}
    return {}


def is_unit(text: str, measure: Measure) -> bool:
    """Whether this is the measure's own unit, or its range, as a header or a cell may state it."""
    if measure.max is not None:
        top = re.escape(f"{measure.max:g}")
        if re.fullmatch(rf"(/|out of|max\.?|{measure.min or 0:g} ?(-|–|to)) ?{top}", text.lower()):
            return True
    return bool(name_key(text)) and name_key(text) in (name_key(measure.unit), *_UNITS.get(measure.unit, ()))


def _undressed(text: str, measure: Measure) -> str:
    """The bare number in `>1700`, `26/30`, `85 s` or `0.5 - Questionable`, where the measure allows that."""
    if measure.key == "age" and text == "90+":
        return "90"
    if not (cell := _DRESSED.fullmatch(text)):
        return ""
    # An assay or a stopwatch has limits. "<24" on a test is a band, which no number can stand for.
    censored = measure.modality in ("csf", "blood", "pet") or measure.unit == "s" or measure.key == "age"
    labelled = (measure.parent or measure.modality == RATING) and re.match(r"[-=:,(] ?[A-Za-z]", cell["rest"])
    if cell["limit"] and not (censored and (measure.key != "age" or cell["number"] in ("89", "90"))):
        return ""
    return cell["number"] if not cell["rest"] or labelled or is_unit(cell["rest"], measure) else ""
