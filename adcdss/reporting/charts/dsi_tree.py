"""The fingerprint of one visit: the total, its modalities and their measures, joined by ribbons."""

from collections.abc import Iterator, Sequence

from adcdss.domain.results.dsi import Branch, Fingerprint, Leaf, shown
from adcdss.reporting.charts.chart import Chart
from adcdss.reporting.charts.dsi_canvas import WIDTH, Box, Canvas, ink_on
from adcdss.reporting.charts.dsi_words import tip_of, value_of

_TOP = 30
_LINE = 27
_GAP = 14
#: Left and right edges of the three columns of boxes.
_TOTAL, _MODALITY, _MEASURE = (1, 93), (141, 257), (301, 385)
#: Where a measure's name starts.
_NAME = 395
_TOTAL_HEIGHT = 132
_MODALITY_HEIGHTS = (40, 92)
_LEAST_WIDTH = 36
#: The total is never drawn lower than this, so that it is seen without scrolling.
_LOWEST_TOTAL = 220


def fingerprint_tree(
    fingerprint: Fingerprint, dark: bool, chosen: str | None = None, everything: bool = False
) -> Chart:
    """The latest visit as a tree of boxes, in which colour is the index and size is relevance.

    `chosen` is the key of a measure to highlight.
    """
    canvas = Canvas(dark)
    top = float(_TOP)
    boxes = []
    least, most = _MODALITY_HEIGHTS
    weights = [branch.weights[-1] for branch in fingerprint.branches]
    scale = max(leaf.relevance for leaf in fingerprint.leaves.values()) or 1
    for branch, weight in zip(fingerprint.branches, weights, strict=True):
        lines = _lines(branch, everything)
        height: float = _LINE
        if branch.indices[-1] is not None:
            height = least + (most - least) * weight / (max(weights) or 1)
        block = max(height, _LINE * len(lines))
        boxes.append(_span(_MODALITY, top + block / 2, height))
        _modality(canvas, branch, boxes[-1])
        _measures(canvas, lines, boxes[-1], scale, chosen)
        top += block + _GAP
    bottom = _total(canvas, fingerprint, boxes, weights)
    for x, heading in ((_TOTAL[0], "TOTAL"), (_MODALITY[0], "KIND OF TEST"), (_MEASURE[0], "MEASURE")):
        canvas.text(x, 9, heading, "left", size=11, bold=True, colour=canvas.muted)
    canvas.text(WIDTH - 6, 9, "RESULT", "right", size=11, bold=True, colour=canvas.muted)
    return canvas.chart(max(top - _GAP, bottom) + 4, _in_words(fingerprint))


def _lines(branch: Branch, everything: bool) -> list[list[Leaf]]:
    """A line for each measure that was done. The others come last, and may share one."""
    done = [[leaf] for leaf in branch.leaves if leaf.indices[-1] is not None]
    undone = [leaf for leaf in branch.leaves if leaf.indices[-1] is None]
    if undone and not everything:
        return [*done, undone]
    return done + [[leaf] for leaf in undone]


def _total(canvas: Canvas, fingerprint: Fingerprint, boxes: list[Box], weights: list[float]) -> float:
    """Draws the total, level with the modalities that count, and returns its lower edge."""
    shares = [weight + 1e-9 for weight in weights]
    level = sum(share * box.centre[1] for share, box in zip(shares, boxes, strict=True)) / sum(shares)
    total = _span(_TOTAL, min(max(level, _TOP + _TOTAL_HEIGHT / 2), _LOWEST_TOTAL), _TOTAL_HEIGHT)
    for branch, box, start in zip(fingerprint.branches, boxes, _shares(total, weights), strict=True):
        end = _span(_MODALITY, box.centre[1], min(start.y2 - start.y, box.y2 - box.y - 10))
        canvas.link(start, end, branch.indices[-1])
    x, y = total.centre
    ink = ink_on(fingerprint.index)
    canvas.box(total, fingerprint.index)
    canvas.text(x, y - 8, shown(fingerprint.index), size=30, bold=True, colour=ink)
    canvas.text(x, y + 19, fingerprint.band.capitalize(), size=12, bold=True, colour=ink)
    return total.y2


