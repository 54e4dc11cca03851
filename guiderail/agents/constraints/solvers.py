"""Three ways to minimise the objective of Manavalan and Howard.

"Learning Null Space Projections Fast" (ESANN 2017) looks for the orthonormal rows A that minimise
E = ½·Tr[YᵀAᵀAY], where the columns of Y are the velocities. E depends on the data only through
the scatter YYᵀ, (Q, Q), which is what each solver takes. Each returns A, (rank, Q).
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import null_space

from guiderail.arrays import Floats

MAX_GRID_BYTES = 10**9
_MOMENTUM = 0.9  # without it, a direction that moves little takes thousands of steps to rule out
_MAX_TURN = 0.3  # rad per step


def eigen_rows(scatter: Floats, rank: int) -> Floats:
    """The exact minimiser, which also takes a batch of scatters.

    E = ½·Σ aᵀYYᵀa over the rows a, which is least on the eigenvectors of smallest eigenvalue.
    """
    return np.linalg.eigh(scatter).eigenvectors[..., :rank].mT


def descent_rows(
    scatter: Floats, rank: int, *, starts: int = 20, steps: int = 300, seed: int = 0
) -> Floats:
    """The paper's method: gradient descent on each row's angles, from several random starts."""
    search = partial(_descend, starts=starts, steps=steps, rng=np.random.default_rng(seed))
    return _row_by_row(scatter, rank, search)


def grid_rows(scatter: Floats, rank: int, *, resolution: int = 20) -> Floats:
    """The paper's baseline: try `resolution` values of each of a row's Q − 1 angles."""
    check_grid(len(scatter), resolution)
    return _row_by_row(scatter, rank, partial(_enumerate, resolution=resolution))


def check_grid(size: int, resolution: int = 20) -> None:
    if 2 * 8 * size * resolution ** (size - 1) > MAX_GRID_BYTES:  # the candidates, and their images
        raise ValueError(
            f"a grid of {resolution}^{size - 1} directions in {size} dimensions needs more than "
            f"{MAX_GRID_BYTES // 10**9} GB of memory; the method 'eigen' is exact, and needs none"
        )


def unit_vectors(angles: Floats) -> Floats:
    """α(θ), (..., Q), from hyperspherical angles (..., Q − 1): αᵢ = cos θᵢ · ∏ⱼ₍ⱼ<ᵢ₎ sin θⱼ."""
    one = np.ones((*angles.shape[:-1], 1))
    sines = np.concatenate([one, np.cumprod(np.sin(angles), axis=-1)], axis=-1)
    return sines * np.concatenate([np.cos(angles), one], axis=-1)


def objective_gradient(angles: Floats, scatter: Floats) -> Floats:
    """∇E = α·YYᵀ·∂α/∂θ (the paper's equation 12) for angles (starts, Q − 1), in O(Q²) each."""
    pull = unit_vectors(angles) @ scatter
    sines, cosines = np.sin(angles), np.cos(angles)
    gradient = np.empty_like(angles)
    # `later` is Σ pullᵢ·αᵢ over the entries after j, without the sines up to j that they share.
    later = pull[:, -1]
    for j in reversed(range(angles.shape[1])):
        gradient[:, j] = cosines[:, j] * later - sines[:, j] * pull[:, j]
        later = cosines[:, j] * pull[:, j] + sines[:, j] * later
    gradient[:, 1:] *= np.cumprod(sines[:, :-1], axis=1)
    return gradient


def _descend(scatter: Floats, starts: int, steps: int, rng: np.random.Generator) -> Floats:
    # The paper's fixed step suits data of one scale only. This one is fixed too, but relative to
    # the objective's curvature, which the largest eigenvalue of YYᵀ bounds.
    step = 1 / max(np.linalg.norm(scatter, 2), np.finfo(float).tiny)
    # Starts are uniform over directions. Uniform angles would crowd them around the first axis.
    shape = np.arange(len(scatter) - 1, 0, -1) / 2
    angles = np.arccos(2 * rng.beta(shape, shape, (starts, len(shape))) - 1)
    turn = np.zeros_like(angles)
    for _ in range(steps):
        # An angle moves α only by the product of the sines before it. Unless its step makes up for
        # that, the later angles stall, and with them any search in more than a few dimensions.
        metric = np.ones_like(angles)
        metric[:, 1:] = np.cumprod(np.sin(angles[:, :-1]) ** 2, axis=1)
        slope = objective_gradient(angles, scatter) / np.maximum(metric, 1e-200)
        turn = (_MOMENTUM * turn - step * slope).clip(-_MAX_TURN, _MAX_TURN)
        angles += turn
    return _best(unit_vectors(angles), scatter)


def _enumerate(scatter: Floats, resolution: int) -> Floats:
    angles = np.linspace(0, np.pi, resolution, endpoint=False)[:, None, None]
    candidates = np.ones((1, 1))
    for size in range(2, len(scatter) + 1):  # α(θ₁, θ₂, …) = (cos θ₁, sin θ₁·α(θ₂, …))
        first = np.broadcast_to(np.cos(angles), (resolution, len(candidates), 1))
        candidates = np.concatenate([first, np.sin(angles) * candidates], axis=2).reshape(-1, size)
    return _best(candidates, scatter)


def _best(candidates: Floats, scatter: Floats) -> Floats:
    return candidates[np.einsum("ij,ij->i", candidates @ scatter, candidates).argmin()]


def _row_by_row(scatter: Floats, rank: int, search: Callable[[Floats], Floats]) -> Floats:
    """Find each row among the directions orthogonal to those before it, as the paper does."""
    rows, free = np.zeros((rank, len(scatter))), np.eye(len(scatter))
    for s in range(rank):
        rows[s] = free @ search(free.T @ scatter @ free)
        free = null_space(rows[: s + 1])
    return rows
