"""Stirring in circles whose size adapts until the stick's tip, which lags, runs where it should."""

import numpy as np

from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core.arm import MAX_TOOL_SPEED, within_bounds
from guiderail.envs.stir.environment import (
    CUP,
    MIXED,
    PIVOT_HEIGHT,
    REACH,
    STICK_LENGTH,
    STICK_RADIUS,
    Stir,
)

RATE = 7.0
"""rad/s: brisk, and well below the 10.6 at which the stick resonates."""
_WIDENING = (4.0, 2.0)  # 1/s, of the circle by the tip's error: at a standstill, and at `RATE`
_LEANING = 0.004  # m by which the stick may be further out at the rim than at its tip
_PARKING = 0.01  # m from the cup's axis
_CALMING = 0.3  # of the tip's swing, apart from its circling, the share that the pivot follows


def circle(
    set_point: Array, pivot: Array, lean: Array, lean_rate: Array, rate: Array, radius: float
) -> Array:
    """Actions that take the tip round at `rate` rad/s, (N,). The other arrays are (N, 2)."""
    set_point, pivot, lean, lean_rate = (v @ (1, 1j) for v in (set_point, pivot, lean, lean_rate))
    period, length = Stir.CONTROL_PERIOD, STICK_LENGTH - STICK_RADIUS
    widening = np.interp(rate, (0, RATE), _WIDENING)
    tip, at_rim = (np.abs(pivot + along * lean) for along in (length, PIVOT_HEIGHT - CUP.height))
    size = np.abs(set_point) + widening * period * (radius - np.maximum(tip, at_rim - _LEANING))
    goal = size.clip(0, REACH) * np.exp(1j * (np.angle(set_point) + rate * period))
    velocity = (goal - set_point) / period + _CALMING * length * (lean_rate - 1j * rate * lean)
    return within_bounds(np.column_stack([np.real(velocity), np.imag(velocity)]) / MAX_TOOL_SPEED)


def mixed_enough(mixing: Floats) -> Mask:
    """With a little to spare, since the measure wavers as the liquid stops."""
    return mixing > MIXED + 0.02


def wind_down(set_point: Floats) -> Array:
    """Actions that stop the pivot where the stick can hang free of the wall."""
    beyond = 1 - _PARKING / np.linalg.norm(set_point, axis=1, keepdims=True).clip(min=_PARKING)
    return within_bounds(-10 * beyond * set_point / MAX_TOOL_SPEED)
