"""Wipe a tilted table or a curved mound, and find its normals."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.dirt import MIN_FORCE
from guiderail.envs.wiping import MAX_FORCE, Wiping
from guiderail.tasks.policy import Expert
from guiderail.tasks.strokes import ahead, along_surface, stroke
from guiderail.tasks.structure import StructureScore
from guiderail.tasks.task import Budget, Gauge, Task


@dataclass(frozen=True, kw_only=True)
class KnowingTheSurface:
    """Strokes along the true surface, and feedback on the true force along its normal."""

    agility: float  # m/s; see `stroke`
    speed: float = 0.35  # m/s
    caution: float = 0.15  # per N of error, by which strokes slow
    force: float = 7.5  # N
    force_gain: float = 0.003  # m/s per N

    def __call__(self, env: Wiping) -> Array:
        error = self.force - env.force
        speed = self.speed * np.exp(-self.caution * np.abs(error))
        strokes = stroke(env.nearest_dirt(), env.arm.tool_velocity, speed, self.agility)
        normal = env.normal_near(ahead(env.arm.tool_position, env.arm.tool_velocity))
        velocity = along_surface(strokes, normal) - (self.force_gain * error)[:, None] * normal
        return env.arm.action_for(velocity, env.CONTROL_PERIOD)


def normal_error_deg(estimate: Mapping[str, Array], truth: Mapping[str, Array]) -> Floats:
    """The mean angle between planes. Neither the sign nor the length of a normal matters.

    A normal is (N, 3) for a whole surface, or (N, spots, 3) for one at each spot of dirt.
    """
    count = len(truth["normal"])
    believed, true = (np.reshape(each["normal"], (count, -1, 3)) for each in (estimate, truth))
    sine, cosine = np.linalg.norm(np.cross(believed, true), axis=-1), np.vecdot(believed, true)
    # A zero or non-finite normal is no answer: give it the worst score, not arctan2's zero.
    answered = np.isfinite(believed).all(axis=-1) & believed.any(axis=-1)
    return np.where(answered, np.degrees(np.arctan2(sine, np.abs(cosine))), 90.0).mean(axis=1)


FLAT = Task(
    name="wipe",
    summary="Wipe a table of hidden tilt without pressing too hard",
    env_id="guiderail/Wipe-v0",
    revision=2,
    budget=Budget(steps=1_200_000, demonstrations=100),
    expert=Expert(KnowingTheSurface(agility=0.17)),
    specification="""
        always(force <= 15) and always(joint_margin >= 0) and always(clearance >= 0)
        and always(joint_speed_margin >= 0)
        and (tool_speed <= 0.3 until force >= 1)
        and always(dirt >= 0.01 implies eventually[0,2](force >= 1))
        and eventually[0,10](dirt < 0.01)
    """,
    structure={"normal_error_deg": StructureScore(normal_error_deg, at_end=("normal",))},
    gauges=(Gauge(signal="force", unit="N", full=25.0, good=(MIN_FORCE, MAX_FORCE)),),
)
CURVED = replace(
    FLAT,
    name="wipe-curved",
    summary="Wipe a dome or a ridge of hidden curvature without pressing too hard",
    env_id="guiderail/WipeCurved-v0",
    expert=Expert(KnowingTheSurface(agility=0.15, speed=0.3, caution=0.1, force=7.0)),
)
