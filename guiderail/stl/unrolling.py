"""A formula over a fixed number of samples, as minima and maxima of linear inequalities."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias, assert_never

import numpy as np

from guiderail.stl import syntax
from guiderail.stl.semantics import samples_in
from guiderail.stl.syntax import Node, Term, Window
from guiderail.stl.traces import Array

MAX_SIZE = 300_000
"""Samples in all the windows that a formula opens."""
_MOST_ABSOLUTES = 8  # in one comparison, each of which doubles its inequalities


@dataclass(frozen=True, eq=False)
class Inequality:
    """weights · (the signals at `sample`, and a one) ≥ 0."""

    weights: Array
    sample: int
    strict: bool


@dataclass(frozen=True, eq=False)
class Junction:
    """All of the options, or any. One with no options is true, or false."""

    options: tuple["Circuit", ...]
    all: bool


Circuit: TypeAlias = Inequality | Junction
Scenario: TypeAlias = Callable[[Inequality], tuple[Array, float]]
"""An inequality's margin as row · z + constant, for the unknowns z in [−1, 1]."""
_Sum: TypeAlias = dict[syntax.Signal | syntax.Absolute | None, float]
"""Coefficients; that of None is the constant."""


def unroll(tree: Node, names: list[str], samples: int, dt: float, *, holds: bool = True) -> Circuit:
    """The formula at time zero, or its negation, with every `not` pushed into the inequalities."""
    size = 0

    def within(window: Window, now: int) -> range:
        first, last = samples_in(window.start, window.end, dt)
        return counted(range(now + first, min(now + last + 1, samples)))

    def counted(times: range) -> range:
        nonlocal size
        if (size := size + len(times)) > MAX_SIZE:
            raise ValueError(
                f"the formula's windows hold over {MAX_SIZE:,} samples in all: bound the inner "
                "ones, or take fewer steps"
            )
        return times

    @cache
    def at(node: Node, now: int, holds: bool) -> Circuit:
        match node:
            case syntax.Comparison():
                greater, lesser = node.sides if holds else node.sides[::-1]
                margin = _linear(syntax.Arithmetic(greater, "-", lesser))
                if (
                    sum(isinstance(part, syntax.Absolute) for part in syntax.walk(node))
                    > _MOST_ABSOLUTES
                ):
                    raise ValueError(f"a comparison may take abs() {_MOST_ABSOLUTES} times")
                return _cases(margin, names, now, strict=node.strict == holds)
            case syntax.Not(operand):
                return at(operand, now, not holds)
            case syntax.And(operands) | syntax.Or(operands):
                options = tuple(at(each, now, holds) for each in operands)
                return Junction(options, all=isinstance(node, syntax.And) == holds)
            case syntax.Implies(premise, conclusion):
                return Junction(
                    (at(premise, now, not holds), at(conclusion, now, holds)), not holds
                )
            case syntax.Always(window, operand) | syntax.Eventually(window, operand):
                options = tuple(at(operand, then, holds) for then in within(window, now))
                return Junction(options, all=isinstance(node, syntax.Always) == holds)
            case syntax.Until(holding, window, goal):
                return Junction(
                    tuple(
                        Junction((at(goal, then, holds), held(holding, now, then, holds)), holds)
                        for then in within(window, now)
                    ),
                    all=not holds,
                )
        assert_never(node)

    def held(node: Node, first: int, last: int, holds: bool) -> Circuit:
        return Junction(
            tuple(at(node, now, holds) for now in counted(range(first, last + 1))), all=holds
        )

    return at(tree, 0, holds)


def _cases(margin: _Sum, names: list[str], sample: int, *, strict: bool) -> Circuit:
    """k·|x| is the greater of ±k·x if k is positive, and the lesser if not."""
    for atom, factor in margin.items():
        if isinstance(atom, syntax.Absolute):
            rest = {each: value for each, value in margin.items() if each != atom}
            sums = (_added(rest, _linear(atom.operand), sign * factor) for sign in (1, -1))
            options = tuple(_cases(each, names, sample, strict=strict) for each in sums)
            return Junction(options, all=factor < 0)
    weights = [margin.get(atom, 0.0) for atom in (*map(syntax.Signal, names), None)]
    return Inequality(np.array(weights), sample, strict)


def _added(first: _Sum, second: _Sum, factor: float) -> _Sum:
    return {atom: first.get(atom, 0.0) + factor * second.get(atom, 0.0) for atom in first | second}


def _linear(term: Term) -> _Sum:
    match term:
        case float():
            return {None: term}
        case syntax.Signal() | syntax.Absolute():
            return {term: 1.0}
        case syntax.Negative(operand):
            return _added({}, _linear(operand), -1)
        case syntax.Arithmetic(left, operator, right):
            first, second = _linear(left), _linear(right)
            if operator in "+-":
                return _added(first, second, 1 if operator == "+" else -1)
            if set(second) == {None} and (operator == "*" or second[None]):
                return _added({}, first, second[None] if operator == "*" else 1 / second[None])
            if set(first) == {None} and operator == "*":
                return _added({}, second, first[None])
    raise ValueError(f"synthesis needs terms that are linear, and {syntax.text(term)} is not")
