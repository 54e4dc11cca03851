"""Hidden and start parameters: drawn at each reset, or pinned by its options."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from guiderail.arrays import Floats
from guiderail.choices import check_choice

SPLITS = ("standard", "shifted")
Range: TypeAlias = tuple[ArrayLike, ArrayLike]


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """A quantity drawn uniformly from its split's (low, high), each broadcast to `shape`."""

    standard: Range
    shifted: Range | None = None
    """Defaults to `standard`."""
    allowed: Range | None = None
    """What a reset option may pin. Defaults to `standard`."""
    shape: tuple[int, ...] = ()

    def range(self, split: str) -> Range:
        return self.shifted if split == "shifted" and self.shifted else self.standard


class Sampler:
    """Draws all of an environment's parameters for one split."""

    def __init__(self, parameters: Mapping[str, Parameter], split: str) -> None:
        self._parameters = parameters
        self._columns: dict[str, slice] = {}
        bounds = []
        start = 0
        for name, parameter in parameters.items():
            self._columns[name] = slice(start, start := start + math.prod(parameter.shape))
            bounds.append(
                [np.broadcast_to(end, parameter.shape).ravel() for end in parameter.range(split)]
            )
        self._low, self._high = np.hstack(bounds)
        self._varies = self._high > self._low

    def draw(self, generators: Sequence[np.random.Generator]) -> dict[str, Floats]:
        """One value of each parameter per generator, (n, *shape).

        Pinned parameters are drawn too, so that pinning one leaves the others as they were.
        One that the split holds constant takes no random number.
        """
        unit, count = np.zeros((len(generators), len(self._low))), self._varies.sum()
        unit[:, self._varies] = [generator.random(count) for generator in generators]
        values = self._low + unit * (self._high - self._low)
        return {
            name: values[:, columns].reshape(-1, *self._parameters[name].shape)
            for name, columns in self._columns.items()
        }

    def check(self, options: Mapping[str, Any], size: int) -> dict[str, Floats]:
        """Reset options as (size, *shape) arrays. Each is one value, or one per environment."""
        pinned = {}
        for name, given in options.items():
            parameter = self._parameters[check_choice("reset option", name, self._parameters)]
            try:
                value = np.asarray(given, dtype=float)
            except (TypeError, ValueError):
                raise ValueError(f"reset option {name!r} must be numeric, got {given!r}") from None
            if value.shape not in (parameter.shape, (size, *parameter.shape)):
                raise ValueError(
                    f"reset option {name!r} must have shape {parameter.shape}, got {value.shape}"
                )
            low, high = map(np.asarray, parameter.allowed or parameter.standard)
            if not np.all((value >= low) & (value <= high)):
                raise ValueError(
                    f"reset option {name!r} must lie between {low.round(3).tolist()} and "
                    f"{high.round(3).tolist()} (SI units, radians), got {value.tolist()}"
                )
            pinned[name] = np.broadcast_to(value, (size, *parameter.shape))
        return pinned
