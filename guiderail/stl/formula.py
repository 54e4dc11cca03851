"""A formula, and all that can be asked of it."""

from dataclasses import dataclass
from typing import Any

from guiderail.stl import syntax
from guiderail.stl.explaining import Verdict, verdict
from guiderail.stl.monitor import Monitor
from guiderail.stl.parsing import tree_of
from guiderail.stl.semantics import Evaluation
from guiderail.stl.traces import Signals, Traces, traces_of


@dataclass(frozen=True, repr=False)
class Formula:
    """Sample k of a signal is at time k·dt. A window stops at the end of its trace: `always` asks
    nothing of the time after it, and `eventually` and `until` get no help from it."""

    tree: syntax.Node

    def __str__(self) -> str:
        return syntax.text(self.tree)

    def __repr__(self) -> str:
        return f"parse({str(self)!r})"

    @property
    def signals(self) -> tuple[str, ...]:
        return syntax.names(self.tree, syntax.Signal)

    @property
    def parameters(self) -> tuple[str, ...]:
        """Those that a template leaves open."""
        return syntax.names(self.tree, syntax.Placeholder)

    @property
    def clauses(self) -> list["Formula"]:
        """The parts that `and` joins at the top."""
        return [Formula(clause) for clause in syntax.clauses(self.tree)]

    def listing(self) -> str:
        """Its text, with a line for each clause."""
        return "\nand ".join(syntax.text(each, syntax.CLAUSE) for each in syntax.clauses(self.tree))

    def fill(self, /, **values: float) -> "Formula":
        """With numbers in place of parameters."""
        for name in values.keys() - self.parameters:
            raise ValueError(f"{self} has no parameter ?{name}")
        return parse(syntax.text(syntax.filled(self.tree, values)))

    def robustness(self, signals: Signals, dt: float) -> Any:
        """At time zero: positive if it holds, and negative if not. A float, or one per trace."""
        traces = self._traces(signals, dt)
        return traces.unbatched(Evaluation(traces).at_start(self.tree))

    def satisfied(self, signals: Signals, dt: float) -> Any:
        """Whether it holds at time zero. Unlike a robustness of zero, this tells < from <=."""
        traces = self._traces(signals, dt)
        return traces.unbatched(Evaluation(traces, boolean=True).at_start(self.tree) > 0)

    def explain(self, signals: Signals, dt: float) -> Verdict:
        """When and why each clause failed, on one trace."""
        return verdict(syntax.clauses(self.tree), self._traces(signals, dt))

    def monitor(self, dt: float, size: int | None = None) -> Monitor:
        """For an episode that is still running, or for `size` of them."""
        return Monitor(self.tree, dt, size)

    def _traces(self, signals: Signals, dt: float) -> Traces:
        return traces_of(signals, dt, self.signals)


def parse(text: "str | Formula") -> Formula:
    """Read a formula such as `always(force <= 15) and eventually[0,2](dirt < 0.05)`."""
    if isinstance(text, Formula):
        return text
    formula = Formula(tree_of(text))
    if not formula.signals:
        raise ValueError(f"{formula} speaks of no signal")
    return formula
