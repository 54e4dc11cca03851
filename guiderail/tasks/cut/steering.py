"""Steering a blade that cannot move sideways."""

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.cut.environment import MAX_SPEED, MAX_TURN_RATE, Cut

RATES = np.array([MAX_SPEED, MAX_SPEED, MAX_TURN_RATE]) * Cut.CONTROL_PERIOD
"""How far an action of one moves the set-point."""
_EASING = 0.5  # of the set-point's sideways lead, which presses on the flank, undone in a step


def steer(poses: Floats, set_points: Floats, headings: Floats, speed: float) -> Array:
    """Actions, (N, 3), that turn to `headings` and go forward at `speed`."""
    turn = (headings - set_points[:, 2]).clip(-RATES[2], RATES[2])
    soon = set_points[:, 2] + turn / 2
    forward = np.column_stack([np.cos(soon), np.sin(soon)])
    lead = set_points[:, :2] - poses[:, :2]
    sideways = lead - np.vecdot(lead, forward)[:, None] * forward
    move = speed * Cut.CONTROL_PERIOD * forward - _EASING * sideways
    return (np.column_stack([move, turn]) / RATES).clip(-1, 1).astype(np.float32)


def towards(
    poses: Floats, along: Floats, depths: Floats, offset: Floats | float, ahead: float
) -> Floats:
    """The headings that aim at curves, (N or 1, points), from `ahead` metres off.

    They aim `offset` metres to the curves' deeper side.
    """
    there = poses[:, 0] + ahead * np.cos(poses[:, 2])
    k = (np.searchsorted(along, there) - 1).clip(0, len(along) - 2)
    rows = np.arange(len(poses)) % len(depths)
    slope = (depths[rows, k + 1] - depths[rows, k]) / (along[k + 1] - along[k])
    depth = depths[rows, k] + slope * (there - along[k]) + offset * np.hypot(1, slope)
    return np.arctan2(depth - poses[:, 1], there - poses[:, 0])
