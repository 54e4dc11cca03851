"""What a formula is worth at each sample of each trace."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import reduce
from typing import Any, assert_never

import numpy as np

from guiderail.stl import syntax
from guiderail.stl.syntax import Comparison, Node, Placeholder, Term, Window
from guiderail.stl.traces import Array, Traces
from guiderail.stl.windows import sliding_maximum, unbounded_until

_OPERATIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_ROUNDING = 1e-6  # of a sample, so that 0.3 s is three samples of 0.1 s
_FOREVER = 2**53  # samples


class Future(IntEnum):
    """What is assumed about the time after the last sample."""

    WORST = -1
    NONE = 0
    BEST = 1


def samples_in(start: Any, end: Any, dt: float) -> tuple[Any, Any]:
    """The first and the last sample between two times."""
    ends = np.ceil(start / dt - _ROUNDING), np.floor(end / dt + _ROUNDING)
    first, last = (np.minimum(each, _FOREVER).astype(np.int64) for each in ends)
    return first, last


@dataclass(frozen=True)
class Evaluation:
    traces: Traces
    boolean: bool = False
    """Then a comparison is worth ±1, and the sign of a value is its truth, ties included."""
    parameters: Mapping[str, Array] = field(default_factory=dict)
    """A value for each trace."""

    def at_start(self, node: Node, future: Future = Future.NONE) -> Array:
        return self.values(node, future)[:, 0] + 0.0  # a copy, and never −0

    def values(self, node: Node, future: int = Future.NONE) -> Array:
        """(batch, T)."""
        match node:
            case Comparison():
                return self._compared(node)
            case syntax.Not(operand):
                return -self.values(operand, -future)
            case syntax.And(operands):
                return reduce(np.minimum, (self.values(each, future) for each in operands))
            case syntax.Or(operands):
                return reduce(np.maximum, (self.values(each, future) for each in operands))
            case syntax.Implies(premise, conclusion):
                return np.maximum(-self.values(premise, -future), self.values(conclusion, future))
            case syntax.Eventually(window, operand):
                return self._highest(self.values(operand, future), *self.samples(window), future)
            case syntax.Always(window, operand):
                return -self._highest(-self.values(operand, future), *self.samples(window), -future)
            case syntax.Until():
                return self._until(node, future)
        assert_never(node)

    def _until(self, node: syntax.Until, future: int) -> Array:
        """φ U[a,b] ψ = □[0,a] φ ∧ ◇[a,b] ψ ∧ ◇[a,a] (φ U ψ), by Donzé, Ferrère and Maler."""
        holding, goal = self.values(node.holding, future), self.values(node.goal, future)
        first, last = self.samples(node.window)
        values = unbounded_until(holding, goal, self.traces.lengths, future > 0)
        if first.any():
            held = -self._highest(-holding, 0 * first, first, -future)
            values = np.minimum(held, self._highest(values, first, first, future))
        return np.minimum(values, self._highest(goal, first, last, future))

    def _highest(self, values: Array, first: Array, last: Array, future: int) -> Array:
        return sliding_maximum(values, self.traces.lengths, first, last, future > 0)

    def samples(self, window: Window) -> tuple[Array, Array]:
        """The window's first and last sample, counted from now, for each trace."""
        start, end, dt = self.term(window.start), self.term(window.end), self.traces.dt
        first, last = samples_in(start, end, dt)
        if not self.parameters and not 0 <= first <= last:
            raise ValueError(f"the window {syntax.text(window)} holds no sample at dt = {dt:g} s")
        rows = np.zeros_like(self.traces.lengths)
        return rows + first.ravel(), rows + last.ravel()

    def _compared(self, node: Comparison) -> Array:
        margins = np.empty(self.traces.shape)
        with np.errstate(all="ignore"):
            greater, lesser = map(self.term, node.sides)
            np.subtract(greater, lesser, out=margins)
        if np.isnan(margins).any():
            self.traces.refuse_nan(syntax.text(node), margins)
        if self.boolean:
            return np.where(margins > 0 if node.strict else margins >= 0, 1.0, -1.0)
        return margins

    def term(self, term: Term) -> Any:
        """What broadcasts to (batch, T)."""
        match term:
            case syntax.Signal(name):
                return self.traces.values[name]
            case Placeholder(name) if name in self.parameters:
                return self.parameters[name][:, None]
            case Placeholder(name):
                raise ValueError(f"?{name} has no value: fill it in, or mine it with tightest()")
            case syntax.Absolute(operand):
                return np.abs(self.term(operand))
            case syntax.Negative(operand):
                return -self.term(operand)
            case syntax.Arithmetic(left, operator, right):
                return _OPERATIONS[operator](self.term(left), self.term(right))
        return term


class TimedEvaluation(Evaluation):
    """Assumes a future only for the times that a window names. One without an end asks for as long
    as the trace lasts, so it is cut short only if it never opens."""

    def _highest(self, values: Array, first: Array, last: Array, future: int) -> Array:
        named = np.where(last < _FOREVER, last, first)
        ahead = super()._highest(values, first, named, future)
        return np.maximum(super()._highest(values, first, last, Future.NONE), ahead)
