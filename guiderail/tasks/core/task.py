"""The description of a task."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import gymnasium as gym

from guiderail.arrays import Array, Tree
from guiderail.plotting import Canvas
from guiderail.tasks.core.demonstrator import Demonstrator, Imperfection
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge, Overlay
from guiderail.tasks.core.rollout import BATCH
from guiderail.tasks.core.skill import Skill
from guiderail.tasks.core.structure import StructureScore

if TYPE_CHECKING:
    from guiderail.tasks.core.plots import PlotContext


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The most that an agent may use in `fit`."""

    steps: int
    demonstrations: int = 0

    def __post_init__(self) -> None:
        if not all(isinstance(each, int) and each >= 0 for each in vars(self).values()):
            raise ValueError(f"a budget takes whole numbers from 0 up, got {self}")


class Labeller(NamedTuple):
    """`scenes(seeds, **env_options)` gives observations with words for them, at `steps` each."""

    scenes: Callable[..., Tree]
    steps: int


class EvalGroup(NamedTuple):
    """Some of an evaluation's episodes, which share options and which the policy is ready for."""

    episodes: slice
    options: dict[str, Any]
    """For their environment."""
    steps: int = 0
    """That the policy spent in its `prepare`."""
    metrics: Mapping[str, float] = {}
    """Further scores of each of these episodes."""


@dataclass(frozen=True, kw_only=True)
class Task:
    """What is asked in an environment. Only the first four fields are needed."""

    name: str
    summary: str
    env_id: str
    budget: Budget

    level: str | None = None
    """The group that `bench` finds it in, if it is one of ours: "basic" or "hard"."""
    revision: int = 1
    """Goes up with any change that moves scores. Runs of two revisions never share a board."""
    env_options: Mapping[str, Any] = field(default_factory=dict)
    per_run: str | None = None
    """The option of the environment that a run sets to its own number, if there is one."""
    long_memory: bool = False
    """Whether the right action depends on more of the episode than a few frames show."""
    episodes: int = 100
    """Evaluation episodes per split."""
    batch: int = BATCH
    """Episodes that are played at once. A batch lasts as long as its longest."""
    eval_groups: "Callable[[Any, Task, Sequence[int]], Iterable[EvalGroup]] | None" = None
    """From a policy, the task and the episodes' seeds to groups, if not all are alike."""

    expert: Expert | None = None
    quality: str = "expert"
    """Of the demonstrations that agents get."""
    imperfection: Imperfection = field(default_factory=Imperfection)
    """What sets the "noisy" ones apart from the expert's."""
    practice: "Task | None" = None
    """A simpler task that an agent may train on too, out of the same budget."""
    labeller: Labeller | None = None

    specification: str | None = None
    """A formula of `guiderail.stl` over the environment's signals, with all of its limits."""
    structure: Mapping[str, StructureScore] = field(default_factory=dict)
    skill: Skill | None = None
    """Which of those scores counts, and what a guess earns on it."""
    ranks_on: Literal["safe_success", "structure_skill"] = "safe_success"
    metrics: Mapping[str, str] = field(default_factory=dict)
    """Further lists of the results, each the signal's value at the end of each episode."""

    gauges: Sequence[Gauge] = ()
    overlay: Overlay | None = None
    """What a video says of an agent's estimate, beside the truth."""
    plot: "Callable[[Canvas, PlotContext], None] | None" = None
    """Draws what `explain` shows."""
    describe: "Callable[[PlotContext], str] | None" = None
    """What `explain` prints after the agent's own words."""
    wording: Mapping[str, Callable[[Array], str]] = field(default_factory=dict)
    """How some entries of `truth()` read in words."""

    def with_options(self, **options: Any) -> "Task":
        return replace(self, env_options={**self.env_options, **options})

    def all_options(self) -> dict[str, Any]:
        """A copy of its own, and of those that its environment was registered with."""
        return deepcopy(gym.spec(self.env_id).kwargs | dict(self.env_options))

    def demonstrator(self, quality: str) -> Demonstrator:
        return Demonstrator(self.required("expert", "a demonstration"), self.imperfection, quality)

    def for_run(self, seed: int) -> "Task":
        """With the structure that this run keeps, unless `env_options` already names one."""
        kept = {self.per_run: seed} if self.per_run else {}
        return replace(self, env_options=kept | dict(self.env_options))

    def quick(self) -> "Task":
        """A small version that shows in seconds whether an agent runs."""
        steps, demonstrations = self.budget.steps, self.budget.demonstrations
        budget = Budget(
            steps=max(steps // 100, 512),
            demonstrations=max(demonstrations // 20, min(demonstrations, 1)),
        )
        return replace(self, budget=budget, episodes=min(max(self.episodes // 10, 1), 10))

    def groups(self, policy: Any, seeds: Sequence[int]) -> Iterable[EvalGroup]:
        """Take each only when the one before has been played: the policy is prepared for it."""
        if self.eval_groups:
            return self.eval_groups(policy, self, seeds)
        return [EvalGroup(slice(None), dict(self.env_options))]

    def required(self, part: str, purpose: str) -> Any:
        """An optional field, or one line that says what needs it."""
        if (value := getattr(self, part)) is None:
            raise ValueError(f"{purpose} needs the task's {part}, and {self.name} has none")
        return value
