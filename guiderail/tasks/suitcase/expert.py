"""The suitcase's experts."""

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.core.arm import MAX_JOINT_SPEED
from guiderail.envs.suitcase import GAINS, OPEN_ANGLE, Suitcase

_LEAD, _OVERSHOOT = 0.25, 0.1  # rad: ahead of the lid, and past the angle at which it is open
_FIRST_LEAD = 0.06  # rad, so that the ball meets the handle gently
_ARC_GAIN = 3.0  # 1/s, so that the lid turns at about 0.75 rad/s
_SPEED_SHARE = 0.8  # of a limit on the joints' speed, which leaves room for the servos' overshoot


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
    return _as_actions(env, velocities)


def along_the_arc(env: Suitcase) -> Array:
    """Reaches by the first law, then chases where the grip will be when the lid has turned more."""
    lead = np.minimum(_FIRST_LEAD + env.lid_angle / 2, _LEAD)
    turn = np.minimum(OPEN_ANGLE + _OVERSHOOT - env.lid_angle, lead)[:, None]
    tangent = np.cross(env.hinge_axis, env.grip - env.hinge)
    inward = np.cross(env.hinge_axis, tangent)
    ahead = env.grip + np.sin(turn) * tangent + (1 - np.cos(turn)) * inward
    goal = env.arm.pose_for(ahead, env.parameters["heading"])
    lifting = _as_actions(env, _ARC_GAIN * (goal - env.arm.joint_angles))
    return np.where(env.mode()[:, None] == 1, lifting, two_laws(env))


def _as_actions(env: Suitcase, velocities: Floats) -> Array:
    """Under a tight limit on their speed all the joints slow alike, which keeps the ball's path."""
    velocities = velocities.clip(-MAX_JOINT_SPEED, MAX_JOINT_SPEED)
    excess = np.abs(velocities).max(axis=1) / (_SPEED_SHARE * env.limits["joint_speed"])
    return (velocities / excess.clip(min=1)[:, None] / MAX_JOINT_SPEED).astype(np.float32)
