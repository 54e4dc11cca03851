"""Keeping the arm's set-points where it can follow them.

A servo integrates a commanded velocity into its set-point, and would go on doing so while the arm
is blocked or stretched. None of these rules acts on a motion that the arm can make.
"""

import numpy as np

from guiderail.arrays import Floats
from guiderail.envs.core.kinematics import LINKS, frames
from guiderail.kernels import compiled

TOOL_STIFFNESS = 3000.0  # N/m
TOOL_DAMPING = 300.0  # N·s/m, enough not to overshoot
TOOL_LAG = TOOL_DAMPING / TOOL_STIFFNESS
"""Seconds by which the arm trails its set-point, under either control."""
MAX_TOOL_FORCE = 45.0
"""N along each axis."""
WRIST_STIFFNESS, WRIST_TORQUE = 300.0, 12.0
"""N·m/rad that hold the tool upright, and N·m: the rating of joints 5 to 7."""

_SHOULDER_HEIGHT, _WRIST_OFFSET = float(LINKS[0, 1]), float(LINKS[6, 0])
# m from shoulder to wrist. At 0.203 the elbow meets its stop, and at 0.719 it is straight.
_NEAREST, _FURTHEST = 0.21, 0.7
_WRIST_LOAD = 0.8 * WRIST_TORQUE  # which leaves room for what changes within a control period
_HARD_PUSH = 30.0  # N; it takes more to overload the wrist, even with as much friction again


@compiled
def drive(
    rates: Floats, set_points: Floats, present: Floats, leads: Floats, speed: float, actions: Floats
) -> None:
    """Command the set-points' `rates`, and keep each within its lead of the `present` value."""
    for i in range(len(actions)):
        for k, lead in enumerate(leads):
            rates[i, k] = speed * actions[i, k]
            now = present[i, k]
            set_points[i, k] = min(max(set_points[i, k], now - lead), now + lead)


@compiled
def restrain(
    rates: Floats,
    set_points: Floats,
    velocities: Floats,
    angles: Floats,
    forces: Floats,
    workspace: Floats,
    tool_length: float,
    period: float,
) -> None:
    """Change the `rates` of a downward tool that would leave the arm's reach, or buckle its wrist.

    `forces`, (N,), are those with which the tools push on their surroundings.
    """
    target = np.empty(3)
    for i in range(len(rates)):
        for k in range(3):
            low, high = workspace[k, 0], workspace[k, 1]
            target[k] = min(max(set_points[i, k] + period * rates[i, k], low), high)
        eased = forces[i] > _HARD_PUSH and _ease(target, velocities[i], angles[i], tool_length)
        if _bring_within_reach(target, tool_length) or eased:
            for k in range(3):
                rates[i, k] = (target[k] - set_points[i, k]) / period


@compiled
def _bring_within_reach(target: Floats, tool_length: float) -> bool:
    radius = np.hypot(target[0], target[1])
    out, up = radius - _WRIST_OFFSET, target[2] + tool_length - _SHOULDER_HEIGHT
    distance = np.hypot(out, up)
    if _NEAREST <= distance <= _FURTHEST:
        return False
    scale = min(max(distance, _NEAREST), _FURTHEST) / distance
    for k in range(2):
        target[k] *= (scale * out + _WRIST_OFFSET) / radius
    target[2] += (scale - 1) * up
    return True


@compiled
def _ease(target: Floats, velocity: Floats, angles: Floats, tool_length: float) -> bool:
    """Scale down the servo's pull until τ = Jᵀ·F is within what joints 5 and 6 can hold."""
    joints = frames(angles.copy().reshape(1, -1))[0]
    tip, pull = np.empty(3), np.empty(3)
    for k in range(3):
        tip[k] = joints[6, 3, k] + tool_length * joints[6, 2, k]
        wanted = TOOL_STIFFNESS * (target[k] - tip[k]) - TOOL_DAMPING * velocity[k]
        pull[k] = min(max(wanted, -MAX_TOOL_FORCE), MAX_TOOL_FORCE)
    axis = joints[6, 2]
    share = 1.0
    for joint in (4, 5):
        about, pulling = joints[joint, 2], 0.0
        lever = tip - joints[joint, 3]
        for k in range(3):
            a, b = (k + 1) % 3, (k + 2) % 3
            pulling += about[k] * (lever[a] * pull[b] - lever[b] * pull[a])
        righting = WRIST_STIFFNESS * (about[1] * axis[0] - about[0] * axis[1])
        spare = max(_WRIST_LOAD - np.sign(pulling) * righting, 0.0)
        if abs(pulling) > spare:
            share = min(share, spare / abs(pulling))
    if share == 1:
        return False
    for k in range(3):
        target[k] = tip[k] + TOOL_LAG * velocity[k] + share * pull[k] / TOOL_STIFFNESS
    return True
