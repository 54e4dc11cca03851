"""The tightest parameters of a template that demonstrations still satisfy."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

import numpy as np

from guiderail.stl import syntax
from guiderail.stl.formula import Formula, parse
from guiderail.stl.semantics import Evaluation
from guiderail.stl.syntax import Node, Placeholder, Term
from guiderail.stl.traces import Array, Signals, Traces, traces_of

_TAIL = 10  # demonstrations, the most extreme, from which a bound is extrapolated
_DIGITS = 3  # of the range of a term, to which its levels are rounded


class Unsatisfiable(ValueError):
    """No values make the template hold."""


@dataclass(frozen=True)
class _Role:
    looser: int
    """+1 if a greater value is easier to satisfy, and −1 if a smaller one is."""
    term: Term | None
    """What it is compared with; None for a time."""


def tightest(template: Formula | str, signals: Signals, dt: float, *, risk: float = 0.0) -> Formula:
    """Fill in a template such as `eventually[0,?time](dirt <= ?level)`.

    Each parameter in turn is made as tight as every trace allows, with the later ones left loose:
    first the levels, from left to right, and then the times.

    With n traces, a new one breaks each such bound with a chance of 1/(n + 1). A `risk` sets the
    bounds so that this chance, for the whole formula, is about `risk` instead.
    """
    formula = parse(template)
    return tighten(formula, traces_of(signals, dt, formula.signals), risk)


def check_risk(risk: float) -> None:
    if not 0 <= risk < 1:
        raise ValueError(f"risk must be a share from 0 up to 1, got {risk}")


def tighten(template: Formula, traces: Traces, risk: float) -> Formula:
    check_risk(risk)
    roles = dict[str, _Role]()
    for name, role in _roles(template.tree, 1):
        if (known := roles.setdefault(name, role)).looser != role.looser:
            raise ValueError(f"?{name} loosens one part of the template as it tightens another")
        if known != role:
            raise ValueError(f"?{name} stands for two different things: give each its own name")
    if not roles:
        raise ValueError(f"{template} has no parameter: write one as in always(force <= ?limit)")

    grids = {name: _grid(role, traces) for name, role in roles.items()}
    values = {name: np.full(len(traces.lengths), grid[-1]) for name, grid in grids.items()}
    for name in sorted(roles, key=lambda name: roles[name].term is None):
        role, grid = roles[name], grids[name]
        places = _first_satisfying(template.tree, traces, values, name, grid)
        needs = role.looser * np.append(grid, role.looser * np.inf)[places]
        bound = role.looser * (_covering(needs, risk / len(roles)) if risk else needs.max())
        if not math.isfinite(bound):
            raise Unsatisfiable(
                f"{template} fails on {np.isinf(needs).sum()} of {len(needs)} traces whatever its "
                f"parameters; the first is number {np.isinf(needs).argmax()}"
            )
        values[name][:] = _tidy(bound, role, traces.dt, grid, outward=risk > 0)
    return template.fill(**{name: each[0] for name, each in values.items()})


def _roles(node: Node, sign: int) -> Iterator[tuple[str, _Role]]:
    """`sign` is −1 under a negation."""
    match node:
        case syntax.Comparison():
            for side, other, looser in ((*node.sides, sign), (*node.sides[::-1], -sign)):
                if isinstance(side, Placeholder) and not syntax.names(other, Placeholder):
                    yield side.name, _Role(looser, other)
                elif syntax.names(side, Placeholder):
                    raise ValueError(
                        f"in {syntax.text(node)}, one parameter must stand alone on one side"
                    )
        case syntax.Window(start, end):
            for bound, looser in ((start, -sign), (end, sign)):
                if isinstance(bound, Placeholder):
                    yield bound.name, _Role(looser, None)
        case _:
            for place, part in enumerate(syntax.parts(node)):
                # A wider window helps `eventually` and `until`, and hinders `always`.
                opposed = (
                    isinstance(node, syntax.Not | syntax.Implies | syntax.Always) and not place
                )
                yield from _roles(part, -sign if opposed else sign)


def _grid(role: _Role, traces: Traces) -> Array:
    """Every value at which the truth can change, from the tightest to the loosest."""
    if role.term is None:
        return (np.arange(traces.shape[1]) * traces.dt)[:: role.looser]
    with np.errstate(all="ignore"):
        seen = np.broadcast_to(Evaluation(traces).term(role.term), traces.shape)
    traces.refuse_nan(syntax.text(role.term), seen)
    seen = np.unique(seen[traces.inside])
    # The next float too, for a strict comparison.
    return np.union1d(seen, np.nextafter(seen, role.looser * np.inf))[:: role.looser]


def _first_satisfying(
    tree: Node, traces: Traces, values: dict[str, Array], name: str, grid: Array
) -> Array:
    """For each trace, by bisection, the first place in the grid that it satisfies, or its end."""
    low, high = np.full(len(traces.lengths), -1), np.full(len(traces.lengths), len(grid))
    while (undecided := high - low > 1).any():
        middle = (low + high) // 2
        evaluation = Evaluation(traces, True, values | {name: grid[middle]})
        holds = evaluation.at_start(tree) > 0
        low, high = (
            np.where(undecided & ~holds, middle, low),
            np.where(undecided & holds, middle, high),
        )
    return high


def _covering(needs: Array, risk: float) -> float:
    """What a new trace's need exceeds with a chance of `risk`.

    That is a rank among the needs, whatever their distribution, if there are at least 1/risk of
    them. With fewer it lies beyond the greatest, and an exponential tail is assumed.
    """
    ranked, count = np.sort(needs)[::-1], len(needs)
    if (rank := math.floor(risk * (count + 1))) >= 1 or np.isinf(ranked[0]):
        return float(ranked[max(rank - 1, 0)])
    if count == 1:
        raise ValueError("one trace cannot show how traces vary: give more, or a risk of zero")
    tail = min(_TAIL, count - 1)
    excess = np.sum(ranked[:tail] - ranked[tail])
    # Past the (m + 1)th of n, a new one lies beyond x with a chance of (m + 1)/(n + 1)·(1 + x/S)⁻ᵐ.
    beyond = excess * (((tail + 1) / (count + 1) / risk) ** (1 / tail) - 1)
    return float(max(ranked[tail] + beyond, ranked[0]))


def _tidy(bound: float, role: _Role, dt: float, grid: Array, *, outward: bool) -> float:
    """A time as a whole number of samples, and a level that has slack as a few digits."""
    if role.term is None:
        samples = role.looser * math.ceil(role.looser * bound / dt - 1e-6)
        return float(f"{max(samples, 0) * dt:.12g}")
    rounding = ROUND_CEILING if role.looser > 0 else ROUND_FLOOR
    return rounded(bound, grid, rounding) if outward else bound


def rounded(level: float, values: Array, rounding: str = ROUND_HALF_EVEN) -> float:
    """To as many decimals as tell the `values` apart, however far from zero those lie."""
    finite = values[np.isfinite(values)]
    if not (finite.size and (spread := np.ptp(finite)) > 4 * np.spacing(abs(level))):
        return float(level) + 0.0  # never −0
    exact = Decimal(repr(float(level)))
    decimals = _DIGITS - 1 - math.floor(math.log10(spread))
    return float(exact.scaleb(decimals).to_integral_value(rounding).scaleb(-decimals)) + 0.0
