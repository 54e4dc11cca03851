"""How an agent says which of its settings `guiderail tune` may change, and within what."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from pydantic import BaseModel


class Log(NamedTuple):
    """From `low` to `high`, where each factor is as likely as another."""

    low: float
    high: float


Space: TypeAlias = Mapping[str, tuple[float, float] | list[Any]]
"""By setting: the lowest and the highest value, a `Log` of those, or a list of choices.

A name with dots, such as "update.epochs" or "action_gain.2", is of an entry within a setting.
"""


def within(name: str, space: Space) -> Space:
    """The space of the entries of the setting `name`."""
    return {f"{name}.{entry}": span for entry, span in space.items()}


def in_force(space: Space, settings: BaseModel, name: str) -> Space:
    """Where the setting `name` replaces all the others unless it is None, those that then count."""
    replaced = getattr(settings, name) is not None
    return {key: span for key, span in space.items() if key.startswith(f"{name}.") == replaced}
