"""Finding the header among titles, notes and group names."""

from collections.abc import Callable, Sequence

from adcdss.cohorts.reading.files.grid import LIMITS

#: Whether a cell is the name of a column that could be read.
Known = Callable[[str], bool]
#: The header is looked for, and columns are sampled, in this many rows.
HEAD_ROWS = 200


def find_header(head: Sequence[Sequence[str]], known: Known) -> tuple[int, int]:
    """The header's position and its count of known names: the first of the full rows that know the most.

    A title or an "Exported on" line is too narrow to be taken for it, unless it knows several names.
    """
    filled = [[cell for cell in row[: LIMITS["columns"]] if cell.strip()] for row in head]
    widest = max(map(len, filled), default=0)
    best_position, best_count = 0, -1
    for position, cells in enumerate(filled):
        count = sum(known(cell) for cell in cells if not cell[0].isdigit() or best_count < 1)
        if count > best_count and (2 * len(cells) > widest or count > 1):
            best_position, best_count = position, count
        if 2 * best_count > widest or (best_count > 1 and position > best_position + 5):
            break
    return best_position, best_count


def whole_header(head: Sequence[Sequence[str]], position: int, known: Known) -> tuple[Sequence[str], int]:
    """The names, and the last row that they take: tests may be named a row lower, under a group heading."""
    header = head[position]
    for top in range(max(position - 1, 0), min(position + 1, len(head) - 1)):
        if len(head[top]) != len(head[top + 1]) or len(header) > LIMITS["columns"]:
            continue
        pairs = [
            (upper.strip(), lower.strip()) for upper, lower in zip(head[top], head[top + 1], strict=True)
        ]
        raised = any(known(upper) and lower in ("", upper) for upper, lower in pairs)
        grouped = any(known(lower) and not known(upper) for upper, lower in pairs)
        # A row of data may spell a column's name too, but has values under the known names.
        filled = any(known(upper) and lower not in ("", upper) for upper, lower in pairs)
        if raised and grouped and not filled and not any(lower[:1].isdigit() for _, lower in pairs):
            return [lower or upper for upper, lower in pairs], top + 1
    return header, position
