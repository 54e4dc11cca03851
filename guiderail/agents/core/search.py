"""How an agent says which of its settings `guiderail tune` may change, and within what."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias


class Log(NamedTuple):
    """From `low` to `high`, where each factor is as likely as another."""

    low: float
    high: float


Space: TypeAlias = Mapping[str, tuple[float, float] | list[Any]]
"""By setting: the lowest and the highest value, a `Log` of those, or a list of choices.

A name with dots, such as "update.epochs" or "action_gain.2", is of an entry within a setting.
"""
