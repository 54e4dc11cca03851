"""Action spaces, and checking actions of shape (*batch, ...) against them."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from guiderail.arrays import Array, Floats


def unit_box(size: int) -> Box:
    """The space of every continuous action."""
    return Box(-1.0, 1.0, (size,), np.float32)


def continuous(actions: ArrayLike, batch: tuple[int, ...], size: int) -> Floats:
    """As (N, size), clipped to [−1, 1]."""
    values = _shaped(actions, (*batch, size))
    if values.dtype.kind != "f":
        if values.dtype.kind not in "iu":
            raise ValueError(f"the action must hold real numbers, not {values.dtype}")
        values = values.astype(float)  # the lowest integer is its own absolute value
    values = values.reshape(-1, size)
    if np.count_nonzero(np.abs(values) <= 1.0) < values.size:
        if not (finite := np.isfinite(values).all(axis=1)).all():
            raise ValueError(f"the action must be finite, got {_culprit(values, finite, batch)}")
        values = values.clip(-1.0, 1.0)
    # Rounding to the space's float32 makes stored actions replay exactly.
    return values.astype(np.float32, copy=False).astype(float)


def discrete(actions: ArrayLike, batch: tuple[int, ...], count: int) -> Array:
    """As (N,) integers below `count`."""
    values = _shaped(actions, batch).reshape(-1)
    if values.dtype.kind not in "iu":
        raise ValueError(f"the action must be an integer, not {values.dtype}")
    if not (valid := (values >= 0) & (values < count)).all():
        culprit = _culprit(values, valid, batch)
        raise ValueError(f"the action must be from 0 to {count - 1}, got {culprit}")
    return values


def _shaped(actions: ArrayLike, shape: tuple[int, ...]) -> Array:
    values = np.asarray(actions)
    if values.shape != shape:
        raise ValueError(f"the action must have shape {shape}, got {values.shape}")
    return values


def _culprit(values: Array, valid: Any, batch: tuple[int, ...]) -> str:
    first = valid.argmin()
    return f"{values[first].tolist()}" + f" for environment {first}" * bool(batch)
