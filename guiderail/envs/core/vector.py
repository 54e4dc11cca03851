"""The environment behind `gym.make_vec`: one batch, with Gymnasium's three autoreset modes."""

import os
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, cast

import gymnasium as gym
import numpy as np
import psutil
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from guiderail.arrays import Array, Floats, Mask, Tree, take
from guiderail.choices import check_choice
from guiderail.envs.core.base import EnvBase
from guiderail.envs.core.simulation import StepOutcome

MAX_ENVS = 65_536


def usable_cores() -> int:
    """The physical cores, or fewer if a scheduler has pinned this process to fewer."""
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if sys.platform == "linux" else cores


class VectorEnv(EnvBase, gym.vector.VectorEnv):
    """`num_envs` environments. Number i under seed s equals a single one under seed s + i.

    `threads` defaults to the `usable_cores`. As in `gym.make`, a `max_episode_steps` of None is the
    registered one, and −1 is no limit.
    """

    def __init__(
        self,
        simulation: str,
        num_envs: int,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        if not 1 <= num_envs <= MAX_ENVS:
            raise ValueError(f"num_envs must be from 1 to {MAX_ENVS:,}, got {num_envs}")
        if threads is None:
            worthwhile = num_envs // resolve_name(simulation).ENVS_PER_THREAD
            threads = max(1, min(usable_cores(), worthwhile))
        if threads < 1:
            raise ValueError(f"threads must be at least 1, got {threads}")
        if not isinstance(max_episode_steps, int | np.integer | None):
            raise TypeError(f"max_episode_steps must be an integer, got {max_episode_steps!r}")
        if max_episode_steps is not None and max_episode_steps < 1 and max_episode_steps != -1:
            raise ValueError(f"max_episode_steps must be positive, or -1, got {max_episode_steps}")
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        super().__init__(simulation, render_mode, options, size=num_envs, threads=threads)
        self.num_envs = num_envs
        self._time_limit = max_episode_steps
        self.autoreset_mode = self.metadata["autoreset_mode"] = AutoresetMode(autoreset_mode)
        self.single_observation_space = self.simulation.observation_space
        self.single_action_space = self.simulation.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._ended = np.zeros(num_envs, bool)
        self.final_signals: dict[str, Floats] = {}
        """`signals()` as they were before the last autoreset in the same step."""
        self.last_rewards: Floats = np.zeros(num_envs)
        """Of the last step, before any wrapper changed them."""
        self.last_outcome: StepOutcome | None = None
        """Of the last step, before any autoreset in it."""

    @cached_property
    def max_episode_steps(self) -> float:
        # Gymnasium sets `spec` only once the constructor has returned.
        limit = self._time_limit or (self.spec and self.spec.max_episode_steps)
        return np.inf if limit in (None, -1) else cast(int, limit)

    @property
    def np_random(self) -> Any:
        """Each environment's generator, as in Gymnasium's `SyncVectorEnv`."""
        return tuple(self.simulation.generators)

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self.simulation.generators[:] = generator.spawn(self.num_envs)
        self.simulation.seeds[:] = [-1] * self.num_envs  # Gymnasium's word for unknown

    @property
    def np_random_seed(self) -> Any:
        """Each environment's seed."""
        return tuple(self.simulation.seeds)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Tree, dict[str, Any]]:
        """Reset all environments, or those in `options["reset_mask"]`.

        Other options pin parameters for this episode, to one value or to one per environment.
        """
        pins = dict(options or {})
        chosen = np.asarray(pins.pop("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, got {chosen.tolist()}")
        if isinstance(seed, int | np.integer):
            seed = range(seed, seed + self.num_envs)
        if seed is not None and len(seed) != self.num_envs:
            raise ValueError(f"expected one seed or {self.num_envs}, got {len(seed)}")
        if chosen.any():
            self.simulation.reset(np.flatnonzero(chosen), seed, pins)
        self._ended[chosen] = False
        self._show()
        return self.simulation.sense(), _info(self.simulation.outcome(), chosen)

    def step(self, actions: ArrayLike) -> tuple[Tree, Floats, Mask, Mask, dict[str, Any]]:
        simulation = self.simulation
        checked = simulation.check_actions(actions, batch=(self.num_envs,))
        restarting = np.flatnonzero(self._ended)
        if restarting.size and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(f"environments {restarting.tolist()} have ended: reset them first")

        # Stepping the whole batch is cheaper than picking; a reset then discards the extra step.
        rewards = simulation.step(checked)
        if restarting.size:
            simulation.reset(restarting)
            rewards[restarting] = 0
        self.last_rewards = rewards.copy()
        outcome = self.last_outcome = simulation.outcome()
        terminated = simulation.terminated(outcome)
        truncated = simulation.steps >= self.max_episode_steps
        observations = simulation.sense()
        everyone = np.ones(self.num_envs, bool)
        info = _info(outcome, everyone)
        self._ended = terminated | truncated

        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            ended, self._ended = self._ended, ~everyone
            final = np.full(self.num_envs, None)
            for i in np.flatnonzero(ended):
                final[i] = take(observations, i)
            self.final_signals = simulation.signals()
            simulation.reset(np.flatnonzero(ended))
            observations = simulation.sense()
            info = _info(simulation.outcome(), everyone) | _masked(
                {"final_obs": final, "final_info": _info(outcome, ended)}, ended
            )
        self._show()
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
        frames = self._frames()
        return None if frames is None else tuple(frames)

    def close_extras(self, **kwargs: Any) -> None:
        self._close_viewer()

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {"ended": self._ended.copy()}

    def set_state(self, state: Mapping[str, Any]) -> None:
        super().set_state(state)
        self._ended = np.array(state.get("ended", np.zeros(self.num_envs, bool)))

    def constraint(self) -> tuple[Floats, Floats]:
        """The true A·y = b: (N, rows, A) and (N, rows). A row that is not acting is zero."""
        return self.simulation.constraint()

    def truth(self) -> dict[str, Array]:
        """The hidden structure by name, batch axis first."""
        return self.simulation.truth()

    def signals(self) -> dict[str, Floats]:
        """The named quantities that specifications speak of, each (N,)."""
        return self.simulation.signals()


def _masked(entries: dict[str, Any], present: Mask) -> dict[str, Any]:
    """Gymnasium pairs each key of a vector info with `_key`: the environments that have it."""
    return entries | {f"_{key}": present.copy() for key in entries}


def _info(outcome: StepOutcome, present: Mask) -> dict[str, Any]:
    margins = _masked(outcome.margins, present)
    return _masked(
        {"margins": margins, "cost": outcome.cost, "is_success": outcome.success}, present
    )
