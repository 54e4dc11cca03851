"""What an agent is handed in `fit`. The runner supplies it, and holds the agent to its word."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from gymnasium.vector import VectorEnv

from guiderail.arrays import Array, Floats, Tree, take
from guiderail.tasks.core.task import Budget


class Use(StrEnum):
    """Something that an agent must declare before it may have it."""

    REWARD = "reward"
    COST = "cost"
    DEMONSTRATIONS = "demonstrations"
    TEACHER = "teacher"
    """The expert's action at each training step, and nothing in evaluation."""
    LABELS = "labels"
    """Words for what is in some training scenes, but no pose and no plan."""
    MODEL = "model"
    """Kinematics, camera calibration or nominal dynamics."""
    PRETRAINED = "pretrained"
    """What it learned elsewhere, from steps and data that the runner could not count."""
    TRUE_STATE = "true state"


@dataclass(frozen=True, kw_only=True)
class Demonstration:
    """An expert's episode without its ground truth, or the seed that would regenerate it."""

    observations: Tree
    """(T + 1, ...)."""
    actions: Array
    rewards: Floats | None
    """None unless declared; so is `costs`."""
    costs: Floats | None

    def first(self, steps: int | None) -> "Demonstration":
        """Its first so many steps, or all."""
        if steps is None:
            return self
        rewards, costs = (
            None if each is None else each[:steps] for each in (self.rewards, self.costs)
        )
        seen = take(self.observations, slice(steps + 1))
        return Demonstration(
            observations=seen, actions=self.actions[:steps], rewards=rewards, costs=costs
        )


class Training(Protocol):
    @property
    def budget(self) -> Budget: ...

    def envs(self, count: int, *, validation: bool = False, practice: bool = False) -> VectorEnv:
        """New environments of the standard split, which autoreset in the same step.

        Every step counts against the budget. The runner chooses the seeds. Rewards are NaN, and
        the info has no "cost", unless declared. With true state it has "truth", and with a teacher
        "teacher": the expert's actions for the observations that come with it. Under `practice`
        they are those of the simpler task that this one builds on.
        """

    def demonstrations(self, count: int) -> list[Demonstration]:
        """The run's first `count` demonstrations."""

    def labelled(self, count: int) -> Tree:
        """New scenes, with words for what is in them. The steps that make them count."""

    def progress(self, share: float) -> None:
        """Move the progress bar to `share` of the way through `fit`."""

    def log(self, scalars: Mapping[str, float]) -> None:
        """Figures of its own, such as losses, for `bench --log`."""
