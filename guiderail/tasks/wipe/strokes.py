"""The stroke planner that the wiping expert and the wiping controllers share."""

import numpy as np

from guiderail.arrays import Floats
from guiderail.envs.core.servos import TOOL_LAG


def stroke(to_dirt: Floats, velocity: Floats, speed: Floats | float, agility: float) -> Floats:
    """A level velocity, (N, 3), that steers the tool through the nearest spot.

    `to_dirt` (N, 2) points at the spot and `velocity` (N, 3) is the tool's own. The result heads
    there at `speed`, but differs from the present velocity by at most `agility` (m/s), because a
    sharp turn throws the arm's inertia against the table.
    """
    heading = to_dirt / _length(to_dirt)
    change = heading * np.reshape(speed, (-1, 1)) - velocity[:, :2]
    level = np.zeros((len(to_dirt), 3))
    level[:, :2] = velocity[:, :2] + change * np.minimum(1, agility / _length(change))
    return level


def ahead(position: Floats, velocity: Floats, period: float) -> Floats:
    """Where the servo's set-point will be halfway through the next step.

    On a curved surface a command has to follow the slope there, not that under the trailing tool.
    """
    return position + (TOOL_LAG + period / 2) * velocity


def along_surface(velocity: Floats, normal: Floats) -> Floats:
    """N·v with N = I − nnᵀ: the part of each velocity, (N, 3), that the surface allows."""
    return velocity - normal * np.vecdot(normal, velocity)[:, None]


def _length(vectors: Floats) -> Floats:
    return np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
