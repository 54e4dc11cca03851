"""What a task's or an agent's plot is drawn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.policies import first_belief
from guiderail.tasks.core.episodes import Episode, episodes_of
from guiderail.tasks.core.rollout import TimeStep, rollout
from guiderail.tasks.core.task import Task


@dataclass(frozen=True, kw_only=True)
class AgentEpisode(Episode):
    """An episode, and what the agent believed in it."""

    times: Floats
    """Seconds, (T + 1,)."""
    estimates: dict[str, Array]
    """After each action, (T, ...). It has the keys that the agent gave at every step."""
    last_estimate: dict[str, Array]


@dataclass(frozen=True)
class PlotContext:
    """A fitted policy, under the `name` that it was given, and its evaluation episodes' seeds."""

    policy: Any
    task: Task
    name: str
    seeds: Sequence[int]

    def rollout(self, index: int = 0, **options: Any) -> Iterator[TimeStep]:
        """One of those episodes, step by step. `options` go to the environment."""
        seeds = self.seeds[index : index + 1]
        group = next(iter(self.task.with_options(**options).groups(self.policy, seeds)))
        return rollout(self.policy, self.task.env_id, seeds, **group.options)

    def episode(self, index: int = 0, **options: Any) -> AgentEpisode:
        """The same, whole."""
        beliefs, times = list[dict[str, Any]](), list[float]()

        def watched() -> Iterator[TimeStep]:
            for timestep in self.rollout(index, **options):
                times.append(len(times) * timestep.envs.dt)
                if timestep.actions is not None:
                    beliefs.append(first_belief(self.policy))
                yield timestep

        [episode] = episodes_of(watched(), self.seeds[index : index + 1])
        steady = [
            key
            for key, last in beliefs[-1].items()
            if all(key in each and each[key].shape == last.shape for each in beliefs)
        ]
        return AgentEpisode(
            **vars(episode),
            times=np.array(times),
            estimates={key: np.array([each[key] for each in beliefs]) for key in steady},
            last_estimate=beliefs[-1],
        )
