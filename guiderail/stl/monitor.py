"""Following a formula through episodes that are still running."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from guiderail.stl import syntax
from guiderail.stl.explaining import Verdict, verdict
from guiderail.stl.semantics import Evaluation, Future
from guiderail.stl.traces import Traces, check_period, numbers


class Monitor:
    """Takes one sample at a time, of one episode or of `size` at once.

    It keeps the samples, and each reading takes time linear in their number.
    """

    def __init__(self, tree: syntax.Node, dt: float, size: int | None = None) -> None:
        self._tree, self._dt = tree, check_period(dt)
        self._shape = () if size is None else (size,)
        self._lengths = np.zeros(size or 1, np.int64)
        self._samples = {n: np.zeros((size or 1, 64)) for n in syntax.names(tree, syntax.Signal)}

    def reset(self, where: ArrayLike = True) -> None:
        """Forget the past, of every episode or of those in a mask."""
        self._lengths *= ~np.asarray(where, bool)

    def update(self, signals: Mapping[str, ArrayLike], where: ArrayLike = True) -> None:
        """Add the next sample, to every episode or to those in a mask. The first is time zero."""
        rows = np.flatnonzero(np.broadcast_to(where, self._lengths.shape))
        latest = {name: numbers(signals, name) for name in self._samples}
        for name, value in latest.items():
            if value.shape != self._shape:
                raise ValueError(f"the signal {name!r} must be {self._shape}, got {value.shape}")
            if np.isnan(value.ravel()[rows]).any():
                raise ValueError(f"the signal {name!r} is NaN")
        for name, samples in self._samples.items():
            if self._lengths.max() == samples.shape[1]:
                samples = self._samples[name] = np.hstack([samples, samples])
            samples[rows, self._lengths[rows]] = latest[name].ravel()[rows]
        self._lengths[rows] += 1

    @property
    def robustness(self) -> Any:
        """As it would be if the episode ended now."""
        return self._value(Future.NONE)

    @property
    def satisfied(self) -> Any:
        """Whether it would be if the episode ended now."""
        return self._value(Future.NONE, boolean=True) > 0

    @property
    def bounds(self) -> tuple[Any, Any]:
        """The final robustness lies between these, however the episode goes on."""
        return self._value(Future.WORST), self._value(Future.BEST)

    @property
    def violated(self) -> Any:
        """Whether it has failed, however the episode goes on."""
        return self._value(Future.BEST, boolean=True) < 0

    @property
    def assured(self) -> Any:
        """Whether it holds, however the episode goes on."""
        return self._value(Future.WORST, boolean=True) > 0

    def explain(self) -> Verdict:
        """The verdict on a single episode, if it ended now."""
        return verdict(syntax.clauses(self._tree), self._traces())

    def _traces(self) -> Traces:
        if not self._lengths.all():
            raise ValueError("the monitor has no sample yet: call update() first")
        longest = self._lengths.max()
        values = {name: samples[:, :longest] for name, samples in self._samples.items()}
        return Traces(values, self._lengths, self._dt, single=not self._shape)

    def _value(self, future: Future, *, boolean: bool = False) -> Any:
        traces = self._traces()
        return traces.unbatched(Evaluation(traces, boolean).at_start(self._tree, future))
