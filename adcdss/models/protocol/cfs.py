"""Correlation-based feature selection with McCombe's penalty on time (section II-B.2)."""

import heapq

import numpy as np

from adcdss.models.protocol.association import Association
from adcdss.models.protocol.menu import Menu

#: Best-first search gives up after this many expansions without gain, as FSelector's does.
PATIENCE = 5


def merit(association: Association, menu: Menu, chosen: np.ndarray, penalty: float) -> float:
    """Return a set's merit: k r_cf / sqrt(k + k(k-1) r_ff) - λ (Σ seconds) / k.

    `penalty` is λ. The seconds include prerequisites, once.
    """
    size = chosen.sum()
    relevance = association.with_class @ chosen
    redundancy = chosen @ association.between @ chosen
    seconds = menu.seconds @ menu.with_needs(chosen)
    return float(relevance / np.sqrt(size + redundancy) - penalty * seconds / size)


def cost_cfs(
    association: Association,
    menu: Menu,
    penalty: float,
    budget: float = np.inf,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """Return the set of highest merit that forward best-first search finds, less its prerequisites.

    The search only adds to `start`. The paper has no `budget`; with one, the search never steps outside it.
    """
    best = np.zeros(len(menu.keys), dtype=bool) if start is None else start
    best_merit = merit(association, menu, best, penalty) if best.any() else -np.inf
    # A heap with the highest merit first. A set is held as bytes, which can be hashed and compared.
    frontier = [(0.0, best.tobytes())]
    seen = set()
    expansions_without_gain = 0
    while frontier and expansions_without_gain < PATIENCE:
        _, parent_bytes = heapq.heappop(frontier)
        parent = np.frombuffer(parent_bytes, dtype=bool)
        merits = _merits_with_one_more(association, menu, parent, penalty, budget)
        expansions_without_gain += 1
        # The search ends before it could reach any but a set's first few children.
        for item in np.argsort(-merits, kind="stable")[: 2 * PATIENCE]:
            child = parent.copy()
            child[item] = True
            if merits[item] == -np.inf or child.tobytes() in seen:
                continue
            seen.add(child.tobytes())
            heapq.heappush(frontier, (-merits[item], child.tobytes()))
            if merits[item] > best_merit:
                best = child
                best_merit = merits[item]
                expansions_without_gain = 0
    return best


def _merits_with_one_more(
    association: Association, menu: Menu, chosen: np.ndarray, penalty: float, budget: float
) -> np.ndarray:
    """Return the set's merit with each item added in turn, and -inf where that item may not be added."""
    size = chosen.sum() + 1
    given = menu.with_needs(chosen)
    relevance = association.with_class @ chosen + association.with_class
    with_chosen = association.between @ chosen
    seconds = menu.seconds @ given + menu.marginal(menu.seconds, given)
    merits = relevance / np.sqrt(size + with_chosen @ chosen + 2 * with_chosen) - penalty * seconds / size

    paid_as_prerequisite = given & ~chosen
    # An item that tells nothing would be taken only to lower the mean time.
    informative = association.with_class > 1e-12
    possible = (menu.affordable(given, budget) | paid_as_prerequisite) & informative
    return np.where(possible, merits, -np.inf)
