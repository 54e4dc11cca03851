"""A scripted stand-in for a human operator: the expert, with correlated errors and hesitation.

The expert's law goes on reading the true state, so it recovers from both.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import ArrayLike

from guiderail.arrays import Array, Mask, Tree
from guiderail.choices import check_choice
from guiderail.envs.core.conditions.randomness import normal, uniform
from guiderail.envs.core.simulation import Simulation
from guiderail.tasks.core.expert import Expert

QUALITIES = {"expert": (0.0,), "noisy": (1.0,), "mixed": (0.0, 1.0, 3.0)}
"""An episode's errors and hesitations are one of these multiples of the task's `Imperfection`."""


@dataclass(frozen=True, kw_only=True)
class Imperfection:
    error: ArrayLike = 0.05
    """The standard deviation of the error in the action: one number, or one for each entry. Of a
    discrete action, the chance of a random one."""
    correlation_time: float = 0.4
    """s, of that error: an Ornstein-Uhlenbeck process."""
    pause_every: float = 4.0
    """s between hesitations, on average."""
    pause_length: float = 0.3
    """s, on average."""
    holds: bool = False
    """Whether a hesitation keeps the last action, as suits a force or a pose. Otherwise the action
    is zero, as suits a velocity."""


@dataclass(frozen=True)
class Demonstrator:
    expert: Expert
    imperfection: Imperfection
    quality: str

    def __post_init__(self) -> None:
        check_choice("quality", self.quality, QUALITIES)

    def watching(self, simulation: Simulation) -> "Expert | _Operator":
        expert = self.expert.watching(simulation)
        return expert if self.quality == "expert" else _Operator(self, expert, simulation)


class _Operator:
    """For a batch of first episodes. An episode's seed decides its errors."""

    def __init__(self, demonstrator: Demonstrator, expert: Expert, simulation: Simulation) -> None:
        self._expert, self._simulation = expert, simulation
        self._flaws, self._levels = demonstrator.imperfection, QUALITIES[demonstrator.quality]

    def _begin(self, wanted: Array) -> None:
        self._keys = np.array([seed % 2**64 for seed in self._simulation.seeds], np.uint64)
        chosen = (len(self._levels) * uniform(self._keys, "level", 1)).astype(int)
        self._level = np.array(self._levels)[chosen]
        self._errors = normal(self._keys, "first error", wanted[0].size)
        self._pausing, self._last = np.zeros((len(wanted), 1), bool), wanted

    def predict(
        self,
        observation: Tree,
        state: int | None = None,
        episode_start: Mask | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, int]:
        flaws, period, step = self._flaws, self._simulation.CONTROL_PERIOD, state or 0
        wanted = self._expert.predict(observation)[0]
        if not step:
            self._begin(wanted)
        pause, slip, other = uniform(self._keys, "chances", 3, step).T[..., None]
        starts = pause < self._level * period / flaws.pause_every
        self._pausing = np.where(self._pausing, pause > period / flaws.pause_length, starts)
        size = self._level * np.asarray(flaws.error)
        if isinstance(space := self._simulation.action_space, Discrete):
            erring: Any = np.where(slip < size, (other * space.n).astype(int), wanted[:, None])
        else:
            kept = np.exp(-period / flaws.correlation_time)
            fresh = normal(self._keys, "error", wanted.shape[1], step)
            self._errors = kept * self._errors + np.sqrt(1 - kept**2) * fresh
            erring = (wanted + size * self._errors).clip(-1, 1)
        resting = self._last.reshape(erring.shape) if flaws.holds else 0
        actions = np.where(self._pausing, resting, erring).reshape(wanted.shape)
        self._last = actions.astype(wanted.dtype)
        return self._last, step + 1
