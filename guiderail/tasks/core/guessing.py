"""What the best constant estimate earns: the figure that a task's `Skill` stores."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any, cast

import gymnasium as gym
import numpy as np

from guiderail.arrays import Array, Floats, Tree
from guiderail.envs import VectorEnv
from guiderail.envs.core.simulation import Simulation
from guiderail.tasks.core.guiding import watch
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.structure import StructureScore
from guiderail.tasks.core.task import Task

FIRST_RUN = 1000
"""`bench` counts its runs from zero, and stops short of this."""


class Oracle:
    """A policy that stands still, and believes the truth about the state that it acts on."""

    def watching(self, simulation: Simulation) -> "Oracle":
        self._simulation = simulation
        return self

    def predict(self, observation: Tree, *_: Any, **__: Any) -> tuple[Array, None]:
        self._truth, space = self._simulation.truth(), cast(Any, self._simulation.action_space)
        return np.zeros((self._simulation.size, *space.shape), space.dtype), None

    def estimate(self) -> dict[str, Array]:
        return self._truth


def truths(task: Task, split: str, runs: range, episodes: int) -> Iterator[Mapping[str, Any]]:
    """Of each run's validation episodes, as the score behind the task's skill gets them."""
    score = _score(task)
    for run in runs:
        own, seeds = task.for_run(run), episode_seeds(run, Stream.VALIDATION, episodes)
        for group in own.with_options(split=split, obs_mode="state").groups(None, seeds):
            chosen = seeds[group.episodes]
            if score.each_step:
                grouped = replace(own, env_options=group.options)
                yield watch(Oracle(), grouped, chosen, {"": score}).collected()[1]
                continue
            with closing(gym.make_vec(task.env_id, len(chosen), **group.options)) as envs:
                envs.reset(seed=chosen)  # type: ignore[arg-type]
                yield cast(VectorEnv, envs).truth()


def constant_errors(task: Task, constant: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """Of one estimate without a batch axis, in each of a run's episodes."""
    score, estimate = _score(task), dict[str, Any]()
    for key in score.keys:
        value = np.asarray(constant[key])
        if key in score.each_step:
            estimate[key] = [np.repeat(value[None], len(steps), axis=0) for steps in truth[key]]
        else:
            estimate[key] = np.repeat(value[None], len(truth[key]), axis=0)
    return task.required("skill", "a guess").error(score.measure(estimate, truth))


def best_constant(task: Task, runs: int, episodes: int) -> Mapping[str, Array]:
    """Over validation episodes of the standard split."""
    drawn = truths(task, "standard", range(FIRST_RUN, FIRST_RUN + runs), episodes)
    return task.required("skill", "a guess").best_constant(list(drawn))


def best_constant_error(task: Task, split: str, runs: int, episodes: int) -> float:
    """The constant is fitted to the very draws that it is scored on, which can only flatter it."""
    drawn = list(truths(task, split, range(FIRST_RUN, FIRST_RUN + runs), episodes))
    constant = task.required("skill", "a guess").best_constant(drawn)
    return np.concatenate([constant_errors(task, constant, truth) for truth in drawn]).mean().item()


def _score(task: Task) -> StructureScore:
    return task.structure[task.required("skill", "a guess").score]
