"""Stirring at one speed, with no model of the liquid."""

from typing import Any

import numpy as np

from guiderail.agents.blind.agent import Blind
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core.arm import MAX_TOOL_SPEED
from guiderail.envs.stir.circling import RATE, circle, wind_down
from guiderail.envs.stir.environment import MIXED, REACH, Stir

WINDOW = (25, 70)
"""The steps that a reading is taken over: the circle has settled by the first."""


class BlindStirrerSettings(Settings):
    rate: float = RATE
    """rad/s."""
    radius: float = 0.0185
    """m, of the circle that the tip is seen to run on."""
    spare: float = 0.02
    """How far past mixed it stirs on."""
    reading: str = "inclination"
    regression: tuple[float, ...] = ()
    """A polynomial from that slice's `summary` to log₁₀ of the viscosity, if it reports one."""


def summary(seen: Floats) -> Floats:
    """One number, (...), from a slice over some steps, (..., T, size).

    It is a scalar's mean, or the radius of a vector's circle, which no bias changes.
    """
    if seen.shape[-1] == 1:
        return seen.mean(axis=(-2, -1))
    return np.sqrt(seen.var(axis=-2).sum(axis=-1))


class BlindStirrer(Blind):
    """It circles at one speed, wider until the tip is seen far enough out, and stops once mixed.

    On the hard task it reports a regression on the size of the pivot's circle at that speed.
    """

    uses = frozenset({Use.MODEL})
    settings: BlindStirrerSettings
    SEARCH = {"rate": (4.0, 10.0), "radius": (0.014, 0.022), "spare": (0.0, 0.06)}

    def __init__(self, problem: Problem, settings: Any = None) -> None:
        super().__init__(problem, settings)
        self.begin(1)

    def begin(self, batch_size: int) -> None:
        self._steps = np.zeros(batch_size, int)
        self._set_point, self._zero, self._lean = np.zeros((3, batch_size, 2))
        self._seen = np.zeros((batch_size, WINDOW[1], *Stir.STATE.space().shape))

    def act(self, observations: Floats, starting: Mask) -> Array:
        own, period = self.settings, Stir.CONTROL_PERIOD
        pivot, lean, mixing = (
            observations[:, Stir.STATE[name]]
            for name in ("pivot_position", "inclination", "mixing")
        )
        self._steps[starting] = self._set_point[starting] = self._lean[starting] = 0
        self._zero[starting] = lean[starting]  # the stick hangs straight at first
        reading = self._steps < WINDOW[1]
        self._seen[reading, self._steps[reading]] = observations[reading]

        lean, rate = lean - self._zero, np.full(len(lean), own.rate)
        lean_rate = (lean - self._lean) / period
        actions = circle(self._set_point, pivot, lean, lean_rate, rate, own.radius)
        done = (mixing[:, 0] > MIXED + own.spare) & ~(reading & bool(own.regression))
        actions[done] = wind_down(self._set_point[done])
        self._set_point = (self._set_point + MAX_TOOL_SPEED * period * actions).clip(-REACH, REACH)
        self._lean, self._steps = lean, self._steps + 1
        return actions

    def estimate(self) -> dict[str, Array] | None:
        own = self.settings
        if not own.regression:
            return None
        reading = summary(self._seen[:, WINDOW[0] :, Stir.STATE[own.reading]])
        return {"effective_viscosity": 10 ** np.polyval(own.regression, reading)}
