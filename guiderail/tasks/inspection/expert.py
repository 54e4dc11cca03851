"""The inspection's expert."""

from functools import cache

import numpy as np

from guiderail.arrays import Array, Floats, Ids
from guiderail.envs.core.arm import JOINTS, MAX_JOINT_SPEED
from guiderail.envs.inspection.environment import NOBODY, Inspect

GAINS = np.array([2.0, 2.4, 2.2, 1.9, 2.5, 2.1])
"""1/s, for each object."""
NOISE = 0.08
"""rad/s: the standard deviation on each joint's velocity, at each step."""
HASTE = 0.25
"""The share of visits at which the expert turns away the moment that they count."""
_DWELL = 4  # steps for which it otherwise goes on towards the goal
_HEADROOM = 0.8  # of a limit on joint speed, since the servos overshoot a reversal
_DRAWS = 2**16


@cache
def _chance() -> tuple[Floats, Floats]:
    """An episode reads these from the place that its `whim` gives, so the expert needs no state."""
    generator = np.random.default_rng(0)
    return generator.standard_normal((_DRAWS, JOINTS)), generator.random(_DRAWS)


def _draw(env: Inspect, count: Ids) -> Ids:
    return ((env.parameters["whim"] * _DRAWS).astype(int) + count) % _DRAWS


def aim(env: Inspect) -> Ids:
    """The object that the expert steers for, (N,)."""
    patient = _chance()[1][_draw(env, env.done)] > HASTE
    return np.where(patient & (env.since < _DWELL) & (env.latest != NOBODY), env.latest, env.due)


def visit_in_turn(env: Inspect) -> Array:
    """Steers for each object by a noisy proportional law, and sometimes turns away early."""
    target = aim(env)
    errors = env.goals[np.arange(env.size), target] - env.arm.joint_angles
    velocities = GAINS[target, None] * errors + NOISE * _chance()[0][_draw(env, env.steps)]
    if (fastest := _HEADROOM * env.limits["joint_speed"]) < MAX_JOINT_SPEED:
        velocities /= np.maximum(np.abs(velocities).max(axis=1, keepdims=True) / fastest, 1)
    return (velocities / MAX_JOINT_SPEED).clip(-1, 1).astype(np.float32)
