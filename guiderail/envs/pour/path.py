"""Where the cup's lip goes in a pour. The expert and the agents share this geometry."""

import numpy as np

from guiderail.arrays import Floats
from guiderail.envs.pour.environment import GLASS

CARRY_SECONDS = 1.0
RETURN_RATE = 2.0
"""rad/s at which the cup is brought upright."""
FORESIGHT = 0.2
"""s by which the lip backs off ahead of the cup's return, because the arm lags the wrist."""

_HEIGHT = 0.036  # m above the glass's mouth, at which the upright cup clears the bench
_STANDING_OFF = GLASS.radius + GLASS.wall + 0.012


def lip_from_mouth(tilt: Floats, distance: float) -> Floats:
    """(..., 3): `distance` short of the glass's axis, once the tilted cup clears its rim there."""
    clear = _STANDING_OFF - 0.7 * _HEIGHT * np.tan(tilt.clip(0, 1.4))
    return np.stack([-np.maximum(clear, distance), 0 * tilt, _HEIGHT + 0 * tilt], axis=-1)


def lip_on_the_way(
    seconds: Floats, start: Floats, mouth: Floats, tilt: Floats, distance: float
) -> Floats:
    """(N, 3): from `start` to the glass with the least jerk, so that nothing slops over."""
    goal = mouth + lip_from_mouth(tilt, distance)
    s = (seconds / CARRY_SECONDS).clip(0, 1)[..., None]
    return start + s**3 * (10 - 15 * s + 6 * s**2) * (goal - start)
