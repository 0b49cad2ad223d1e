"""The signed distance to a boundary of any shape, in any number of dimensions (Yang, algorithm 1).

Rays from the point are bisected where they first cross the boundary, and the best are refined. The answer
is always the length to a real crossing, so it can overstate the distance but never understate it.
A ray is a row that holds the offset of its far end from the point.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

#: For each row, 0 or more inside the boundary and negative outside.
DecisionFunction = Callable[[np.ndarray], np.ndarray]

_RANDOM_RAYS = 64
_NEAREST_ANCHORS = 32
#: This many of the shortest crossings are refined by constrained optimisation.
_REFINED = 3
#: A ray is tried at this many points, and the first step that crosses is cut as finely this many times.
_STEPS, _CUTS = 12, 6
#: How far rays stray from the best one in each last round, which finds corners that have no gradient.
_CONES = (0.5, 0.2, 0.1, 0.03, 0.01)
_RAYS_PER_CONE = 32
_FINITE_DIFFERENCE = 1e-6


def signed_distance(decision: DecisionFunction, point: np.ndarray, anchors: np.ndarray) -> float:
    """Return the point's distance to the boundary: positive outside, and infinite if no ray meets it.

    `anchors` lie inside: in many dimensions, random rays would miss a small region.
    """
    rng = np.random.default_rng(0)
    outside = bool(decision(point[None])[0] < 0)
    sign = 1 if outside else -1

    def crossed(offsets: np.ndarray) -> np.ndarray:
        return (decision(point + offsets) < 0) != outside

    rays = _first_rays(point, anchors, outside, rng)
    while not len(found := _crossings(crossed, rays)):
        rays = rays * 2
        if np.abs(rays).max() > 1e15:
            return sign * np.inf
    proposals = np.array([_refine(decision, point, start) for start in found[:_REFINED]])
    # A proposal ends on the boundary, so it is lengthened a little to cross it.
    confirmed = _crossings(crossed, proposals * 1.001)
    best = _shortest_first(np.vstack([found, confirmed]))[0]
    for cone in _CONES:
        shorter = _crossings(crossed, _rays_around(best, cone, rng))
        if len(shorter):
            best = shorter[0]
    return sign * float(np.linalg.norm(best))


def _first_rays(
    point: np.ndarray, anchors: np.ndarray, outside: bool, rng: np.random.Generator
) -> np.ndarray:
    """Return rays along each axis and in random directions; from outside, also to the nearest anchors."""
    axes = np.eye(len(point))
    directions = _unit(np.vstack([axes, -axes, rng.standard_normal((_RANDOM_RAYS, len(point)))]))
    if not outside:
        return directions / 16
    to_anchors = _shortest_first(anchors - point)[:_NEAREST_ANCHORS]
    return np.vstack([to_anchors, directions * np.linalg.norm(to_anchors[0])])


def _rays_around(ray: np.ndarray, cone: float, rng: np.random.Generator) -> np.ndarray:
    """Return random rays as long as this one, which stray from it by the share `cone` of its length."""
    length = np.linalg.norm(ray)
    perturbed = ray + cone * length * _unit(rng.standard_normal((_RAYS_PER_CONE, len(ray))))
    return _unit(perturbed) * length


def _crossings(crossed: Callable[[np.ndarray], np.ndarray], rays: np.ndarray) -> np.ndarray:
    """Return each ray cut short where it first crosses, shortest first.

    A ray is dropped if it never crosses, or once it is sure to be a tenth longer than the shortest.
    """
    # Each ray's crossing is bracketed by the shares `low` and `low + width` of its length.
    low, width = np.zeros(len(rays)), 1.0
    for cut in range(_CUTS):
        if not len(rays):
            return rays
        width /= _STEPS
        shares = low[:, None] + width * np.arange(1, _STEPS + 1)
        offsets = shares[:, :, None] * rays[:, None]
        across = crossed(offsets.reshape(-1, rays.shape[1])).reshape(shares.shape)
        if cut > 0:
            # The far end of a later cut is known to cross, whatever rounding now says.
            across[:, -1] = True
        low = low + width * across.argmax(axis=1)
        lengths = np.linalg.norm(rays, axis=1)
        hit = across.any(axis=1)
        upper_bound = ((low + width) * lengths)[hit].min(initial=np.inf)
        keep = hit & (low * lengths <= upper_bound * 1.1)
        rays, low = rays[keep], low[keep]
    return _shortest_first(rays * (low + width)[:, None])


def _refine(decision: DecisionFunction, point: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Return the shortest offset that SLSQP finds along a smooth boundary, from the crossing `start`.

    It is only a proposal: a ray must check it. The search is in units of the length of `start`.
    """
    length = np.linalg.norm(start)
    steps = np.vstack([np.zeros(len(point)), np.eye(len(point))]) * _FINITE_DIFFERENCE

    def squared_length_and_gradient(offset: np.ndarray) -> tuple[float, np.ndarray]:
        return offset @ offset, 2 * offset

    def constraint(offset: np.ndarray) -> np.ndarray:
        return decision(point + offset[None] * length)

    def constraint_gradient(offset: np.ndarray) -> np.ndarray:
        values = decision(point + offset * length + steps)
        return (values[1:] - values[0]) * length / _FINITE_DIFFERENCE

    offset = minimize(
        squared_length_and_gradient,
        start / length,
        jac=True,
        method="SLSQP",
        bounds=[(-1, 1)] * len(point),
        constraints={"type": "eq", "fun": constraint, "jac": constraint_gradient},
        options={"maxiter": 10 + len(point), "ftol": 1e-8},
    ).x
    if np.isfinite(offset).all() and offset.any():
        return offset * length
    return start


def _unit(rays: np.ndarray) -> np.ndarray:
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)


def _shortest_first(offsets: np.ndarray) -> np.ndarray:
    return offsets[np.argsort(np.linalg.norm(offsets, axis=1))]
