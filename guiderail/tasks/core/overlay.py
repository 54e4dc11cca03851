"""What a task or an agent may have a video show over each frame."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias


@dataclass(frozen=True, kw_only=True)
class Gauge:
    """A signal that videos draw as a bar from zero to `full`, with the `good` range marked."""

    signal: str
    unit: str
    full: float
    good: tuple[float, float]


class Note(NamedTuple):
    """A line of the panel."""

    label: str
    value: str
    color: str = "white"


class Listing(NamedTuple):
    """A program, and the line that is running, counted from one."""

    source: str
    line: int


Overlay: TypeAlias = Callable[[Mapping[str, Any], Mapping[str, Any]], Iterable[Note | Listing]]
"""From the agent's estimate, which may be empty, and the truth about the state that it last acted
on. Neither has a batch axis."""
