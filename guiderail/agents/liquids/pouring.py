"""A pour as two numbers, and the internal model that foretells what it does."""

from typing import NamedTuple

import gymnasium as gym
import numpy as np

from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core.arm import MAX_TOOL_SPEED
from guiderail.envs.core.servos import TOOL_LAG
from guiderail.envs.liquid import GROUND, Fluid, Liquid, cupful, pose, spacing_for
from guiderail.envs.pour import environment as pour_env
from guiderail.envs.pour.environment import CUP, DEPTH, GLASS, LIP, shares
from guiderail.envs.pour.path import (
    CARRY_SECONDS,
    FORESIGHT,
    RETURN_RATE,
    lip_from_mouth,
    lip_on_the_way,
)

TILT_SECONDS, HOLD_SECONDS = 1.5, 0.5
_FASTEST, _FURTHEST = pour_env.MAX_TILT / TILT_SECONDS, 0.1  # rad/s and m
_PERIOD, _DRIPPING = 0.025, 0.2  # s


class Pour(NamedTuple):
    """Tilt at `speed` for a fixed time, hold, and come back, `distance` from the glass's axis."""

    speed: float
    """rad/s."""
    distance: float
    """m."""

    @property
    def seconds(self) -> float:
        return TILT_SECONDS * (1 + self.speed / RETURN_RATE) + HOLD_SECONDS

    def tilt(self, seconds: Floats) -> Floats:
        times = (0, TILT_SECONDS, TILT_SECONDS + HOLD_SECONDS, self.seconds)
        return self.speed * np.interp(seconds, times, (0, TILT_SECONDS, TILT_SECONDS, 0))

    def clearing_tilt(self, seconds: Floats) -> Floats:
        """The tilt that the lip's place must allow for."""
        return np.minimum(self.tilt(seconds), self.tilt(seconds + FORESIGHT))

    def __str__(self) -> str:
        return f"{self.speed:.2f} rad/s, {1000 * self.distance:.0f} mm short of the glass's axis"


class Outcome(NamedTuple):
    """Shares of the liquid."""

    poured: float
    spill: float

    def __str__(self) -> str:
        return f"{self.poured:.0%} in the glass and {self.spill:.1%} spilled"


class Pourer:
    """Plays a pour in a batch of Pour-v0, from where the glass is seen to be at the start."""

    def __init__(self, batch_size: int) -> None:
        self._steps = np.zeros(batch_size, int)
        self._start, self._mouth = np.zeros((2, batch_size, 3))

    def act(self, pour: Pour, observations: Floats, starting: Mask) -> Array:
        layout, period = pour_env.Pour.STATE, pour_env.Pour.CONTROL_PERIOD
        first = observations[starting]
        self._steps[starting], self._start[starting] = 0, first[:, layout["lip_position"]]
        self._mouth[starting] = self._start[starting] + first[:, layout["to_glass"]]

        def wanted(steps: Array) -> Floats:
            since = steps * period - CARRY_SECONDS
            tilt, clearing = pour.tilt(since), pour.clearing_tilt(since)
            lip = lip_on_the_way(steps * period, self._start, self._mouth, clearing, pour.distance)
            return np.column_stack([lip / MAX_TOOL_SPEED, tilt / pour_env.MAX_TILT_RATE])

        self._steps += 1
        return ((wanted(self._steps) - wanted(self._steps - 1)) / period).astype(np.float32)

    @classmethod
    def try_out(cls, pour: Pour, probe_env: gym.Env) -> Outcome:
        """Play one episode of a probe, which weighs the vessels at its end."""
        pourer, (observation, weighed) = cls(1), probe_env.reset()
        while not weighed:
            action = pourer.act(pour, observation[None], pourer._steps == 0)[0]
            observation, *_, weighed = probe_env.step(action)
        return Outcome(weighed["poured"], weighed["spill"])


def simulate_pour(liquid: Liquid | str, pour: Pour, particles: int) -> Outcome:
    """The cup follows the pour exactly, but for the arm's lag, and starts beside the glass."""
    if not (0 < pour.speed <= _FASTEST and 0 <= pour.distance <= _FURTHEST):
        raise ValueError(
            f"a pour's speed must be from 0 to {_FASTEST:.2f} rad/s, and its distance from 0 to "
            f"{_FURTHEST} m; got {pour!r}"
        )
    seconds = np.arange(0, pour.seconds + _DRIPPING, _PERIOD)
    tilts = pour.tilt(seconds)
    cosine, sine, zero = np.cos(tilts), np.sin(tilts), 0 * tilts
    axes = np.array([[cosine, zero, sine], [zero, 1 + zero, zero], [-sine, zero, cosine]])
    axes = axes.transpose(2, 0, 1)
    lips = lip_from_mouth(pour.clearing_tilt(seconds - TOOL_LAG), pour.distance)
    cups = np.concatenate([axes, (lips - axes @ LIP)[..., None]], axis=2)
    glass, bench = pose((0, 0, -GLASS.height)), pose((0, 0, -GLASS.height - GLASS.base))

    fluid = Fluid.of(
        liquid,
        cupful(CUP, DEPTH, particles) + cups[0, :, 3],
        spacing_for(CUP.volume(DEPTH), particles),
        [GROUND, *GLASS.solids, *CUP.solids],
        [bench, glass, glass, cups[0], cups[0]],
    )
    for cup in cups[1:]:
        fluid.advance(_PERIOD, [bench, glass, glass, cup, cup])
    poured, _, outside = shares(fluid.positions[0], cups[-1], glass).tolist()
    return Outcome(poured, outside)
