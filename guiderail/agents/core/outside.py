"""Agents that users write, named as module:Class."""

import inspect

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.training import Use
from guiderail.choices import check_choice
from guiderail.sources import canonical, import_pinned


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
