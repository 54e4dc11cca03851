"""What an agent gets in `fit`: only what it declared, and only as much as the budget allows."""

from collections.abc import Callable
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from guiderail.agents.core.training import Demonstration, Use
from guiderail.arrays import Array, Tree
from guiderail.bench.running.counter import BudgetCounter, BudgetError
from guiderail.envs import VectorEnv
from guiderail.envs.core.wrapping import of_the_step
from guiderail.tasks.core.demonstrations import demonstrations
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.task import Task


class RestrictedEnvs(gym.vector.VectorEnv):
    """A vector environment that shows observations, and whichever of reward and cost is declared.

    It is not a wrapper and keeps no attribute that leads to the simulation, so `unwrapped` is a
    dead end. That stops accidents; Python cannot stop a determined cheat.
    """

    def __init__(
        self,
        envs: VectorEnv,
        uses: frozenset[Use],
        counter: BudgetCounter,
        next_seeds: Callable[[], Any],
        *,
        training: bool,
        teacher: Expert | None,
    ) -> None:
        self.num_envs, self.metadata = envs.num_envs, dict(envs.metadata)
        self.observation_space, self.action_space = envs.observation_space, envs.action_space
        self.single_observation_space = envs.single_observation_space
        self.single_action_space = envs.single_action_space
        shown = {"final_obs", "final_info"}
        shown |= {"cost"} if Use.COST in uses else set()
        shown |= {"is_success"} if Use.REWARD in uses else set()
        shown |= {f"_{key}" for key in shown}
        returns, costs = np.zeros((2, self.num_envs))

        def only_shown(info: dict[str, Any]) -> dict[str, Any]:
            return {
                key: only_shown(value) if isinstance(value, dict) else value
                for key, value in info.items()
                if key in shown
            }

        def declared(info: dict[str, Any]) -> dict[str, Any]:
            info = only_shown(info)
            if Use.TRUE_STATE in uses:
                info["truth"] = envs.truth()
            if teacher:
                info["teacher"] = np.array(teacher.act(envs.simulation))
            return info

        def reset() -> tuple[Tree, dict[str, Any]]:
            returns[:] = costs[:] = 0
            observations, info = envs.reset(seed=next_seeds())
            return observations, declared(info)

        def step(actions: Array) -> tuple[Tree, Array, Array, Array, dict[str, Any]]:
            counter.spend(envs.num_envs)
            observations, rewards, terminated, truncated, info = envs.step(actions)
            cost = of_the_step(info, "cost")
            counter.cost += cost.sum().item()
            returns[:] += rewards
            costs[:] += cost
            if (ended := info.get("_final_info")) is not None:
                if training:
                    counter.note(
                        returns[ended], costs[ended], of_the_step(info, "is_success")[ended]
                    )
                returns[ended] = costs[ended] = 0
            if Use.REWARD not in uses:
                rewards = np.full(envs.num_envs, np.nan)
            return observations, rewards, terminated, truncated, declared(info)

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
        self.log = counter.log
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
        teacher = task.required("expert", "a teacher") if Use.TEACHER in self._uses else None
        return RestrictedEnvs(
            cast(VectorEnv, envs),
            self._uses,
            self._counter,
            next_seeds,
            training=training,
            teacher=teacher,
        )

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
