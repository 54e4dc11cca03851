"""Learning a constraint that is linear in the velocity: A·y = 0, Λ·J·y = 0 or A·y = b."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from guiderail.agents.constraints import solvers, spectrum
from guiderail.agents.constraints.constraint import Constraint
from guiderail.agents.constraints.outliers import tame
from guiderail.agents.constraints.samples import as_samples, lengths, rescaled
from guiderail.arrays import Floats
from guiderail.choices import check_choice

METHODS = ("robust", "eigen", "descent", "grid")
_TRIED = 3.0  # a command counts if it would have caused so many times the motion that there was


def learn_constraint(
    velocities: ArrayLike,
    *,
    method: str = "robust",
    rank: int | None = None,
    commands: ArrayLike | None = None,
) -> Constraint:
    """The constraint A·y = 0 that the velocities y, (n, Q), obey.

    `method` is "robust" (exact, after setting outliers aside), "eigen" (exact least squares),
    "descent" (the paper's) or "grid" (by brute force). `rank`, the number of constraints, is
    found from the data unless given. `commands`, (n, Q), are the velocities that were asked for:
    with them, only directions that were tried count as constrained, and the rest are `untested`.
    """
    check_choice("method", method, METHODS)
    samples = as_samples("velocities", velocities)
    count, size = samples.shape
    if rank is not None and (not isinstance(rank, int | np.integer) or not 0 <= rank < size):
        raise ValueError(f"rank must be a whole number from 0 to {size - 1}, got {rank!r}")
    if commands is not None:
        commands = as_samples("commands", commands, count)
        if commands.shape[1] != size:
            raise ValueError(f"commands must have the velocities' {size} columns")
    if method == "grid":
        solvers.check_grid(size)

    samples = rescaled("velocities", samples)
    moving = int(np.count_nonzero(samples.any(axis=1)))
    if moving < (needed := size + 1 if rank is None else size - rank):
        raise ValueError(
            f"too few samples: {size} dimensions need at least {needed} with motion, got {moving}"
        )
    inliers = np.ones(count, bool)
    if method == "robust":
        inliers = tame(samples)
        moving = int(np.count_nonzero(inliers))
    scatters = spectrum.block_scatters(samples)
    scatter = scatters.sum(axis=0)
    eigenvalues, axes = np.linalg.eigh(scatter)
    spread = spectrum.speeds(eigenvalues)
    silent = spectrum.count_silent(spread, moving)

    # Commands choose among all the silent directions; without them, `rank` takes the slowest.
    sought = silent if rank is None else rank if commands is None else max(rank, silent)
    if method in ("robust", "eigen"):
        rows = axes.T[:sought]
    else:
        rows = (solvers.descent_rows if method == "descent" else solvers.grid_rows)(scatter, sought)
    uncertainty = spectrum.angular_uncertainty(scatters, eigenvalues, axes, sought)
    if method in ("descent", "grid") and sought:
        # The search stops short of the exact minimiser, which adds an error of its own.
        shortfall = float(np.linalg.norm(rows @ axes[:, sought:], 2))
        uncertainty = min(90.0, uncertainty + np.degrees(np.arcsin(min(shortfall, 1))))

    untested = rows[:0]
    undecided = 0 < sought < silent
    if commands is not None and sought:
        rows, tried = _by_effort(rows, rescaled("commands", commands), scatter)
        blocked = tried if rank is None else rank
        undecided = blocked != tried and 0 < blocked < sought
        rows, untested = rows[:blocked], rows[max(blocked, tried) :]
    return Constraint(
        rows=_signed(rows),
        untested=_signed(untested),
        uncertainty_deg=90.0 if undecided else float(uncertainty),
        spread=spread,
        inliers=inliers,
        commands_known=commands is not None,
    )


def _by_effort(silent: Floats, commands: Floats, scatter: Floats) -> tuple[Floats, int]:
    """The silent directions, most commanded first, and how many of them were tried."""
    asked = commands.T @ commands
    effort, mix = np.linalg.eigh(silent @ asked @ silent.T)
    effort, rows = effort[::-1], mix.T[::-1] @ silent
    # Commands may be in other units, so each is measured against its own total.
    motion = np.maximum(np.vecdot(rows @ scatter, rows) / np.trace(scatter), 1e-14)
    return rows, int(np.count_nonzero(effort > _TRIED**2 * motion * np.trace(asked)))


def _signed(rows: Floats) -> Floats:
    """Rows whose largest entry is positive, so that equal fits print alike."""
    if not len(rows):
        return rows
    return rows * np.sign(rows[np.arange(len(rows)), np.abs(rows).argmax(axis=1), None])


def learn_through_jacobian(
    velocities: ArrayLike,
    jacobians: ArrayLike,
    *,
    method: str = "robust",
    rank: int | None = None,
    commands: ArrayLike | None = None,
) -> Constraint:
    """Λ in Λ·J(x)·y = 0, from joint velocities (n, Q) and the Jacobian at each, (n, P, Q).

    The result lives in the P task coordinates; `rows @ J` is A(x).
    """
    samples = as_samples("velocities", velocities)
    jacobians = np.asarray(jacobians)
    if jacobians.ndim != 3 or jacobians.shape[::2] != samples.shape:
        expected = f"({len(samples)}, P, {samples.shape[1]})"
        raise ValueError(f"jacobians must have shape {expected}, got {jacobians.shape}")
    as_samples("jacobians", jacobians.reshape(len(samples), -1))
    if commands is not None:
        commands = np.vecdot(jacobians, as_samples("commands", commands, len(samples))[:, None])
    in_task = np.vecdot(jacobians, samples[:, None])
    return learn_constraint(in_task, method=method, rank=rank, commands=commands)


@dataclass(frozen=True, eq=False)
class TaskConstraint:
    """A·y = b(x), with b(x) = weights·φ(x)."""

    constraint: Constraint
    """Holds A."""
    weights: Floats
    """(rank, F). Without features, its one column is b."""

    def target(self, features: ArrayLike = (1.0,)) -> Floats:
        """b, (..., rank), for features (..., F)."""
        return np.asarray(features) @ self.weights.T


def learn_task_constraint(
    velocities: ArrayLike,
    features: ArrayLike | None = None,
    *,
    method: str = "robust",
    rank: int | None = None,
) -> TaskConstraint:
    """A·y = b, where b is constant, or linear in the `features` φ(x), (n, F).

    For any A the best b is A times the regression of y on φ, so A is the constraint on what that
    regression leaves. Unlike a joint fit of A and b, this cannot return the empty answer A = 0.
    Free motion must vary in ways that the features do not explain, or it looks like a task too.
    """
    samples = as_samples("velocities", velocities)
    count = len(samples)
    basis = np.ones((count, 1)) if features is None else as_samples("features", features, count)
    if count <= basis.shape[1] + samples.shape[1]:
        raise ValueError(f"too few samples: {count} is no more than the features and dimensions")

    def regress(weights: Floats) -> tuple[Floats, Floats]:
        fit = np.linalg.lstsq(basis * weights[:, None], samples * weights[:, None])[0]
        return fit, samples - basis @ fit

    fit, residuals = regress(np.ones(count))
    if np.abs(residuals).max() <= 1e-12 * np.abs(samples).max():
        raise ValueError("the features explain all of the motion, so none is left to show A")
    if method == "robust":
        for _ in range(10):  # towards the least sum of distances, which large outliers cannot drag
            distance = lengths(rescaled("velocities", residuals))
            fit, residuals = regress(np.maximum(distance, np.median(distance) + 1e-12) ** -0.5)
        for _ in range(3):
            fit, residuals = regress(learn_constraint(residuals, rank=rank).inliers.astype(float))
    constraint = learn_constraint(residuals, method=method, rank=rank)
    return TaskConstraint(constraint, constraint.rows @ fit.T)