def _modality(canvas: Canvas, branch: Branch, box: Box) -> None:
    x, y = box.centre
    index = branch.indices[-1]
    ink = ink_on(index) if index is not None and branch.weights[-1] else canvas.muted
    canvas.box(box, index, counts=branch.weights[-1] > 0)
    canvas.text(x, y if index is None else y - 9, branch.label, size=12, colour=ink, room=box.x2 - box.x - 2)
    if index is not None and not branch.weights[-1]:
        canvas.text(x, y + 8, "no weight", size=12, colour=ink)
    elif index is not None:
        canvas.text(x, y + 8, shown(index), size=16, bold=True, colour=ink)
        canvas.target(box, f"{branch.label}: index {shown(index)}, relevance {branch.weights[-1]:.2f}")


def _measures(canvas: Canvas, lines: list[list[Leaf]], parent: Box, scale: float, chosen: str | None) -> None:
    y = parent.centre[1] - _LINE * (len(lines) - 1) / 2
    weights = [0 if line[0].indices[-1] is None else line[0].relevance for line in lines]
    thickness = min(14 * sum(weights) / scale + 10, parent.y2 - parent.y)
    starts = _shares(_span(_MODALITY, parent.centre[1], thickness), weights)
    for leaves, start in zip(lines, starts, strict=True):
        leaf = leaves[0]
        size = leaf.relevance / scale
        width = _LEAST_WIDTH + (_MEASURE[1] - _MEASURE[0] - _LEAST_WIDTH) * size
        box = _span((_MEASURE[0], _MEASURE[0] + width), y, 16 + 7 * size)
        canvas.link(start, _span(_MEASURE, y, 14 * size), leaf.indices[-1])
        canvas.numbered_box(box, leaf.indices[-1], counts=leaf.relevance > 0)
        _words(canvas, leaves, y, leaf.key == chosen)
        y += _LINE


def _words(canvas: Canvas, leaves: list[Leaf], y: float, chosen: bool) -> None:
    leaf = leaves[0]
    line = _span((_MEASURE[0] - 4, WIDTH), y, _LINE)
    done = leaf.indices[-1] is not None
    names = ", ".join(leaf.label for leaf in leaves)
    if len(leaves) > 1:
        value, tip = f"{len(leaves)} not done", f"Not done: {names}"
    else:
        value, tip = value_of(leaf), tip_of(leaf)
    ink = None if done else canvas.muted
    room = min(7.5 * len(value), 110)
    if chosen:
        canvas.area(line)
    canvas.text(_NAME, y, names, "left", bold=chosen, colour=ink, room=WIDTH - _NAME - room - 14)
    canvas.text(WIDTH - 6, y, value, "right", bold=done, colour=ink, room=110)
    canvas.target(line, tip, leaf.key if done else "")


def _span(edges: tuple[float, float], middle: float, height: float) -> Box:
    return Box(edges[0], middle - height / 2, edges[1], middle + height / 2)


def _shares(box: Box, weights: Sequence[float]) -> Iterator[Box]:
    """The box's height, less its rounded corners, shared out from the top by weight."""
    y = box.y + 5
    room = (box.y2 - box.y - 10) / (sum(weights) or 1)
    for weight in weights:
        yield box._replace(y=y, y2=y + weight * room)
        y += weight * room


def _in_words(fingerprint: Fingerprint) -> str:
    parts = (
        f"{branch.label} {'not done' if branch.indices[-1] is None else shown(branch.indices[-1])}"
        for branch in fingerprint.branches
    )
    return f"{fingerprint.sentence} By kind of test: {', '.join(parts)}."
