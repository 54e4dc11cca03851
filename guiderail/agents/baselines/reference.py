"""The floor and the ceiling of every leaderboard."""

from copy import deepcopy

import numpy as np

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Mask, Tree
from guiderail.envs.core.simulation import Simulation
from guiderail.policies import Policy
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.registry import TASKS
from guiderail.tasks.core.task import Task


class Zero(Agent):
    def act(self, observations: Tree, starting: Mask) -> Array:
        space = self.problem.action_space
        return np.zeros((len(starting), *(space.shape or ())), space.dtype)

    def explain(self) -> str:
        return "Always sends the zero action."


class Random(Agent):
    def begin(self, batch_size: int) -> None:
        self._space = deepcopy(self.problem.action_space)
        self._space.seed(self.problem.seed)

    def act(self, observations: Tree, starting: Mask) -> Array:
        return np.array([self._space.sample() for _ in starting])

    def explain(self) -> str:
        return "Draws every action uniformly from the action space."


class ScriptedExpert(Agent):
    uses = frozenset({Use.TRUE_STATE})

    @classmethod
    def check_suits(cls, task: Task) -> None:
        task.required("expert", "it")

    @property
    def _expert(self) -> Expert:
        return TASKS[self.problem.task].required("expert", "it")

    def watching(self, simulation: Simulation) -> Policy:
        return self._expert.watching(simulation)

    def act(self, observations: Tree, starting: Mask) -> Array:
        raise ValueError("the expert reads true state: use guiderail.expert(env)")

    def explain(self) -> str:
        law = self._expert.law.__doc__ or ""
        return f"Learns nothing: it is scripted, and reads the true state.\n{law}"
