"""The most robust point of a box, as a mixed-integer linear programme for SciPy's HiGHS."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from guiderail.stl.traces import Array
from guiderail.stl.unrolling import Circuit, Inequality, Scenario

TOLERANCE = 1e-6
"""The least margin that counts, in the signals' units: the solver's own arithmetic is no finer."""

_GAP, _INFEASIBLE = 0.02, 2


def _margins(scenario: Scenario, point: Array) -> Callable[[Circuit], float]:
    @cache
    def value(part: Circuit) -> float:
        if isinstance(part, Inequality):
            row, constant = scenario(part)
            return float(row @ point + constant)
        if part.all:
            return min(map(value, part.options), default=math.inf)
        return max(map(value, part.options), default=-math.inf)

    return value


def margin(circuit: Circuit, scenario: Scenario, point: Array) -> float:
    """The circuit's robustness at a point."""
    return _margins(scenario, point)(circuit)


def nearest(circuit: Circuit, scenario: Scenario, point: Array, target: Array) -> Array:
    """The nearest to `target`, in the 1-norm, that keeps the choices and margin of `point`."""
    value, pending, kept = _margins(scenario, point), [circuit], dict[Circuit, None]()
    while pending:
        if (part := pending.pop()) not in kept and not isinstance(part, Inequality):
            pending += part.options if part.all else [max(part.options, key=value)]
        kept[part] = None
    terms = [scenario(part) for part in kept if isinstance(part, Inequality)]
    if not (terms := [(row, constant) for row, constant in terms if row.any()]):
        return target
    rows, constants = map(np.array, zip(*terms, strict=True))
    least = np.min(rows @ point + constants)
    # The unknowns are how far each entry lies above the target, and how far below.
    result = milp(
        np.ones(2 * len(point)),
        bounds=Bounds(0, np.r_[1 - target, 1 + target]),
        constraints=LinearConstraint(np.hstack([rows, -rows]), least - constants - rows @ target),
    )
    return target + np.subtract(*np.split(result.x, 2)) if result.success else point


def most_robust(
    circuit: Circuit, scenarios: Sequence[Scenario], size: int, seconds: float
) -> Array | None:
    """A point at which the circuit holds in every scenario, or None if there is none.

    Its margin is within 2% of the best, unless time ran out. An inequality that no unknown affects
    only has to be true.
    """
    programme = _Programme(size)
    for scenario in scenarios:
        programme.require(circuit, scenario)
    return programme.solve(seconds)


class _Programme:
    """The variables are the unknowns, the margin r, and a switch for each part of the circuit.

    A switch that is on forces its part to hold by r; only the options of an `any` need be integer.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._lows, self._integer = [*[-1.0] * size, TOLERANCE], [False] * (size + 1)
        self._logic: list[dict[int, float]] = []  # each is a sum that is at least zero
        self._inequalities: list[tuple[int, Array, float]] = []
        self._ceiling, self._impossible = math.inf, list[int]()

    def require(self, circuit: Circuit, scenario: Scenario) -> None:
        @cache
        def encode(part: Circuit) -> tuple[int, float]:
            """Its switch, and the most that its margin can be."""
            switch = len(self._lows)
            self._lows.append(0.0)
            self._integer.append(False)
            if isinstance(part, Inequality):
                row, constant = scenario(part)
                if not row.any():
                    most = math.inf if constant > 0 or not (constant or part.strict) else -math.inf
                else:
                    self._inequalities.append((switch, row, constant))
                    most = constant + np.abs(row).sum()
            else:
                options = dict(map(encode, part.options))
                if part.all:
                    self._logic += [{option: 1, switch: -1} for option in options]
                    most = min(options.values(), default=math.inf)
                else:
                    self._logic.append(dict.fromkeys(options, 1.0) | {switch: -1})
                    most = max(options.values(), default=-math.inf)
                    for option in options:
                        self._integer[option] = True
            self._impossible += [switch] * int(most < TOLERANCE)
            return switch, most

        root, most = encode(circuit)
        self._lows[root], self._ceiling = 1.0, min(self._ceiling, most)

    def solve(self, seconds: float) -> Array | None:
        if self._ceiling < TOLERANCE:
            return None
        if math.isinf(self._ceiling):
            return np.zeros(self._size)
        size, count = self._size, len(self._lows)
        highs, objective = np.ones(count), np.zeros(count)
        highs[size], highs[self._impossible], objective[size] = self._ceiling, 0, -1
        matrix = sparse.lil_array((len(self._logic) + len(self._inequalities), count))
        floors = np.zeros(matrix.shape[0])
        for line, (switch, row, constant) in enumerate(self._inequalities):
            # row·z + constant ≥ r − M·(1 − switch), with the least M that frees it
            big = max(self._ceiling - constant + np.abs(row).sum(), 0.0)
            matrix[line, [*range(size + 1), switch]] = [*row, -1, -big]
            floors[line] = -constant - big
        for line, terms in enumerate(self._logic, len(self._inequalities)):
            matrix[line, list(terms)] = list(terms.values())
        result = milp(
            objective,
            integrality=self._integer,
            bounds=Bounds(self._lows, highs),
            constraints=LinearConstraint(matrix.tocsr(), floors),
            options={"time_limit": max(seconds, 0.0), "mip_rel_gap": _GAP},
        )
        if result.status == _INFEASIBLE:
            return None
        if result.x is None:
            raise TimeoutError(
                f"the solver neither found inputs nor ruled them out: {result.message}"
            )
        return result.x[:size].clip(-1, 1)
