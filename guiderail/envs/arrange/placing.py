"""Where an object has to be for a word to hold."""

import numpy as np

from guiderail.arrays import Array, Floats, Ids
from guiderail.envs.arrange.objects import FLOOR
from guiderail.envs.arrange.scenes import FACING_GAP
from guiderail.envs.arrange.table import Tabletop


def goal_poses(table: Tabletop, words: Array, subjects: Ids, targets: Ids) -> Floats:
    """Where each subject would be on, in or facing its target. For other words, at it."""
    rows, poses = np.arange(len(words)), table.poses()
    goals, facing = poses[rows, targets], words == "facing"
    heading = goals[:, 3].copy()
    goals[:, :2] += FACING_GAP * (facing * [np.cos(heading), np.sin(heading)]).T
    goals[:, 2] += 2 * table.form.half_height[rows, targets] * (words == "on")
    goals[:, 2] += FLOOR * (words == "in")
    goals[:, 3] = np.where(facing, heading + np.pi, poses[rows, subjects, 3])
    return goals
