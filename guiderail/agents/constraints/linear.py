"""A constant constraint A·y = 0, from the velocities y that obey it.

Manavalan and Howard, "Learning Null Space Projections Fast" (ESANN 2017), look for the
orthonormal rows A that minimise E = ½·Tr[YᵀAᵀAY], where the columns of Y are the velocities.
"""

import numpy as np

from guiderail.arrays import Floats


def constraint_rows(scatter: Floats, rank: int) -> Floats:
    """The exact minimiser of E, (..., rank, Q), from the scatter YYᵀ, (..., Q, Q).

    E = ½·Σ aᵀYYᵀa over the rows a, which is least on the eigenvectors of smallest eigenvalue.
    """
    return np.linalg.eigh(scatter).eigenvectors[..., :rank].mT


def null_space_projection(rows: Floats) -> Floats:
    """N = I − A⁺A: keeps the part of a velocity that the constraint allows."""
    return np.eye(rows.shape[-1]) - np.linalg.pinv(rows) @ rows
