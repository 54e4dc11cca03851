"""A task's specification under its limits, and scoring episodes against it as they are played."""

import math
from collections import defaultdict
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.core.conditions.limits import Limit, in_force
from guiderail.stl import Formula, parse, syntax
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.rollout import TimeStep
from guiderail.tasks.core.task import Task


def _moved_limits(task: Task) -> list[tuple[Limit, float]]:
    """Those that bound a signal and that an option has moved, each with its value."""
    options = task.all_options()
    declared = resolve_name(options["simulation"]).LIMITS
    values = in_force(declared, options.get("limits")).items()
    moved = [(declared[name], value) for name, value in values if value != declared[name].default]
    return [(limit, value) for limit, value in moved if limit.signal]


def _is_default(limit: Limit, signal: str, bound: float) -> bool:
    """Whether a bound on a signal is the limit as it is declared, to three digits or more."""
    default = math.nan if limit.default is None else limit.default
    return signal == limit.signal and math.isclose(bound, default, rel_tol=1e-3)


def formula_of(task: Task) -> Formula:
    """A clause `always(signal <= default)` follows its limit, and a limit without one gains one."""
    formula = parse(task.specification or "")
    for limit, value in _moved_limits(task):
        clauses, size = syntax.clauses(formula.tree), f"abs({limit.signal}) <="
        stated = [clause for clause in clauses if _states(clause, limit)]
        added = parse(f"always({size if limit.upper else f'{limit.signal} >='} {value!r})").tree
        clauses = [_bounded_by(each, value) if each in stated else each for each in clauses]
        formula = Formula(syntax.And((*clauses, *[added] * (not stated))))
    return parse(str(formula))


def gauges_of(task: Task) -> list[Gauge]:
    """An end of a gauge's good range that is a limit follows it."""
    moved = _moved_limits(task)

    def followed(signal: str, end: float) -> float:
        return next((value for limit, value in moved if _is_default(limit, signal, end)), end)

    return [
        replace(
            each, good=(followed(each.signal, each.good[0]), followed(each.signal, each.good[1]))
        )
        for each in task.gauges
    ]


def _states(clause: Any, limit: Limit) -> bool:
    match clause:
        case syntax.Always(_, syntax.Comparison(left, _, float(bound))):
            return any(
                _is_default(limit, name, bound) for name in syntax.names(left, syntax.Signal)
            )
    return False


def _bounded_by(clause: Any, value: float) -> Any:
    return replace(clause, operand=replace(clause.operand, right=value))


class SpecificationScorer:
    """Give it every time step. Without a formula it has no scores."""

    def __init__(self, formula: Formula | None) -> None:
        self._formula = formula
        self._batches: dict[str, list[Array]] = defaultdict(list)

    def update(self, timestep: TimeStep) -> None:
        if self._formula is None:
            return
        if timestep.actions is None:
            self._monitor = self._formula.monitor(timestep.envs.dt, timestep.envs.num_envs)
        self._monitor.update(timestep.envs.signals(), timestep.running)
        if timestep.last:
            self._batches["robustness"].append(self._monitor.robustness)
            self._batches["satisfied"].append(self._monitor.satisfied)

    def scores(self) -> dict[str, Array]:
        return {name: np.concatenate(batches) for name, batches in self._batches.items()}
