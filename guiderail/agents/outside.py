"""Agents that users write, named as module:Class."""

import inspect
from pathlib import Path

from guiderail.agents.agent import Agent
from guiderail.agents.training import Use
from guiderail.choices import check_choice
from guiderail.sources import digest_of, import_pinned


def is_outside(name: str) -> bool:
    return ":" in name


def canonical(name: str) -> str:
    """`./mine.py:Class` and `pack/mine.py:Class` as `mine:Class` and `pack.mine:Class`."""
    module, _, attribute = name.rpartition(":")
    parts = [*Path(module.removesuffix(".py")).parts, attribute]
    if len(parts) < 2 or not all(word.isidentifier() for word in ".".join(parts).split(".")):
        raise ValueError(
            f"{name!r} is not module:Class, such as my_agent:MyAgent for a my_agent.py in the "
            "current folder"
        )
    return f"{'.'.join(parts[:-1])}:{attribute}"


def outside_class(name: str) -> type[Agent]:
    """From an installed package, or else from the current folder."""
    module_name, attribute = canonical(name).split(":")
    module = import_pinned(module_name)
    kind = getattr(module, attribute, None)
    if not (inspect.isclass(kind) and issubclass(kind, Agent)):
        problem = "is no subclass of guiderail.agents.Agent" if kind else "does not exist"
        raise ValueError(f"{attribute} {problem} in {module.__file__}")
    if missing := sorted(kind.__abstractmethods__):
        raise ValueError(f"{name} must define {' and '.join(missing)}")
    for use in kind.uses:
        check_choice(f"use of {name}", use, list(Use))
    return kind


def source_digest(name: str) -> str | None:
    """Of a user's agent's code, so that an edited one is not taken for the one that ran."""
    return digest_of(canonical(name).split(":")[0]) if is_outside(name) else None
