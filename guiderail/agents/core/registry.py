"""The agents by name, and which class serves which task."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Literal, TypeAlias

from gymnasium import spaces

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.outside import outside_class
from guiderail.agents.core.problem import Problem, problem_for
from guiderail.agents.core.settings import stored_form
from guiderail.choices import check_choice
from guiderail.sources import is_outside
from guiderail.tasks.core.registry import task_named
from guiderail.tasks.core.task import Task

Suits: TypeAlias = Callable[[Problem], bool]


@dataclass(frozen=True)
class Entry:
    summary: str
    target: str | Mapping[Suits, str]
    """As module:Class under `guiderail.agents`, imported on demand because many need torch. Of
    several, the first that suits the problem."""
    tasks: tuple[str, ...] | None = None
    """None for every task."""
    role: Literal["method", "baseline", "reference"] = "baseline"
    """A method learns structure. Its baselines are to have as much tuning; a reference has none."""
    omitted: Mapping[str, str] = field(default_factory=dict)
    """The tasks on which `bench` runs it only when asked by name, each with the reason."""


AGENTS: dict[str, Entry] = {}
ENCODERS: dict[str, tuple[Suits, str]] = {}
"""What the baselines' setting `encoder` names: when each suits, and its module:Class."""
COMMANDS: list[str] = []
"""Functions, as module:name under `guiderail.agents`, that a method adds to the command line."""


def on(*tasks: str) -> Suits:
    return lambda problem: problem.task in tasks


def has_states(problem: Problem) -> bool:
    return len(problem.observation_space.shape or ()) == 1


def has_images(problem: Problem) -> bool:
    return not has_states(problem)


def has_masks(problem: Problem) -> bool:
    """Whether an observation shows each object apart."""
    return isinstance(space := problem.observation_space, spaces.Dict) and "masks" in space.spaces


def on_a_grid(problem: Problem) -> bool:
    return has_images(problem) and isinstance(problem.action_space, spaces.Discrete)


def agents_for(task: str) -> list[str]:
    """Those that are meant for it, or for any task."""
    return [name for name, entry in AGENTS.items() if entry.tasks is None or task in entry.tasks]


def agent_class(name: str, task: Task | str) -> type[Agent]:
    """One of ours by its name, or a user's as module:Class."""
    if is_outside(name):
        return outside_class(name)
    task = task_named(task) if isinstance(task, str) else task
    entry = AGENTS[check_choice("agent", name, agents_for(task.name))]
    if not isinstance(target := entry.target, str):
        problem = problem_for(task, 0)
        target = next(each for suits, each in target.items() if suits(problem))
    return resolve_name(f"guiderail.agents.{target}")


def check_suits(name: str, task: Task) -> None:
    """Raise one line that says why, if this agent cannot run on this task."""
    try:
        kind = agent_class(name, task)
        kind.check_suits(task)
        stored_form(kind.default_settings(task.name))
    except ValueError as error:
        raise ValueError(f"{name} cannot run on {task.name}: {error}") from None
