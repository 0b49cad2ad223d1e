"""Fingerprints side by side: a column of boxes for each visit."""

from collections.abc import Sequence

from adcdss.domain.results.dsi import BANDS, Branch, Fingerprint, Leaf, band_of, shown
from adcdss.reporting.charts.chart import Chart
from adcdss.reporting.charts.dsi_canvas import WIDTH, Box, Canvas, ink_on
from adcdss.reporting.charts.dsi_words import tip_of

#: The width of the measures' names, and the most that a visit's column takes.
_NAMES, _WIDEST = 170, 150
#: The height of a measure's line, and of a modality's.
_LINE, _HEADING = 26, 34
#: Each visit's position in the result, and the left and right edges of its column.
Columns = dict[int, tuple[float, float]]


def visits_side_by_side(
    fingerprint: Fingerprint, names: Sequence[str], visits: Sequence[int], dark: bool
) -> Chart:
    """A column of indices for each of `visits`, of which there is at least one.

    They are positions in `names`, which are the result's `visits`.
    """
    canvas = Canvas(dark)
    step = min((WIDTH - _NAMES) / len(visits), _WIDEST)
    columns = {visit: (_NAMES + n * step + 4, _NAMES + (n + 1) * step - 4) for n, visit in enumerate(visits)}
    canvas.text(6, 52, "Total", "left", size=16, bold=True)
    for visit, (left, right) in columns.items():
        canvas.text((left + right) / 2, 10, names[visit], size=12, bold=True, room=step)
        _total(canvas, Box(left, 26, right, 78), fingerprint.indices[visit])
    y = 90.0
    scale = max(leaf.relevance for leaf in fingerprint.leaves.values()) or 1
    for branch in fingerprint.branches:
        _modality(canvas, branch, columns, y)
        y += _HEADING + 3
        for leaf in branch.leaves:
            if any(leaf.recorded[visit] for visit in visits):
                _measure(canvas, leaf, columns, y + _LINE / 2, leaf.relevance / scale)
                y += _LINE
        y += 6
    totals = ((names[visit], fingerprint.indices[visit]) for visit in visits)
    words = "; ".join(f"{name}: {'no index' if index is None else shown(index)}" for name, index in totals)
    return canvas.chart(y, f"The index at each visit. {words}.")


def _total(canvas: Canvas, box: Box, index: float | None) -> None:
    x, y = box.centre
    canvas.box(box, index)
    if index is None:
        canvas.text(x, y, "no test", size=12, colour=canvas.muted)
    else:
        canvas.text(x, y - 8, shown(index), size=20, bold=True, colour=ink_on(index))
        canvas.text(x, y + 13, BANDS[band_of(index)].capitalize(), size=12, colour=ink_on(index))


def _modality(canvas: Canvas, branch: Branch, columns: Columns, top: float) -> None:
    y = top + _HEADING / 2
    canvas.area(Box(0, top, max(right for _, right in columns.values()) + 4, top + _HEADING), opacity=0.12)
    canvas.text(6, y, branch.label, "left", size=14, bold=True)
    for visit, (left, right) in columns.items():
        width = (right - left) * (0.5 + 0.5 * branch.weights[visit])
        box = Box(left, y - 12, left + width, y + 12)
        canvas.numbered_box(box, branch.indices[visit], counts=branch.weights[visit] > 0, size=13)


def _measure(canvas: Canvas, leaf: Leaf, columns: Columns, y: float, size: float) -> None:
    canvas.text(16, y, leaf.label, "left", room=_NAMES - 18)
    for visit, (left, right) in columns.items():
        width = max((right - left) * (0.28 + 0.22 * size), 24)
        box = Box(left, y - 8 - 3 * size, left + width, y + 8 + 3 * size)
        canvas.numbered_box(box, leaf.indices[visit], counts=leaf.relevance > 0)
        value = leaf.recorded[visit] or "not done"
        ink = None if leaf.recorded[visit] else canvas.muted
        canvas.text(box.x2 + 4, y, value, "left", size=12, colour=ink, room=right - box.x2 + 3)
        canvas.target(Box(left, y - _LINE / 2, right, y + _LINE / 2), tip_of(leaf, visit))
