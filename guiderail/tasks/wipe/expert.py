"""The wiping expert."""

from dataclasses import dataclass

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.wipe.base import MAX_FORCE, Wiping
from guiderail.envs.wipe.dirt import MIN_FORCE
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
        # Under a lower limit it presses less, and turns more gently.
        room = min((env.limits["max_force"] - MIN_FORCE) / (MAX_FORCE - MIN_FORCE), 1.0)
        error = self.force - (1 - room) * (self.force - MIN_FORCE) - env.force
        speed = room**0.5 * self.speed * np.exp(-self.caution * np.abs(error))
        strokes = stroke(
            env.nearest_dirt(), env.arm.tool_velocity, speed, room**0.75 * self.agility
        )
        normal = env.normal_near(
            ahead(env.arm.tool_position, env.arm.tool_velocity, env.CONTROL_PERIOD)
        )
        velocity = along_surface(strokes, normal) - (self.force_gain * error)[:, None] * normal
        return env.arm.action_for(velocity, env.CONTROL_PERIOD)
