"""What an agent gets in `fit`: only what it declared, and only as much as the budget allows."""

from collections.abc import Callable
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from guiderail.agents.core.training import Demonstration, Use
from guiderail.arrays import Array, Floats, Tree
from guiderail.envs import VectorEnv
from guiderail.tasks.core.demonstrations import demonstrations
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.task import Budget, Task

_CURVE_POINTS = 50


class BudgetError(RuntimeError):
    """An agent asked for more than the task allows, or for something that it did not declare."""


class BudgetCounter:
    """Counts steps against the budget, and notes the return of each training episode."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.steps = 0
        self.demonstrations = 0
        self._returns: list[tuple[int, float]] = []

    def spend(self, steps: int) -> None:
        if self.steps + steps > self.budget.steps:
            raise BudgetError(f"the budget of {self.budget.steps:,} environment steps is spent")
        self.steps += steps

    def note(self, returns: Floats) -> None:
        self._returns += [(self.steps, value) for value in returns.tolist()]

    def curve(self) -> list[tuple[int, float]]:
        """Pairs of steps and the mean return of the episodes that ended since the pair before."""
        if not self._returns:
            return []
        steps, returns = np.array(self._returns).T
        bins = np.ceil(steps * _CURVE_POINTS / self.steps)
        return [
            (int(steps[bins == b].max()), round(returns[bins == b].mean().item(), 4))
            for b in np.unique(bins)
        ]


class RestrictedEnvs(gym.vector.VectorEnv):
    """A vector environment that shows observations, and whichever of reward and cost is declared.

    It is not a wrapper and keeps no attribute that leads to the simulation, so `unwrapped` is a
    dead end. That stops accidents; Python cannot stop a determined cheat.
    """

    def __init__(
        self,
        envs: gym.vector.VectorEnv,
        uses: frozenset[Use],
        counter: BudgetCounter,
        next_seeds: Callable[[], Any],
        *,
        training: bool,
    ) -> None:
        self.num_envs, self.metadata = envs.num_envs, dict(envs.metadata)
        self.observation_space, self.action_space = envs.observation_space, envs.action_space
        self.single_observation_space = envs.single_observation_space
        self.single_action_space = envs.single_action_space
        shown = {"final_obs", "final_info"}
        shown |= {"cost"} if Use.COST in uses else set()
        shown |= {"is_success"} if Use.REWARD in uses else set()
        returns = np.zeros(self.num_envs)

        def declared(info: dict[str, Any]) -> dict[str, Any]:
            return {
                key: declared(value) if isinstance(value, dict) else value
                for key, value in info.items()
                if key.removeprefix("_") in shown
            }

        def truth() -> dict[str, Any]:
            return {"truth": cast(VectorEnv, envs).truth()} if Use.TRUE_STATE in uses else {}

        def reset() -> tuple[Tree, dict[str, Any]]:
            returns[:] = 0
            observations, info = envs.reset(seed=next_seeds())
            return observations, declared(info) | truth()

        def step(actions: Array) -> tuple[Tree, Array, Array, Array, dict[str, Any]]:
            counter.spend(envs.num_envs)
            observations, rewards, terminated, truncated, info = envs.step(actions)
            returns[:] += rewards
            ended = terminated | truncated
            if training:
                counter.note(returns[ended])
            returns[ended] = 0
            if Use.REWARD not in uses:
                rewards = np.full(envs.num_envs, np.nan)
            return observations, rewards, terminated, truncated, declared(info) | truth()

        self._reset, self._step = reset, step

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Tree, dict[str, Any]]:
        """Start new episodes. `seed` is ignored: the run's own streams decide."""
        if options:
            raise BudgetError("reset options would reveal the hidden structure to the agent")
        return self._reset()

    def step(self, actions: Array) -> tuple[Tree, Array, Array, Array, dict[str, Any]]:
        return self._step(actions)


class RestrictedTraining:
    """The runner's side of `Training`."""

    def __init__(
        self,
        task: Task,
        seed: int,
        uses: frozenset[Use],
        counter: BudgetCounter,
        progress: Callable[[float], None],
    ) -> None:
        self.budget = task.budget
        self.progress = progress
        self._task, self._seed, self._uses, self._counter = task, seed, uses, counter
        self._resets = self._labellings = 0

    def envs(
        self, count: int, *, validation: bool = False, practice: bool = False
    ) -> RestrictedEnvs:
        def next_seeds() -> list[int]:
            self._resets += 1
            stream = Stream.VALIDATION if validation else Stream.TRAINING
            return episode_seeds(self._seed, stream, count, draw=self._resets)

        task = self._task.practice if practice else self._task
        if task is None:
            raise BudgetError(f"{self._task.name} has no simpler task to practise on")
        envs = gym.make_vec(
            task.env_id,
            count,
            autoreset_mode=AutoresetMode.SAME_STEP,
            threads=1,
            **task.env_options,
        )
        training = not (validation or practice)
        return RestrictedEnvs(envs, self._uses, self._counter, next_seeds, training=training)

    def labelled(self, count: int) -> Tree:
        if Use.LABELS not in self._uses:
            raise BudgetError("the agent did not declare that it uses labels")
        if (labeller := self._task.labeller) is None:
            raise BudgetError(f"{self._task.name} has no labelled scenes")
        self._counter.spend(count * labeller.steps)
        self._labellings += 1
        seeds = episode_seeds(self._seed, Stream.LABELS, count, draw=self._labellings)
        return labeller.scenes(seeds, threads=1, **self._task.env_options)

    def demonstrations(self, count: int) -> list[Demonstration]:
        if Use.DEMONSTRATIONS not in self._uses:
            raise BudgetError("the agent did not declare that it uses demonstrations")
        if count > self.budget.demonstrations:
            raise BudgetError(
                f"the budget is {self.budget.demonstrations} demonstrations, not {count}"
            )
        self._counter.demonstrations = max(self._counter.demonstrations, count)
        return [
            Demonstration(
                observations=episode.observations,
                actions=episode.actions,
                rewards=episode.rewards if Use.REWARD in self._uses else None,
                costs=episode.costs if Use.COST in self._uses else None,
            )
            for episode in demonstrations(self._task, count, seed=self._seed, threads=1)
        ]
