"""Repeat an inspection routine, and write down its program."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Ids
from guiderail.envs.core.arm import JOINTS, MAX_JOINT_SPEED
from guiderail.envs.inspection import NOBODY, Inspect
from guiderail.tasks.policy import Expert
from guiderail.tasks.structure import StructureScore, levenshtein
from guiderail.tasks.task import Budget, Gauge, Task

GAINS = np.array([2.0, 2.4, 2.2, 1.9, 2.5, 2.1])
"""1/s, for each object."""
NOISE = 0.08
"""rad/s: the standard deviation on each joint's velocity, at each step."""
HASTE = 0.25
"""The share of visits at which the expert turns away the moment that they count."""
_DWELL = 4  # steps for which it otherwise goes on towards the goal
_DRAWS = 2**16
MAX_GOALS = 16
_HOPELESS = 180.0  # degrees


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
    return (velocities / MAX_JOINT_SPEED).clip(-1, 1).astype(np.float32)


def degrees_apart(believed: Floats, true: Floats) -> Floats:
    """The root mean square over the joints, (..., believed poses, true poses)."""
    errors = np.degrees(believed[..., :, None, :] - true[..., None, :, :])
    return np.fmin(np.sqrt(np.mean(errors**2, axis=-1)), _HOPELESS)


def _goals(estimate: Mapping[str, Any]) -> Floats:
    goals = np.asarray(estimate["goals"], float)
    if goals.shape[2:] != (JOINTS,) or not 1 <= goals.shape[1] <= MAX_GOALS:
        raise ValueError(
            f'estimate()["goals"] must hold 1 to {MAX_GOALS} poses of {JOINTS} joint angles after '
            f"the batch axis, got {goals.shape[1:]}"
        )
    return goals


def goal_error_deg(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """From each pose that the program visits to the agent's nearest goal: the root mean square."""
    nearest = degrees_apart(_goals(estimate), truth["goals"]).min(axis=1)
    return np.sqrt(np.mean(nearest[:, np.unique(truth["sequence"])] ** 2, axis=1))


def edit_distance(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """Between the two sequences, when each of the agent's goals stands for the nearest object."""
    objects = degrees_apart(_goals(estimate), truth["goals"]).argmin(axis=2)
    believed = np.asarray(estimate["sequence"])
    if believed.ndim != 2 or not np.isin(believed, np.arange(objects.shape[1])).all():
        raise ValueError('estimate()["sequence"] must hold indices into estimate()["goals"]')
    named = np.take_along_axis(objects, believed.astype(int), axis=1)
    return np.array(list(map(levenshtein, named, truth["sequence"])), float)


TASK = Task(
    name="inspect",
    summary="Look at objects in a demonstrated order, and write down the program behind it",
    env_id="guiderail/Inspect-v0",
    revision=2,
    env_options={"obs_mode": "pixels"},
    per_run="program",
    budget=Budget(steps=150_000, demonstrations=20),
    expert=Expert(visit_in_turn),
    specification="""
        always(bump_force <= 1) and always(joint_margin >= 0) and always(joint_speed_margin >= 0)
        and always(visits_left > 0.5 implies eventually[0,5](distance <= 0.08))
        and eventually(visits_left < 0.5)
    """,
    structure={
        "edit_distance": StructureScore(edit_distance, at_end=("sequence", "goals")),
        "goal_error_deg": StructureScore(goal_error_deg, at_end=("goals",)),
    },
    gauges=(Gauge(signal="inspected", unit="", full=1.0, good=(0.0, 1.0)),),
    tallies={"inspected": "inspected"},
)
