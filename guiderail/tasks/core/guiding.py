"""Letting a policy watch a demonstration: it sees and believes, and another acts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Array, Mask, Tree
from guiderail.envs.core.simulation import Simulation
from guiderail.policies import Policy
from guiderail.tasks.core.adapting import Adapted, adapt
from guiderail.tasks.core.rollout import rollout
from guiderail.tasks.core.structure import StructureScore, StructureScorer
from guiderail.tasks.core.task import Task


class Guided(Adapted):
    def __init__(self, watcher: Adapted, task: Task) -> None:
        self.given, self.max_batch = watcher, watcher.max_batch
        self._guide = task.demonstrator("noisy")

    def attach(self, simulation: Simulation) -> Policy:
        self._actors = self.given.attach(simulation), self._guide.watching(simulation)
        return self

    def predict(
        self,
        observation: Tree,
        state: Any = None,
        episode_start: Mask | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, Any]:
        (_, theirs), (actions, ours) = (
            actor.predict(observation, state=own, episode_start=episode_start, deterministic=True)
            for actor, own in zip(self._actors, state or (None, None), strict=True)
        )
        if tell := getattr(self.given, "overruled", None):
            tell(np.array(actions))
        return actions, (theirs, ours)


def watch(
    policy: Any, task: Task, seeds: Sequence[int], scores: Mapping[str, StructureScore]
) -> StructureScorer:
    """What the policy believed, and what was true, in the noisy demonstrations of these seeds."""
    guided = Guided(adapt(policy), task)
    scorer = StructureScorer(guided, scores)
    for timestep in rollout(guided, task.env_id, seeds, task.batch, **task.env_options):
        scorer.update(timestep)
    return scorer
