"""What an action means: which object goes to which pose, and whether the hand keeps hold of it.

A pose is x (right), y (back) and the base's height above the table, in metres, and the yaw.
"""

from typing import NamedTuple

import numpy as np

from guiderail.arrays import Floats, Ids, Mask
from guiderail.envs.arranging.words import OBJECTS

LOW, HIGH = np.array([(-0.3, -0.24, 0.0, -np.pi), (0.3, 0.24, 0.22, np.pi)])
SIZE = OBJECTS + len(LOW) + 1
NOTHING = -1
STRIDE, _CLIMB = 0.08, 0.045  # m in a step of a carry, across and up or down
THERE = 1e-3  # m


class Move(NamedTuple):
    """For a batch."""

    objects: Ids
    """`NOTHING` leaves everything as it is."""
    poses: Floats
    holding: Mask

    @classmethod
    def of(cls, actions: Floats) -> "Move":
        choices = actions[:, :OBJECTS]
        objects = np.where(choices.max(axis=1) > 0, choices.argmax(axis=1), NOTHING)
        poses = LOW + (actions[:, OBJECTS:-1] + 1) / 2 * (HIGH - LOW)
        return cls(objects, poses, actions[:, -1] > 0)

    def actions(self) -> Floats:
        poses = np.c_[self.poses[:, :3], wrapped(self.poses[:, 3])]
        shares = [self.objects[:, None] == np.arange(OBJECTS), (poses - LOW) / (HIGH - LOW)]
        return (2 * np.c_[*shares, self.holding] - 1).clip(-1, 1).astype(np.float32)


def wrapped(angles: Floats) -> Floats:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def carry(
    poses: Floats, goals: Floats, heights: Floats, pace: Floats | float = 1.0
) -> tuple[Floats, Mask]:
    """The next poses of a carry, up to `heights`, across and down; and which have arrived."""
    way = goals - poses
    way[:, 3] = wrapped(way[:, 3])
    across = np.hypot(way[:, 0], way[:, 1])
    travelling = across > THERE
    climb = np.where(travelling, np.maximum(heights - poses[:, 2], 0), way[:, 2])
    share = np.minimum(pace * STRIDE / np.maximum(across, 1e-9), 1)
    share *= ~travelling | (climb <= THERE)
    # In equal steps, so that the last one is as plain to see as the others.
    steps = np.maximum(np.ceil(np.abs(climb) / (pace * _CLIMB) - 1e-3), 1)
    ahead = poses + share[:, None] * way
    ahead[:, 2] = poses[:, 2] + climb / steps
    return ahead, ~travelling & (steps == 1)
