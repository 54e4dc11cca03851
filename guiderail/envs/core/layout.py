"""The named slices of a flat observation vector."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from gymnasium.spaces import Box

from guiderail.arrays import Array, Floats, Ids
from guiderail.choices import check_choice


class Reading(NamedTuple):
    """`size` numbers from a sensor that saturates at `low` and `high`."""

    size: int
    low: float
    high: float


class Layout:
    """Packs named readings into one float32 vector; `layout["force"]` is where one lies."""

    def __init__(self, **readings: Reading) -> None:
        self.readings = readings
        sizes, lows, highs = zip(*readings.values(), strict=True)
        ends = np.cumsum(sizes).tolist()
        self.slices = {
            name: slice(end - size, end)
            for name, size, end in zip(readings, sizes, ends, strict=True)
        }
        # With a batch axis, so that a batch of one needs no broadcasting.
        self._low = np.repeat(np.array([lows], np.float32), sizes, axis=1)
        self._high = np.repeat(np.array([highs], np.float32), sizes, axis=1)

    def __getitem__(self, name: str) -> slice:
        return self.slices[name]

    def columns(self, names: Sequence[str] | None = None) -> Ids:
        """Where some readings lie, by default all."""
        chosen = [check_choice("reading", name, self.slices) for name in self._chosen(names)]
        return np.array([i for name in chosen for i in np.r_[self.slices[name]]], np.intp)

    def names(self, names: Sequence[str] | None = None) -> list[str]:
        """A name for each of `columns`, such as "tool_position[2]"."""
        sizes = {name: self.readings[name].size for name in self._chosen(names)}
        return [name + f"[{i}]" * (size > 1) for name, size in sizes.items() for i in range(size)]

    def _chosen(self, names: Sequence[str] | None) -> Sequence[str]:
        return list(self.slices) if names is None else names

    def only(self, *names: str) -> "Layout":
        return Layout(**{name: self.readings[name] for name in names})

    def space(self) -> Box:
        return Box(self._low[0], self._high[0], dtype=np.float32)

    def pack(self, values: Mapping[str, Array]) -> Floats:
        """A new (N, size) array from readings shaped (N, size of each)."""
        return self.saturate(np.concatenate([values[name] for name in self.slices], axis=1))

    def saturate(self, readings: Array) -> Floats:
        """A new float32 array from readings that are already in order, (N, size)."""
        packed = readings.astype(np.float32)
        return np.minimum(np.maximum(packed, self._low, out=packed), self._high, out=packed)
