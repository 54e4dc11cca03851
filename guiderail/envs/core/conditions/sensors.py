"""Imperfect sensors: what is read is late, offset and noisy, and then saturates.

reading(t) = exact(t − delay) + bias + walk(t) + noise(t)
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from guiderail.arrays import Array, Ids, Tree
from guiderail.envs.core.conditions.randomness import (
    advanced,
    draw,
    normal,
    normal_quantiles,
    streams,
    uniform,
)
from guiderail.envs.core.conditions.values import MAX_DELAY, entries, interval, number
from guiderail.envs.core.layout import Layout
from guiderail.kernels import compiled

_LARGEST = 1e6


class Sensor(NamedTuple):
    noise: float = 0.0
    bias: float = 0.0
    drift: float = 0.0
    delay: tuple[float, float] = (0, 0)
    blank: bool = False


def sensor_from(name: str, given: Any) -> Sensor:
    own = entries(f"setting of the sensor {name},", given, Sensor._fields)
    if not isinstance(blank := own.pop("blank", False), bool):
        raise ValueError(f"blank of {name} must be True or False, got {blank!r}")
    delay = interval(f"the delay of {name}", own.pop("delay", 0), 0, MAX_DELAY, whole=True)
    sizes = {key: number(f"the {key} of {name}", size, 0, _LARGEST) for key, size in own.items()}
    return Sensor(**sizes, delay=delay, blank=blank)


class _Channels(NamedTuple):
    """One entry for each imperfect column of a vector, or channel of an image."""

    columns: Array
    noise: Array
    stride: Array
    """The standard deviation of the walk's step."""
    low: Array
    high: Array
    noise_stream: Array
    walk_stream: Array


class _Memory(NamedTuple):
    past: Array
    """The exact values, (N, longest delay + 1, pixels, channels), by step modulo that."""
    offsets: Array
    """Bias and walk, (N, channels)."""
    delays: Array
    known: Array
    """How many of the episode's steps these have taken in, (N,)."""


class ImperfectArray:
    """One array of an observation. `parts` are its sensors by name, and where each one lies."""

    def __init__(
        self,
        space: spaces.Box,
        parts: Mapping[str, tuple[Sensor, slice]],
        period: float,
        remember: Callable[..., Array],
    ) -> None:
        self._width = space.shape[-1]
        self._parts = {
            name: (sensor, range(self._width)[at]) for name, (sensor, at) in parts.items()
        }
        columns = [(sensor, i) for sensor, at in self._parts.values() for i in at]
        index = np.array([i for _, i in columns])
        noise, drift, blank = np.array([(s.noise, s.drift, s.blank) for s, _ in columns]).T
        low, high = (end.reshape(-1, self._width)[0, index] for end in (space.low, space.high))
        nothing = np.zeros(len(index)).clip(low, high)
        self._channels = _Channels(
            index,
            noise.astype(np.float32),
            drift * np.sqrt(period),
            *(np.where(blank, nothing, end).astype(np.float32) for end in (low, high)),
            *(self._each(lambda name, _, n, use=use: streams(name + use, n)) for use in "nw"),
        )
        longest = int(max(sensor.delay[1] for sensor, _ in columns))
        past = (longest + 1 if longest else 0, space.low.size // self._width, len(index))
        prefix = f"sensors.{next(iter(parts))}"
        self._memory = _Memory(
            remember(f"{prefix}.past", past, space.dtype),
            remember(f"{prefix}.offsets", index.shape),
            remember(f"{prefix}.delays", index.shape, np.int64),
            remember(f"{prefix}.known", (), np.int64),
        )
        self._rounding = np.float32(0.0 if space.low.dtype.kind == "f" else 0.5)

    def _each(self, values: Callable[..., Array]) -> Array:
        """`values(name, sensor, channels)` for each sensor, side by side."""
        parts = [values(name, sensor, len(at)) for name, (sensor, at) in self._parts.items()]
        return np.concatenate(parts, axis=-1)

    def start(self, ids: Ids, keys: Array) -> None:
        def delays(name: str, sensor: Sensor, count: int) -> Array:
            least, most = sensor.delay
            return (least + (most + 1 - least) * uniform(keys, f"{name}d", 1)).repeat(count, 1)

        memory = self._memory
        memory.offsets[ids] = self._each(lambda name, s, n: s.bias * normal(keys, f"{name}b", n))
        if memory.past.size:
            memory.delays[ids] = self._each(delays)
        memory.past[ids] = memory.known[ids] = 0

    def read(self, exact: Array, keys: Array, steps: Array) -> Array:
        read = exact.copy()
        values = read.reshape(len(read), -1, self._width)
        _corrupt(
            values, keys, steps, *self._channels, *self._memory, normal_quantiles(), self._rounding
        )
        return read


@compiled
def _corrupt(
    values: Array,
    keys: Array,
    steps: Array,
    columns: Array,
    noise: Array,
    stride: Array,
    low: Array,
    high: Array,
    noise_stream: Array,
    walk_stream: Array,
    past: Array,
    offsets: Array,
    delays: Array,
    known: Array,
    quantiles: Array,
    rounding: np.float32,
) -> None:
    """In place, on (N, pixels, columns). Reading one step twice gives the same."""
    depth, pixels = past.shape[1], values.shape[1]
    for i in range(len(values)):
        now = advanced(keys[i], steps[i])
        for c, column in enumerate(columns):
            for step in range(known[i], steps[i] + 1):
                if step and stride[c]:
                    stream = walk_stream[c]
                    offsets[i, c] += stride[c] * quantiles[draw(advanced(keys[i], step), stream, 0)]
                for pixel in range(pixels if depth else 0):
                    past[i, step % depth, pixel, c] = values[i, pixel, column]
            then = max(steps[i] - delays[i, c], 0) % max(depth, 1)
            offset = np.float32(offsets[i, c]) + rounding
            for pixel in range(pixels):
                exact = past[i, then, pixel, c] if depth else values[i, pixel, column]
                error = offset + noise[c] * quantiles[draw(now, noise_stream[c], pixel)]
                values[i, pixel, column] = min(max(np.float32(exact) + error, low[c]), high[c])
        known[i] = steps[i] + 1


class Sensors:
    """All of an observation's imperfect arrays.

    `names` has the images and the state's slices. One that this observation lacks is passed over,
    so that the same conditions serve states and pixels.
    """

    def __init__(
        self,
        given: Any,
        names: list[str],
        space: spaces.Space,
        layout: Layout | None,
        period: float,
        remember: Callable[..., Array],
    ) -> None:
        sensors = {k: sensor_from(k, v) for k, v in entries("sensor", given, names).items()}
        sensors = {name: sensor for name, sensor in sensors.items() if sensor != Sensor()}
        self.arrays: dict[str | None, ImperfectArray] = {}
        leaves: Any = space.spaces if isinstance(space, spaces.Dict) else {None: space}
        for key, leaf in leaves.items():
            flat = layout is not None and len(leaf.shape) == 1
            places = layout.slices if layout and flat else {key or "image": slice(None)}
            if parts := {k: (sensors[k], at) for k, at in places.items() if k in sensors}:
                self.arrays[key] = ImperfectArray(leaf, parts, period, remember)

    def start(self, ids: Ids, keys: Array) -> None:
        for array in self.arrays.values():
            array.start(ids, keys)

    def read(self, exact: Tree, keys: Array, steps: Array) -> Tree:
        if None in self.arrays:
            return self.arrays[None].read(exact, keys, steps)
        return exact | {k: array.read(exact[k], keys, steps) for k, array in self.arrays.items()}
