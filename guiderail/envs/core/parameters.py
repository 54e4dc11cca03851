"""Hidden and start parameters: drawn at each reset, or pinned by its options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from guiderail.arrays import Array, Floats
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
    dtype: ClassVar[type] = float

    def range(self, split: str) -> Range:
        return self.shifted if split == "shifted" and self.shifted else self.standard

    def bounds(self, split: str) -> list[Floats]:
        """The lows and the highs of the uniform numbers that it takes."""
        return [np.broadcast_to(end, self.shape).ravel() for end in self.range(split)]

    def values(self, numbers: Floats, split: str) -> Array:
        return numbers.reshape(-1, *self.shape)

    def objection(self, value: Floats) -> str | None:
        low, high = map(np.asarray, self.allowed or self.standard)
        if np.all((value >= low) & (value <= high)):
            return None
        ends = f"{low.round(3).tolist()} and {high.round(3).tolist()}"
        return f"must lie between {ends} (SI units, radians)"


@dataclass(frozen=True, kw_only=True)
class Scale(Parameter):
    """A positive quantity whose logarithm is drawn uniformly."""

    def bounds(self, split: str) -> list[Floats]:
        return [np.log(end) for end in super().bounds(split)]

    def values(self, numbers: Floats, split: str) -> Array:
        return np.exp(super().values(numbers, split))


@dataclass(frozen=True, kw_only=True)
class Occasional(Parameter):
    """A quantity that is drawn with this `chance`, and is otherwise zero."""

    chance: float

    def bounds(self, split: str) -> list[Floats]:
        low, high = super().bounds(split)
        return [high - (high - low) / self.chance, high]

    def values(self, numbers: Floats, split: str) -> Array:
        values = super().values(numbers, split)
        return np.where(values >= np.asarray(self.range(split)[0]), values, 0.0)


@dataclass(frozen=True, kw_only=True)
class Choice:
    """One of its split's tuples of integers. A reset option may pin one of either split's."""

    standard: Sequence[tuple[int, ...]]
    shifted: Sequence[tuple[int, ...]] = ()
    """Defaults to `standard`."""
    dtype: ClassVar[type] = np.int64

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.standard[0]),)

    def _among(self, split: str) -> Sequence[tuple[int, ...]]:
        return self.shifted if split == "shifted" and self.shifted else self.standard

    def bounds(self, split: str) -> list[Floats]:
        return [np.zeros(1), np.full(1, len(self._among(split)))]

    def values(self, numbers: Floats, split: str) -> Array:
        return np.array([self._among(split)[int(number)] for number in numbers[:, 0]])

    def objection(self, value: Floats) -> str | None:
        allowed = sorted({*self.standard, *self.shifted})
        if all(tuple(row) in allowed for row in value.reshape(-1, *self.shape).tolist()):
            return None
        return f"must be whole numbers that name a free place, from {allowed[0]} to {allowed[-1]}"


class Sampler:
    """Draws all of an environment's parameters for one split."""

    def __init__(self, parameters: Mapping[str, Parameter | Choice], split: str) -> None:
        self._parameters, self._split = parameters, split
        bounds = {name: parameter.bounds(split) for name, parameter in parameters.items()}
        self._columns: dict[str, slice] = {}
        start = 0
        for name, (low, _) in bounds.items():
            self._columns[name] = slice(start, start := start + len(low))
        self._low, self._high = np.hstack([np.zeros((2, 0)), *bounds.values()])
        self._varies = np.flatnonzero(self._high > self._low)
        self.dimensions = len(self._varies)

    def draw(self, generators: Sequence[np.random.Generator]) -> dict[str, Array]:
        """One value of each parameter per generator, (n, *shape).

        Pinned parameters are drawn too, so that pinning one leaves the others as they were.
        One that the split holds constant takes no random number.
        """
        return self.at([generator.random(self.dimensions) for generator in generators])

    def at(self, points: Any) -> dict[str, Array]:
        """The parameters at points of the unit box, (n, dimensions)."""
        unit = np.zeros((len(points), len(self._low)))
        unit[:, self._varies] = points
        numbers = self._low + unit * (self._high - self._low)
        return {
            name: self._parameters[name].values(numbers[:, columns], self._split)
            for name, columns in self._columns.items()
        }

    def check(self, options: Mapping[str, Any], size: int) -> dict[str, Array]:
        """Reset options as (size, *shape) arrays. Each is one value, or one per environment."""
        pinned: dict[str, Array] = {}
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
            if objection := parameter.objection(value):
                raise ValueError(f"reset option {name!r} {objection}, got {value.tolist()}")
            pinned[name] = np.broadcast_to(value.astype(parameter.dtype), (size, *parameter.shape))
        return pinned
