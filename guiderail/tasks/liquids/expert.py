"""The experts of stirring and of pouring."""

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.core.arm import MAX_TOOL_SPEED
from guiderail.envs.pour import environment as pour
from guiderail.envs.pour.path import CARRY_SECONDS, FORESIGHT, RETURN_RATE, lip_on_the_way
from guiderail.envs.stir import environment as stir
from guiderail.envs.stir.circling import RATE, circle, mixed_enough, wind_down

_RADIUS = 0.019  # m, of the circle of the stick's tip
_ENOUGH = 0.37  # of the liquid out of the cup; what is on its way out fills the glass to about half
_USUAL_ROOM = pour.share_held(pour.GLASS.height, pour.DEPTH)
_PER_ROOM = 0.5  # so that it stays as far from overflowing as from too little


def mix(env: stir.Stir) -> Array:
    """Takes the stick's tip round near the wall, and stops when the colours are mixed."""
    rate = np.full(env.size, RATE)
    radius = _RADIUS - max(env.limits["strike"] - stir.MIN_GAP, 0.0)
    actions = circle(env.set_point, env.pivot, env.lean, env.lean_rate, rate, radius)
    return np.where(mixed_enough(env.mixing)[:, None], wind_down(env.set_point), actions)


def pour_by_sight(env: pour.Pour) -> Array:
    """Carries the cup upright, and tilts it, ever more slowly, until it sees enough leave."""
    period, tilt, gone = env.CONTROL_PERIOD, env.wanted_tilt, env.poured + env.outside
    seconds = (env.steps + 1) * period
    enough = _ENOUGH + _PER_ROOM * np.minimum(env.room - _USUAL_ROOM, 0.1)
    rate = np.where(gone < enough, 1.3 - 2.2 * gone, np.maximum(-tilt / period, -RETURN_RATE))
    rate *= seconds > CARRY_SECONDS
    soon = tilt + np.minimum(rate * period, rate * FORESIGHT)
    mouth = env.arm.tool_position + env.to_glass
    lip = lip_on_the_way(seconds, pour.HOME, mouth, soon, distance=0.02)
    velocity = (lip - env.arm.set_points) / period
    actions = np.column_stack([velocity / MAX_TOOL_SPEED, rate / pour.MAX_TILT_RATE])
    return actions.clip(-1, 1).astype(np.float32)
