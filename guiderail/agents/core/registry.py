"""The agents by name, and which class serves which task."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TypeAlias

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
    continuous: bool = False
    """Whether it takes continuous actions alone."""


AGENTS: dict[str, Entry] = {}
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


def needs_memory(problem: Problem) -> bool:
    """From images and a position for each entry of the action, which is its velocity."""
    space = problem.observation_space
    if not (problem.long_memory and isinstance(space, spaces.Dict)):
        return False
    return (
        "proprioception" in space.spaces
        and space["proprioception"].shape == problem.action_space.shape
    )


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
        if entry.continuous and not isinstance(problem.action_space, spaces.Box):
            raise ValueError(f"it needs continuous actions, and those of {task.name} are discrete")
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
