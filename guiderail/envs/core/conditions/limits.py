"""The limits behind an environment's margins."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from guiderail.envs.core.conditions.values import entries, number


@dataclass(frozen=True)
class Limit:
    """It has its margin's name. A `default` of None leaves it out unless an option sets it."""

    default: float | None
    _: KW_ONLY
    allowed: tuple[float, float]
    signal: str | None = None
    """The signal whose size it bounds, so that a specification and a gauge can follow it."""
    upper: bool = True


def in_force(declared: Mapping[str, Limit], given: Any) -> dict[str, float]:
    values = {name: each.default for name, each in declared.items() if each.default is not None}
    return values | {
        name: number(f"the limit {name}", value, *declared[name].allowed)
        for name, value in entries("limit", given, declared).items()
    }
