"""A boundary drawn over two tests (Yang, figure 3), traced from any detector's values on a grid."""

from collections.abc import Callable

import numpy as np

from adcdss.domain.measures.stages import STORED_CLASS_NAMES
from adcdss.domain.results.boundary import Plane
from adcdss.models.boundary.training_data import StagedVisits
from adcdss.models.features import Features

GRID = 60
POINTS_PER_GROUP = 60


def draw_plane(
    features: Features,
    reference: StagedVisits,
    pair: np.ndarray,
    history: np.ndarray,
    novelty: Callable[[np.ndarray], np.ndarray],
) -> Plane:
    """Return the boundary, the reference groups and the patient's visits over the two tests at `pair`.

    `history` is (visits, tests), where higher is worse. `novelty` takes rows of the two tests, turned
    likewise, and is positive outside. The plane is in the tests' own units.
    """
    signs = features.signs[pair]
    visits = _complete_rows(history[:, pair]) * signs
    on_pair = reference.values[:, pair]
    groups = {}
    for stage, key in enumerate(STORED_CLASS_NAMES):
        points = _complete_rows(on_pair[reference.stage == stage])
        if len(points):
            groups[key] = points[:POINTS_PER_GROUP] * signs
    # Two tests may never have been taken together, so the window also holds each one's usual range.
    usual = np.nanpercentile(on_pair, [2, 98], axis=0) * signs
    low, high = _window(np.vstack([visits, usual, *groups.values()]))
    x, y = np.linspace(low, high, GRID).T
    grid = np.stack(np.meshgrid(x, y), axis=-1)
    heights = novelty(grid.reshape(-1, 2) * signs).reshape(GRID, GRID)
    digits = int(4 - np.log10((high - low).min()))
    first, second = (features.measures[test] for test in pair)
    return Plane(
        labels=(f"{first.label} {first.unit}".strip(), f"{second.label} {second.unit}".strip()),
        window=tuple(np.concatenate([low, high]).round(digits).tolist()),
        outline=_rounded_rows(_zero_contour(grid, heights), digits),
        inside=_rounded_rows(_inside_strips(grid, heights), digits),
        groups={key: _rounded_rows(points, digits) for key, points in groups.items()},
        visits=_rounded_rows(visits, digits),
    )


def _complete_rows(points: np.ndarray) -> np.ndarray:
    return points[~np.isnan(points).any(axis=1)]


def _rounded_rows(rows: np.ndarray, digits: int) -> tuple:
    return tuple(map(tuple, rows.round(digits).tolist()))


def _window(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the lower left and upper right corners of a box around the points, with a margin."""
    extent = np.ptp(points, axis=0)
    margin = np.where(extent > 0, 0.05 * extent, 1)
    return points.min(axis=0) - margin, points.max(axis=0) + margin


def _zero_contour(grid: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Return the boundary as line segments, (segments, 4), by marching squares.

    A cell's sides are crossed an even number of times, and each pair of crossings is a segment.
    """
    nodes = np.dstack([grid, heights])
    corners = [nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]]
    # Each side of each cell runs from one corner to the next. Both are (cells, 4, 3): x, y and the height.
    start = np.stack(corners, axis=2).reshape(-1, 4, 3)
    end = np.roll(start, -1, axis=1)
    crossed = (start[..., 2] > 0) != (end[..., 2] > 0)
    start, end = start[crossed], end[crossed]
    share_of_side = start[:, 2:] / (start[:, 2:] - end[:, 2:])
    crossings = start + (end - start) * share_of_side
    return crossings[:, :2].reshape(-1, 4)


def _inside_strips(grid: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Return each run of inside points along a row of the grid as a rectangle, (rectangles, 4)."""
    inside = np.pad(heights <= 0, ((0, 0), (1, 1)))
    # The changes along a row alternate: a run's first point, then the point after its last.
    row, column = np.nonzero(np.diff(inside, axis=1))
    first = grid[row[::2], column[::2]]
    last = grid[row[1::2], column[1::2] - 1]
    half_cell = (grid[1, 1] - grid[0, 0]) / 2
    rectangles = np.hstack([first - half_cell, last + half_cell])
    return rectangles.clip(np.tile(grid[0, 0], 2), np.tile(grid[-1, -1], 2))
