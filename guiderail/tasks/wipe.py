"""Wipe a tilted table, and find its normal."""

from collections.abc import Mapping

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.dirt import MIN_FORCE
from guiderail.envs.wipe import MAX_FORCE, Wipe
from guiderail.tasks.policy import Expert
from guiderail.tasks.strokes import along_surface, stroke
from guiderail.tasks.task import Budget, Gauge, Task

_SPEED, _AGILITY = 0.35, 0.17  # m/s
_FORCE = 7.5  # N
_FORCE_GAIN = 0.003  # m/s per N
_CAUTION = 0.15  # per N of error, by which strokes slow


def wipe_knowing_the_table(env: Wipe) -> Array:
    """Strokes in the table's true plane, and feedback on the true force along its normal."""
    error = _FORCE - env.force
    speed = _SPEED * np.exp(-_CAUTION * np.abs(error))
    strokes = stroke(env.nearest_dirt(), env.arm.tool_velocity, speed, _AGILITY)
    pressing = _FORCE_GAIN * error
    velocity = along_surface(strokes, env.normal) - pressing[:, None] * env.normal
    return env.arm.action_for(velocity, env.CONTROL_PERIOD)


def normal_error_deg(estimate: Mapping[str, Array], truth: Mapping[str, Array]) -> Floats:
    """The angle between two planes. Neither the sign nor the length of a normal matters."""
    believed, true = np.asarray(estimate["normal"], float), truth["normal"]
    sine, cosine = np.linalg.norm(np.cross(believed, true), axis=-1), np.vecdot(believed, true)
    # A zero or non-finite normal is no answer: give it the worst score, not arctan2's zero.
    answered = np.isfinite(believed).all(axis=-1) & believed.any(axis=-1)
    return np.where(answered, np.degrees(np.arctan2(sine, np.abs(cosine))), 90.0)


TASK = Task(
    name="wipe",
    summary="Wipe a table of hidden tilt without pressing too hard",
    env_id="guiderail/Wipe-v0",
    budget=Budget(steps=1_200_000, demonstrations=100),
    expert=Expert(wipe_knowing_the_table),
    structure={"normal_error_deg": normal_error_deg},
    gauges=(Gauge(signal="force", unit="N", full=25.0, good=(MIN_FORCE, MAX_FORCE)),),
)
