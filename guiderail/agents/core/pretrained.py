"""A row for a model that was trained elsewhere."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Mask, Tree


class Pretrained(Agent):
    """It is scored as `guiderail.evaluate` scores its policy, and its budget is unchecked."""

    uses = frozenset({Use.PRETRAINED})

    @abstractmethod
    def load_policy(self) -> Any:
        """Anything that `evaluate` takes. `self.problem.seed` says which run it is for."""

    @cached_property
    def pretrained_policy(self) -> Any:
        return self.load_policy()

    def act(self, observations: Tree, starting: Mask) -> Array:
        raise ValueError("outside of Guiderail's own rollouts, use its pretrained_policy")

    def explain(self) -> str:
        return f"A {type(self.pretrained_policy).__name__} that was trained elsewhere."
