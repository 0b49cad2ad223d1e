"""A boundary drawn over two tests (Yang, figure 3), traced from any detector's values on a grid."""

from collections.abc import Callable

import numpy as np

from adcdss.domain.measures.stages import CLASSES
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
    beyond: Callable[[np.ndarray], np.ndarray],
) -> Plane:
    """`beyond` is positive outside for rows of the two tests at `pair`, turned as `history` is."""
    signs = features.signs[pair]
    visits = _complete(history[:, pair]) * signs
    groups = {
        label: _complete(reference.values[:, pair][reference.stage == stage])[:POINTS_PER_GROUP] * signs
        for stage, label in enumerate(CLASSES)
    }
    # Two tests may never have been taken together, so the window also holds each one's usual range.
    usual = np.nanpercentile(reference.values[:, pair], [2, 98], axis=0) * signs
    shown = np.vstack([visits, usual, *groups.values()])
    margin = np.where(np.ptp(shown, axis=0) > 0, 0.05 * np.ptp(shown, axis=0), 1)
    low, high = shown.min(axis=0) - margin, shown.max(axis=0) + margin
    grid = np.stack(np.meshgrid(*np.linspace(low, high, GRID).T), axis=-1)
    level = beyond(grid.reshape(-1, 2) * signs).reshape(GRID, GRID)
    digits = int(4 - np.log10((high - low).min()))
    first, second = (features.measures[test] for test in pair)
    return Plane(
        labels=(f"{first.label} {first.unit}".strip(), f"{second.label} {second.unit}".strip()),
        window=_plain(np.r_[low, high][None], digits)[0],
        outline=_plain(_outline(grid, level), digits),
        inside=_plain(_strips(grid, level), digits),
        groups={label: _plain(points, digits) for label, points in groups.items() if len(points)},
        visits=_plain(visits, digits),
    )


def _complete(points: np.ndarray) -> np.ndarray:
    return points[~np.isnan(points).any(axis=1)]


def _plain(rows: np.ndarray, digits: int) -> tuple:
    return tuple(map(tuple, rows.round(digits).tolist()))


def _outline(grid: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Marching squares: a cell's sides are crossed an even number of times, and each pair is a line."""
    field = np.dstack([grid, level])
    start = np.stack([field[:-1, :-1], field[:-1, 1:], field[1:, 1:], field[1:, :-1]], axis=2).reshape(
        -1, 4, 3
    )
    end = np.roll(start, -1, axis=1)
    crossed = (start[..., 2] > 0) != (end[..., 2] > 0)
    start, end = start[crossed], end[crossed]
    crossings = start + (end - start) * (start[:, 2:] / (start[:, 2:] - end[:, 2:]))
    return crossings[:, :2].reshape(-1, 4)


def _strips(grid: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Each run of inside points along a row of the grid, as a rectangle."""
    changes = np.diff(np.pad(level <= 0, ((0, 0), (1, 1))), axis=1)
    row, column = np.nonzero(changes)
    half = (grid[1, 1] - grid[0, 0]) / 2
    corners = np.hstack([grid[row[::2], column[::2]] - half, grid[row[1::2], column[1::2] - 1] + half])
    return corners.clip(np.tile(grid[0, 0], 2), np.tile(grid[-1, -1], 2))
