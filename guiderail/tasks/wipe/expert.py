"""The wiping expert."""

from dataclasses import dataclass

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.wipe.base import Wiping
from guiderail.tasks.wipe.strokes import ahead, along_surface, stroke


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
        normal = env.normal_near(
            ahead(env.arm.tool_position, env.arm.tool_velocity, env.CONTROL_PERIOD)
        )
        velocity = along_surface(strokes, normal) - (self.force_gain * error)[:, None] * normal
        return env.arm.action_for(velocity, env.CONTROL_PERIOD)
