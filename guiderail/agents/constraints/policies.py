"""The policy behind constrained motion. Both fits return W, (F, Q), of a model φ(x)·W."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from guiderail.agents.constraints.linear import learn_constraint
from guiderail.agents.constraints.samples import as_samples, lengths
from guiderail.arrays import Floats

MAX_WEIGHTS = 5_000


def learn_policy(
    features: ArrayLike, velocities: ArrayLike, projections: ArrayLike | None = None
) -> Floats:
    """The unconstrained policy π = φ·W behind velocities y = N·π made under varied constraints.

    Plain regression would learn the average of the projections too. With each sample's N,
    (n, Q, Q), this minimises Σ‖y − N·π‖². Without, it uses the one direction that is known to have
    been free, N = ŷŷᵀ, which gives Σ(‖y‖ − ŷ·π)² (Howard et al., 2009).
    """
    basis, samples = _checked(features, velocities)
    count, size = samples.shape
    if projections is None:
        direction = samples / lengths(samples).clip(min=np.finfo(float).tiny)[:, None]
        projections = direction[:, :, None] * direction[:, None]
    projections = np.asarray(projections, float)
    if projections.shape != (count, size, size):
        raise ValueError(
            f"projections must have shape {(count, size, size)}, got {projections.shape}"
        )
    as_samples("projections", projections.reshape(count, -1))

    # The normal equations, in features of equal size; NᵀN = N.
    scale = np.abs(basis).max(axis=0).clip(min=np.finfo(float).tiny)
    basis = basis / scale
    gram = np.block(
        [[(basis.T * projections[:, i, j]) @ basis for j in range(size)] for i in range(size)]
    )
    pull = np.vecdot(projections, samples[:, None]).T @ basis
    return np.linalg.lstsq(gram, pull.ravel())[0].reshape(size, -1).T / scale[:, None]


def learn_null_space_component(features: ArrayLike, velocities: ArrayLike) -> Floats:
    """The part w = N·π = φ·W of velocities y = A⁺b + N·π, when the task b is unknown.

    The task's part is orthogonal to w, so projecting y on w must give w back: this minimises
    Σ‖P·y − w‖² with P = wwᵀ/‖w‖² (Towell et al., 2010). It needs b to vary between similar states.
    `learn_constraint(features @ W)` then finds A.
    """
    basis, samples = _checked(features, velocities)
    scale = np.abs(samples).max()
    samples = samples / scale
    # The projection of w on any line scores as well as w, so the start matters. Regression leaves
    # the task's variation behind, which shows the directions to take out of it.
    start = np.linalg.lstsq(basis, samples)[0]
    left = samples - basis @ start
    if np.abs(left).max() < 1e-12:
        return scale * start
    steady = learn_constraint(left, method="eigen")
    if steady.rank:
        start = start @ steady.rows.T @ steady.rows

    def parts(weights: Floats) -> tuple[Floats, Floats, Floats]:
        component = basis @ weights.reshape(start.shape)
        length = lengths(component).clip(min=1e-12)[:, None]
        direction = component / length
        return length, direction, np.vecdot(direction, samples)[:, None]

    def residuals(weights: Floats) -> Floats:
        length, _, along = parts(weights)
        return (along - length).ravel()

    def jacobian(weights: Floats) -> Floats:
        length, direction, along = parts(weights)
        slope = (samples - along * direction) / length - direction
        return (basis[:, :, None] * slope[:, None]).reshape(len(basis), -1)

    return scale * least_squares(residuals, start.ravel(), jacobian).x.reshape(start.shape)


def _checked(features: ArrayLike, velocities: ArrayLike) -> tuple[Floats, Floats]:
    samples = as_samples("velocities", velocities)
    basis = as_samples("features", features, len(samples))
    weights, moving = basis.shape[1] * samples.shape[1], np.count_nonzero(samples.any(axis=1))
    if weights > MAX_WEIGHTS:
        raise ValueError(f"features × dimensions is {weights:,}, and the limit is {MAX_WEIGHTS:,}")
    if not moving:
        raise ValueError("velocities is all zero: there is no motion to learn from")
    if moving < weights:
        raise ValueError(
            f"too few samples: {weights} weights need as many with motion, got {moving}"
        )
    return basis, samples
