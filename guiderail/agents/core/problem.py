"""What every agent is told of its task."""

from contextlib import closing
from dataclasses import dataclass
from typing import cast

import gymnasium as gym

from guiderail.arrays import Floats
from guiderail.envs import Env
from guiderail.envs.core.layout import Layout
from guiderail.tasks.core.task import Task


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Nothing that the environment's page does not say."""

    task: str
    observation_space: gym.Space
    action_space: gym.Space
    layout: Layout
    """The named slices of a state observation."""
    control_period: float
    """Seconds between actions."""
    action_scale: float | Floats
    """What an action of 1 commands, in SI units: one number, or one for each entry."""
    long_memory: bool
    """Whether the right action depends on more of the episode than a few frames show."""
    seed: int
    """For the agent's own randomness."""


def problem_for(task: Task, seed: int) -> Problem:
    with closing(gym.make(task.env_id, **task.for_run(seed).env_options)) as env:
        simulation = cast(Env, env.unwrapped).simulation
        return Problem(
            task=task.name,
            observation_space=env.observation_space,
            action_space=env.action_space,
            layout=simulation.STATE,
            control_period=simulation.CONTROL_PERIOD,
            action_scale=simulation.action_scale,
            long_memory=task.long_memory,
            seed=seed,
        )
