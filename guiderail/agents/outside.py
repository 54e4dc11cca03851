"""Agents that users write, named as module:Class."""

import inspect
import sys
from hashlib import sha256
from importlib import import_module
from pathlib import Path

from guiderail.agents.agent import Agent
from guiderail.agents.training import Use
from guiderail.choices import check_choice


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
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # last, so that a stray file here shadows no library
    try:
        module = import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise  # the module is there, and its own traceback says more
        raise ValueError(f"there is no module {module_name} in {here}, or installed") from None
    kind = getattr(module, attribute, None)
    if not (inspect.isclass(kind) and issubclass(kind, Agent)):
        problem = "is no subclass of guiderail.agents.Agent" if kind else "does not exist"
        raise ValueError(f"{attribute} {problem} in {module.__file__}")
    if missing := sorted(kind.__abstractmethods__):
        raise ValueError(f"{name} must define {' and '.join(missing)}")
    for use in kind.uses:
        check_choice(f"use of {name}", use, list(Use))
    return kind


def source_digest(kind: type[Agent]) -> str:
    """Of the file that defines it, so that an edited agent is not taken for the one that ran."""
    return sha256(inspect.getsource(sys.modules[kind.__module__]).encode()).hexdigest()[:16]
