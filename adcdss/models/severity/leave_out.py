"""Leave-one-person-out residuals of any ridge fit, in closed form."""

import numpy as np

#: For each number of visits, the (people, visits) row positions of those who have that many.
Blocks = list[np.ndarray]


def person_blocks(people: np.ndarray) -> Blocks:
    """Group rows by person, and people by their number of visits, so that each group is solved at once."""
    order = np.argsort(people, kind="stable")
    _, starts, visit_counts = np.unique(people[order], return_index=True, return_counts=True)
    blocks = []
    for count in np.unique(visit_counts):
        positions = starts[visit_counts == count, None] + np.arange(count)
        blocks.append(order[positions])
    return blocks


def held_out_residuals(hat_factor: np.ndarray, residuals: np.ndarray, blocks: Blocks) -> np.ndarray:
    """Return each row's residual had its person been left out of the fit.

    `hat_factor` is the (rows, k) matrix F for which the fit's hat matrix is H = F Fᵀ. A person's residuals r
    become (I - H_person)⁻¹ r, which for a single visit is the PRESS residual r / (1 - Hᵢᵢ).
    """
    held_out = np.empty_like(residuals)
    for rows in blocks:
        visits_each = rows.shape[1]
        factor = hat_factor[rows]  # (people, visits, k)
        if visits_each == 1:
            leverage = np.einsum("pvk,pvk->pv", factor, factor)
            held_out[rows] = residuals[rows] / (1 - leverage)
        else:
            hat = factor @ factor.transpose(0, 2, 1)
            held_out[rows] = np.linalg.solve(np.eye(visits_each) - hat, residuals[rows, None])[..., 0]
    return held_out
