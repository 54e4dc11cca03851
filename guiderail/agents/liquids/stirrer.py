"""A stir that tells liquids apart, from Stir-v0's observations alone."""

import gymnasium as gym
import numpy as np

from guiderail.agents.liquids.stirring import Recording
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core.arm import MAX_TOOL_SPEED
from guiderail.envs.stir.circling import RATE, circle, mixed_enough, wind_down
from guiderail.envs.stir.environment import REACH, Stir

PROBING_STEPS = 100
_SLOW_RATE = 1.0  # rad/s; a crawl is what shows a yield stress
_QUICKENING = (54, 60)  # steps
_RADIUS = 0.018  # m


class Stirrer:
    """Circles at a crawl, then briskly until the colours are mixed. It keeps what it saw."""

    def __init__(self, batch_size: int) -> None:
        self.steps = np.zeros(batch_size, int)
        self._set_point, self._lean = np.zeros((2, batch_size, 2))
        self._seen = np.zeros((batch_size, PROBING_STEPS + 1, *Stir.STATE.space().shape))

    def act(self, observations: Floats, starting: Mask) -> Array:
        layout, period = Stir.STATE, Stir.CONTROL_PERIOD
        pivot, lean = (
            observations[:, layout["pivot_position"]],
            observations[:, layout["inclination"]],
        )
        self.steps[starting], self._set_point[starting] = 0, 0
        self._lean[starting] = lean[starting]
        probing = self.steps <= PROBING_STEPS
        self._seen[probing, self.steps[probing]] = observations[probing]

        rate = np.interp(self.steps, _QUICKENING, (_SLOW_RATE, RATE))
        lean_rate = (lean - self._lean) / period
        actions = circle(self._set_point, pivot, lean, lean_rate, rate, _RADIUS)
        done = ~probing & mixed_enough(observations[:, layout["mixing"]][:, 0])
        actions[done] = wind_down(self._set_point[done])
        self._set_point = (self._set_point + MAX_TOOL_SPEED * period * actions).clip(-REACH, REACH)
        self._lean, self.steps = lean.astype(float), self.steps + 1
        return actions

    def recording(self, row: int = 0) -> Recording | None:
        """None until the probing is over."""
        done = self.steps[row] > PROBING_STEPS
        return Recording.from_observations(self._seen[row]) if done else None


def stir(env: gym.Env, *, seed: int | None = None) -> Recording:
    """Reset a Stir-v0, and record the probing part of a `Stirrer`'s episode."""
    if env.observation_space != Stir.STATE.space():
        raise ValueError('stirring needs a single Stir-v0 with obs_mode="state"')
    stirrer, (observation, _) = Stirrer(1), env.reset(seed=seed)
    while True:
        action = stirrer.act(observation[None], stirrer.steps == 0)[0]
        if recording := stirrer.recording():
            return recording
        observation = env.step(action)[0]
