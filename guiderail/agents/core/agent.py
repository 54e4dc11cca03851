"""The agent protocol."""

from collections.abc import Iterable, Mapping
from inspect import get_annotations
from pathlib import Path
from typing import Any, ClassVar, Self

from gymnasium.spaces import Box

from guiderail.agents.core.checkpoint import read_checkpoint, write_checkpoint
from guiderail.agents.core.problem import Problem, problem_for
from guiderail.agents.core.search import Space
from guiderail.agents.core.settings import Settings, stored_form
from guiderail.agents.core.training import Training, Use
from guiderail.agents.tuned import tuned
from guiderail.arrays import Array, Tree
from guiderail.plotting import Canvas
from guiderail.policies import Batched, as_batch
from guiderail.tasks.core.overlay import Listing, Note
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.core.task import Task


class Agent(Batched):
    """Fits, acts, saves, loads and explains itself. A subclass needs only `act`."""

    uses: ClassVar[frozenset[Use]] = frozenset()
    """What the runner must give it. It gets nothing else."""
    TUNED_AS: ClassVar[str] = ""
    """The name under which `tuned` has its settings, if it is one of ours."""
    SEARCH: ClassVar[Space] = {}
    """The settings that `guiderail tune` may change, and their ranges."""
    CONTINUOUS: ClassVar[bool] = False
    """Whether it takes continuous actions alone."""
    FORMERLY: ClassVar[tuple[str, ...]] = ()
    """The names that this very class has in checkpoints of earlier releases."""
    settings: Settings
    """A subclass with hyperparameters annotates this with its own kind of `Settings`."""

    def __init__(self, problem: Problem, settings: Any = None) -> None:
        self.problem = problem
        self.settings = settings or self.default_settings(problem.task)

    @classmethod
    def default_settings(cls, task: str) -> Settings:
        """The defaults of its kind of settings, but for what was tuned on this task."""
        annotations = (get_annotations(each, eval_str=True) for each in cls.__mro__)
        kind = next(own["settings"] for own in annotations if "settings" in own)
        found = tuned(cls.TUNED_AS, task)
        return kind(**(found.settings if found else {}))

    @classmethod
    def search_space(cls, problem: Problem) -> Space:
        """`SEARCH`, unless the space depends on the task."""
        return cls.SEARCH

    @classmethod
    def answers_to(cls, name: str) -> bool:
        """Whether a checkpoint of a class of this name is its own."""
        return name in (cls.__name__, *vars(cls).get("FORMERLY", ()))

    @classmethod
    def learns(cls) -> bool:
        """Whether it needs `fit`, or a checkpoint, before it can act."""
        return cls.fit is not Agent.fit

    @classmethod
    def remembers(cls) -> bool:
        """Whether its checkpoint holds what it learned."""
        return cls.weights is not Agent.weights or cls.save is not Agent.save

    @classmethod
    def check_suits(cls, task: Task) -> None:
        """Raise a `ValueError` that says why, if the task lacks what it needs."""
        if cls.CONTINUOUS and not isinstance(problem_for(task, 0).action_space, Box):
            raise ValueError(f"it needs continuous actions, and those of {task.name} are discrete")
        if Use.TEACHER in cls.uses:
            task.required("expert", "learning from a teacher")
            if not task.budget.steps:
                raise ValueError(f"the budget of {task.name} has no steps to be taught in")
        if Use.DEMONSTRATIONS in cls.uses:
            task.required("expert", "learning from demonstrations")
            if not task.budget.demonstrations:
                raise ValueError(f"the budget of {task.name} has no demonstrations to learn from")

    def fit(self, training: Training) -> None:
        """Learn, within the budget. An agent that learns only as it acts leaves this alone."""

    def explain(self) -> str:
        """What it has learned, in a few lines that a person can check."""
        return "It does not explain itself."

    def estimate(self) -> dict[str, Array] | None:
        """Its belief about the hidden structure, keyed like `truth()`, batch axis first."""
        return None

    def assume(self, estimate: Mapping[str, Array]) -> None:
        """In later episodes, act on this one estimate, with no batch axis, in place of its own."""
        raise ValueError(f"{type(self).__name__} cannot act on an estimate that it is given")

    def overruled(self, actions: Array) -> None:
        """While it watches a demonstration, these were taken in place of its last actions."""

    def explain_plot(self, figure: Canvas, context: PlotContext) -> None:
        """Draw what it has learned. `explain` puts that below the task's own plot."""

    def video_overlay(self) -> Iterable[Note | Listing]:
        """What a video shows of it, after it has acted in a batch of one."""
        return ()

    def _as_batch(self, observation: Tree) -> tuple[Tree, int, bool]:
        return as_batch(observation, self.problem.observation_space)

    def weights(self) -> dict[str, Array]:
        """Everything that `fit` learned, normalisation included."""
        return {}

    def set_weights(self, weights: dict[str, Array]) -> None:
        """Take back what `weights` returned."""

    def save(self, path: Path) -> None:
        header = {"agent": type(self).__name__, "task": self.problem.task}
        write_checkpoint(path, header | {"settings": stored_form(self.settings)}, self.weights())

    @classmethod
    def load(cls, path: Path, problem: Problem) -> Self:
        header, weights = read_checkpoint(path)
        if not cls.answers_to(header["agent"]) or header["task"] != problem.task:
            raise ValueError(
                f"{path} holds {header['agent']} for {header['task']}, "
                f"not {cls.__name__} for {problem.task}"
            )
        settings = type(cls.default_settings(problem.task)).model_validate(header["settings"])
        agent = cls(problem, settings)
        agent.set_weights(weights)
        return agent
