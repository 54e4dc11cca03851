"""The suitcase's expert."""

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.core.arm import MAX_JOINT_SPEED
from guiderail.envs.suitcase import GAINS, Suitcase


def two_laws(env: Suitcase) -> Array:
    """Reaches under the handle, then lifts: a PID law in joint space for each."""
    mode, angles, period = env.mode(), env.arm.joint_angles, env.CONTROL_PERIOD
    goal = env.goals[np.arange(env.size), mode]
    kp, ki, kd = GAINS[mode].swapaxes(0, 1)
    velocities = (
        kp * (goal - angles)
        + ki * (goal[:, None] - env.past_angles).sum(axis=1) * period
        - kd * (angles - env.past_angles[:, -1]) / period
    )
    return (velocities / MAX_JOINT_SPEED).clip(-1, 1).astype(np.float32)
