"""The error for a name that is not one of the valid ones."""

from collections.abc import Collection
from typing import TypeVar

T = TypeVar("T")


def check_choice(what: str, value: T, valid: Collection[T]) -> T:
    """Return `value`, or raise one line that lists what is valid."""
    if value not in list(valid):
        raise ValueError(f"unknown {what} {value!r}; choose from {', '.join(map(str, valid))}")
    return value
