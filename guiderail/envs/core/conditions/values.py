"""Checking the plain JSON in which conditions are given."""

from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

import numpy as np

from guiderail.choices import check_choice

MAX_DELAY = 100
"""Control steps."""


def entries(what: str, given: Any, valid: Collection[str]) -> dict[str, Any]:
    """A dict whose keys are among the `valid` names for a `what`. None is an empty one."""
    if given is not None and not valid and given != {}:
        raise ValueError(f"this environment declares no {what}, got {given!r}")
    if not isinstance(given, Mapping | None):
        raise ValueError(f"expected a dict by {what}, from {', '.join(valid)}; got {given!r}")
    return {check_choice(what, name, valid): value for name, value in (given or {}).items()}


def number(what: str, given: Any, low: float, high: float, *, whole: bool = False) -> float:
    valid = isinstance(given, Real) and not isinstance(given, bool) and low <= float(given) <= high
    if not valid or (whole and given % 1):
        kind = "a whole number" if whole else "a number"
        raise ValueError(f"{what} must be {kind} from {low:g} to {high:g}, got {given!r}")
    return float(given)


def interval(
    what: str, given: Any, low: float, high: float, *, whole: bool = False
) -> tuple[float, float]:
    """From one number, or from (lowest, highest)."""
    ends = list(given) if isinstance(given, list | tuple | np.ndarray) else [given, given]
    ends = [number(what, end, low, high, whole=whole) for end in ends]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError(f"{what} must be one number, or (lowest, highest); got {given!r}")
    return ends[0], ends[1]
