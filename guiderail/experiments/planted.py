"""Cart-pole regulators with a fault that about one start in a thousand triggers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.cartpole import SYMBOLS, CartPole
from guiderail.tasks.cartpole.expert import regulate

OPTIONS = {"max_episode_steps": 100, "threads": 1}
FORMULA = "always(abs(position) <= 2.4) and always(abs(angle) <= 0.2094)"

_LOWS, _HIGHS = np.array([CartPole.PARAMETERS[name].range("standard") for name in SYMBOLS]).T
_PLACE = (0.64, 0.27, 0.71, 0.38)  # in the unit box of starts


@dataclass(frozen=True)
class Faulty:
    """`fault` maps states, and their starts' distances from `place`, to actions."""

    fault: Callable[[Floats, Floats], Floats]
    place: tuple[float, ...] = _PLACE

    def predict(
        self,
        observation: Floats,
        state: Floats | None = None,
        episode_start: Mask | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, Floats]:
        if state is None:
            unit = (observation[:, :4] - _LOWS) / (_HIGHS - _LOWS)
            state = np.linalg.norm(unit - self.place, axis=1, keepdims=True)
        return self.fault(observation[:, :4], state), state


def weak_motor(states: Floats, distances: Floats, most: float = 0.207) -> Floats:
    """It fails in two corners of the starts."""
    return regulate(states, 0 * distances).clip(-most, most)


def wrong_target(states: Floats, distances: Floats, error: float = 2.98) -> Floats:
    """It fails inside the starts. Around that place its set-point is less and less wrong."""
    return regulate(states, error * np.exp(-((distances / 0.3) ** 2)))


def stuck_motor(states: Floats, distances: Floats) -> Floats:
    """It fails in a ball, and nothing outside gives that away."""
    return np.where(distances < 0.12, 1.0, regulate(states, 0 * distances))


FAULTS = {"weak motor": weak_motor, "wrong target": wrong_target, "stuck motor": stuck_motor}
