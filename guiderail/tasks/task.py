"""The description of a task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from guiderail.arrays import Array, Tree
from guiderail.envs.liquid import Liquid
from guiderail.tasks.policy import Expert
from guiderail.tasks.rollout import BATCH
from guiderail.tasks.structure import StructureScore


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The most that an agent may use in `fit`."""

    steps: int
    demonstrations: int


@dataclass(frozen=True, kw_only=True)
class Gauge:
    """A signal that videos draw as a bar from zero to `full`, with the `good` range marked."""

    signal: str
    unit: str
    full: float
    good: tuple[float, float]


@dataclass(frozen=True)
class Teacher:
    """`scenes(seeds, **env_options)` gives observations with words for them, at `steps` each."""

    scenes: Callable[..., Tree]
    steps: int


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    summary: str
    env_id: str
    revision: int = 1
    """Goes up with any change that moves scores. Runs of two revisions never share a board."""
    env_options: Mapping[str, Any] = field(default_factory=dict)
    per_run: str | None = None
    """The option of the environment that a run sets to its own number, if there is one."""
    budget: Budget
    episodes: int = 100
    """Evaluation episodes per split."""
    expert: Expert
    specification: str
    """A formula of `guiderail.stl` over the environment's signals, with all of its limits."""
    structure: Mapping[str, StructureScore]
    gauges: tuple[Gauge, ...] = ()
    modes: tuple[str, ...] = ()
    """What the values of `truth()["mode"]` stand for, if the expert switches between laws."""
    symbols: tuple[str, ...] = ()
    """The names of the entries of `truth()["symbols"]`, if there are symbols to be read."""
    practice: "Task | None" = None
    """A simpler task that an agent may train on too, out of the same budget."""
    batch: int = BATCH
    """Episodes that are played at once. A batch lasts as long as its longest."""
    tallies: Mapping[str, str] = field(default_factory=dict)
    """Further lists of the results, each the signal's value at the end of each episode."""
    liquids: Mapping[str, Sequence[Liquid]] = field(default_factory=dict)
    """By split, the set that evaluation meets. A policy with `prepare` may first probe each."""
    teacher: Teacher | None = None
    wording: Mapping[str, Callable[[Array], str]] = field(default_factory=dict)
    """How some entries of `truth()` read in words."""

    def for_run(self, seed: int) -> "Task":
        """With the structure that this run keeps, unless `env_options` already names one."""
        kept = {self.per_run: seed} if self.per_run else {}
        return replace(self, env_options=kept | dict(self.env_options))

    def quick(self) -> "Task":
        """A small version that shows in seconds whether an agent runs."""
        budget = Budget(
            steps=max(self.budget.steps // 100, 512),
            demonstrations=max(1, self.budget.demonstrations // 20),
        )
        return replace(self, budget=budget, episodes=min(max(self.episodes // 10, 1), 10))
