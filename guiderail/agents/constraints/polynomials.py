"""Monomials and their gradients."""

from itertools import combinations_with_replacement
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from guiderail.agents.constraints.samples import as_samples
from guiderail.arrays import Array, Floats

MAX_MONOMIALS = 1_000


def exponents(size: int, degree: int) -> Array:
    """Those of every monomial of degree 1 to `degree` in `size` variables, (F, size)."""
    if degree < 1 or comb(size + degree, degree) > MAX_MONOMIALS:
        raise ValueError(
            f"the degree must be at least 1, and give at most {MAX_MONOMIALS:,} monomials; "
            f"got degree {degree} in {size} dimensions"
        )
    return np.array(
        [
            np.bincount(factors, minlength=size)
            for order in range(1, degree + 1)
            for factors in combinations_with_replacement(range(size), order)
        ]
    )


def monomials(points: Floats, powers: Array) -> Floats:
    """φ(x), (..., F), at points (..., size)."""
    values = np.ones((*points.shape[:-1], len(powers)))
    for variable, column in enumerate(powers.T):
        for power in range(1, column.max() + 1):
            values[..., column >= power] *= points[..., variable, None]
    return values


def gradients(points: Floats, powers: Array) -> Floats:
    """∂φ/∂x, (..., F, size)."""
    steps = np.eye(powers.shape[1], dtype=int)
    return np.stack([powers @ step * monomials(points, powers - step) for step in steps], axis=-1)


def polynomial_features(states: ArrayLike, degree: int = 1) -> Floats:
    """A constant and every monomial of the states, (n, P), up to `degree`."""
    states = as_samples("states", states)
    terms = monomials(states, exponents(states.shape[1], degree))
    return np.column_stack([np.ones(len(states)), terms])
