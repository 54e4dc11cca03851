"""When and why a trace failed."""

from dataclasses import dataclass
from functools import cache
from typing import assert_never

import numpy as np

from guiderail.stl import syntax
from guiderail.stl.semantics import Evaluation, Future, TimedEvaluation
from guiderail.stl.syntax import Node, Window
from guiderail.stl.traces import Array, Traces


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A clause that does not hold."""

    clause: str
    robustness: float
    time: float
    """Seconds: when it was first broken, or, for what never happened, when that came closest."""
    reason: str

    def __str__(self) -> str:
        return f"{self.clause} fails by {abs(self.robustness):.3g}: {self.reason}"


@dataclass(frozen=True, kw_only=True)
class Verdict:
    robustness: float
    failures: tuple[Failure, ...]
    """In the order of their times."""
    cut_short: tuple[str, ...] = ()
    """The clauses whose verdict rests on a window that reaches past the end of the trace."""

    @property
    def satisfied(self) -> bool:
        return not self.failures

    def __str__(self) -> str:
        lines = list(map(str, self.failures)) or [f"satisfied by {self.robustness:.3g}"]
        doubt = "has a window past the end of the trace: a longer trace could change its verdict"
        return "\n".join([*lines, *(f"{clause} {doubt}" for clause in self.cut_short)])


def verdict(clauses: list[Node], traces: Traces) -> Verdict:
    if not traces.single:
        raise ValueError("explain() takes one trace: a dict of arrays shaped (T,)")
    witness, failures = _Witness(traces), []
    for clause in clauses:
        if not witness.holds(clause)[0]:
            sample, reason = witness.why(clause, 0)
            when, margin = sample * traces.dt, witness.margins(clause)[0].item()
            failures.append(
                Failure(clause=syntax.text(clause), robustness=margin, time=when, reason=reason)
            )
    lowest = min(witness.margins(clause)[0].item() for clause in clauses)
    timed = TimedEvaluation(traces, boolean=True)
    cut_short = [
        syntax.text(clause)
        for clause in clauses
        if timed.at_start(clause, Future.WORST) < 0 < timed.at_start(clause, Future.BEST)
    ]
    in_order = tuple(sorted(failures, key=lambda failure: failure.time))
    return Verdict(robustness=lowest, failures=in_order, cut_short=tuple(cut_short))


class _Witness:
    """Follows a formula down to the comparison, and the sample, that decide it."""

    def __init__(self, traces: Traces) -> None:
        self._traces, self._evaluation = traces, Evaluation(traces)
        self.margins = cache(lambda node: self._evaluation.values(node)[0])
        self.holds = cache(lambda node: Evaluation(traces, boolean=True).values(node)[0] > 0)

    def why(self, node: Node, now: int) -> tuple[int, str]:
        """The sample that gives the node its truth value at `now`, and the reason in words."""
        holds = bool(self.holds(node)[now])
        match node:
            case syntax.Comparison():
                signals = syntax.names(node, syntax.Signal)
                shown = ", ".join(f"{n} = {self._traces.values[n][0, now]:.6g}" for n in signals)
                fact = f"{syntax.text(node)} is {str(holds).lower()} at {self._time(now)}"
                return now, fact + f" ({shown})" * bool(shown)
            case syntax.Not(operand):
                return self.why(operand, now)
            case syntax.And(operands) | syntax.Or(operands):
                deciding = [each for each in operands if self.holds(each)[now] == holds]
                choose = min if isinstance(node, syntax.And) else max
                return self.why(choose(deciding, key=lambda each: self.margins(each)[now]), now)
            case syntax.Implies(premise, conclusion):
                if not self.holds(premise)[now]:
                    return self.why(premise, now)
                sample, reason = self.why(conclusion, now)
                return sample, f"{syntax.text(premise)} holds at {self._time(now)}, and {reason}"
            case syntax.Always(window, operand):
                return self._among(operand, self._samples(window, now), seeking=False)
            case syntax.Eventually(window, operand):
                return self._among(operand, self._samples(window, now), seeking=True)
            case syntax.Until(holding, window, goal):
                samples = self._samples(window, now)
                broken = now + np.flatnonzero(~self.holds(holding)[now:])
                if not holds and samples.size and broken.size and broken[0] <= samples[-1]:
                    sample, reason = self.why(holding, int(broken[0]))
                    return sample, f"{reason}, before it is released by {syntax.text(goal)}"
                return self._among(goal, samples, seeking=True)
        assert_never(node)

    def _among(self, node: Node, samples: Array, *, seeking: bool) -> tuple[int, str]:
        """The first of the samples with the truth value that is sought, or else the closest."""
        if not samples.size:
            last = self._traces.shape[1] - 1
            return last, f"the trace ends at {self._time(last)}, before the window opens"
        if (found := samples[self.holds(node)[samples] == seeking]).size:
            return self.why(node, int(found[0]))
        closest = samples[np.argmax(self.margins(node)[samples] * (1 if seeking else -1))]
        sample, reason = self.why(node, int(closest))
        span = f"from {self._time(samples[0])} to {self._time(samples[-1])}"
        return sample, f"at {'best' if seeking else 'worst'} {span}, {reason}"

    def _samples(self, window: Window, now: int) -> Array:
        [first], [last] = self._evaluation.samples(window)
        return np.arange(now + first, min(now + last + 1, self._traces.shape[1]))

    def _time(self, sample: int) -> str:
        return f"{sample * self._traces.dt:g} s"
