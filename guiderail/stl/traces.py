"""Signals as users give them, checked and laid out as one padded batch."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Signals: TypeAlias = Mapping[str, ArrayLike] | Sequence[Mapping[str, ArrayLike]]
"""By name, arrays of (T,) or (batch, T). Or one such dict of (T,) for each trace, of any length."""


@dataclass(frozen=True)
class Traces:
    values: Mapping[str, Array]
    """(batch, T). What lies past a trace's length is never read."""
    lengths: Array
    dt: float
    single: bool = False
    """Whether the user gave no batch axis, and so wants none back."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lengths), int(self.lengths.max())

    @property
    def inside(self) -> Array:
        """Which entries are samples, and not padding."""
        return np.arange(self.shape[1]) < self.lengths[:, None]

    def unbatched(self, results: Array) -> Any:
        """One result per trace, as the user should get it."""
        return results[0].item() if self.single else results

    def refuse_nan(self, what: str, values: Array) -> None:
        if not (missing := np.isnan(values)).any():
            return
        for row, sample in np.argwhere(missing & self.inside)[:1]:
            trace = f" of trace {row}" * (not self.single)
            raise ValueError(f"{what} is NaN at sample {sample} ({sample * self.dt:g} s){trace}")


def check_period(dt: float) -> float:
    if not 0 < dt < math.inf:
        raise ValueError(f"dt must be a positive number of seconds, got {dt}")
    return float(dt)


def numbers(signals: Mapping[str, ArrayLike], name: str) -> Array:
    """One of the signals as floats."""
    if name not in signals:
        known = ", ".join(map(str, signals.keys())) or "none"
        raise ValueError(f"unknown signal {name!r}; the known ones are {known}")
    try:
        return np.ma.filled(np.asanyarray(signals[name], float), np.nan)
    except (TypeError, ValueError):
        raise ValueError(
            f"the signal {name!r} must be an array of numbers; "
            "give traces of different lengths as a list of dicts"
        ) from None


def traces_of(signals: Signals, dt: float, names: Collection[str]) -> Traces:
    """The signals with these `names`. The others are not looked at."""
    if isinstance(signals, Sequence):
        traces = _padded([_arrays(each, names, (1,)) for each in signals], check_period(dt))
    else:
        arrays = _arrays(signals, names, (1, 2))
        shape = next(iter(arrays.values())).shape
        values = {name: np.atleast_2d(array) for name, array in arrays.items()}
        lengths = np.full(math.prod(shape[:-1]), shape[-1])
        traces = Traces(values, lengths, check_period(dt), single=len(shape) == 1)
    for name, array in traces.values.items():
        traces.refuse_nan(f"the signal {name!r}", array)
    return traces


def _arrays(
    signals: Mapping[str, ArrayLike], names: Collection[str], axes: tuple[int, ...]
) -> dict[str, Array]:
    if not hasattr(signals, "keys"):
        raise ValueError(f"signals must be a dict of arrays by name, got {type(signals).__name__}")
    arrays = {name: numbers(signals, name) for name in names}
    shapes = {name: array.shape for name, array in arrays.items()}
    shape, *others = set(shapes.values())
    if others or len(shape) not in axes or 0 in shape:
        wanted = " or ".join(("(T,)", "(batch, T)")[: len(axes)])
        raise ValueError(f"the signals must share one shape, {wanted}, and have samples: {shapes}")
    return arrays


def _padded(each: Sequence[Mapping[str, Array]], dt: float) -> Traces:
    if not each:
        raise ValueError("the list of traces is empty")
    lengths = np.array([len(next(iter(trace.values()))) for trace in each])
    inside = np.arange(lengths.max()) < lengths[:, None]
    values = {name: np.zeros(inside.shape) for name in each[0]}
    for name, array in values.items():
        array[inside] = np.concatenate([trace[name] for trace in each])
    return Traces(values, lengths, dt)
