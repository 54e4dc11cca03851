"""Inputs under which a linear system satisfies a formula, whatever a bounded disturbance does.

First each inequality is tightened by the worst that the disturbance can do to it (Sadraddini and
Belta, 2015). That can ask too much of an `or`, so if it fails, planner and disturbance take turns
until one of them has no answer (Raman et al., 2015).
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from guiderail.stl.formula import Formula, parse
from guiderail.stl.traces import Array, check_period
from guiderail.stl.unrolling import Inequality, Scenario, unroll

MAX_STEPS = 500
_MOST_GROWTH = 1e6  # of a state over the steps, beyond which the solver's answers cannot be trusted


class LinearSystem:
    """x′ = A·x + B·u + E·w every `dt` seconds, with each of u and w in a box.

    `states` and `inputs` name the entries of x and u, and are the signals. A bound is a (low, high)
    of numbers, or of one number per entry. E defaults to the identity.
    """

    def __init__(
        self,
        a: ArrayLike,
        b: ArrayLike,
        *,
        dt: float,
        states: Sequence[str],
        inputs: Sequence[str],
        input_bounds: tuple[ArrayLike, ArrayLike],
        disturbance_bounds: tuple[ArrayLike, ArrayLike] = (0.0, 0.0),
        e: ArrayLike | None = None,
    ) -> None:
        self.dt, self.names, size = check_period(dt), [*states, *inputs], len(states)
        if len(set(self.names)) < len(self.names):
            raise ValueError(f"the states and inputs need different names, got {self.names}")
        e = np.eye(size) if e is None else e
        self.a, self.b = _shaped("a", a, (size, size)), _shaped("b", b, (size, len(inputs)))
        self.e = _shaped("e", e, (size, np.shape(e)[-1] if np.ndim(e) == 2 else 1))
        self.input_box = _box("input_bounds", input_bounds, len(inputs))
        self.disturbance_box = _box("disturbance_bounds", disturbance_bounds, self.e.shape[1])

    def simulate(
        self, start: ArrayLike, inputs: ArrayLike, disturbances: ArrayLike = 0.0
    ) -> dict[str, Array]:
        """The signals, (steps + 1,), for (steps, m) inputs. The last input is held for the end."""
        commands = _shaped("inputs", inputs, (len(np.atleast_1d(inputs)), self.b.shape[1]))
        pushes = np.broadcast_to(disturbances, (len(commands), self.e.shape[1]))
        states = [_shaped("start", start, (len(self.a),))]
        for command, push in zip(commands, pushes, strict=True):
            states.append(self.a @ states[-1] + self.b @ command + self.e @ push)
        columns = np.hstack([states, np.vstack([commands, commands[-1]])]).T
        return dict(zip(self.names, columns, strict=True))


def _shaped(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Array:
    array = np.asarray(value, float)
    if array.shape != shape and not (array.shape == shape[:1] and shape[1:] == (1,)):
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    return array.reshape(shape)


def _box(name: str, bounds: tuple[ArrayLike, ArrayLike], size: int) -> tuple[Array, Array]:
    """Its centre, and its half-widths."""
    if not isinstance(bounds, Sequence | np.ndarray) or len(bounds) != 2:
        raise ValueError(f"{name} must be a pair (low, high), got {bounds}")
    low, high = (
        _shaped(name, end if np.ndim(end) else np.full(size, end), (size,)) for end in bounds
    )
    if (low > high).any():
        raise ValueError(f"{name} has a low above its high: {bounds}")
    return (low + high) / 2, (high - low) / 2


@dataclass(frozen=True, kw_only=True)
class Plan:
    inputs: Array
    """(steps, m)."""
    robustness: float
    """No disturbance within the bounds takes the robustness below this."""


def synthesize(
    formula: Formula | str,
    system: LinearSystem,
    start: ArrayLike,
    steps: int,
    *,
    seconds: float = 60.0,
) -> Plan | None:
    """Open-loop inputs that satisfy the formula under every disturbance, or None if there are none.

    Raises `TimeoutError` if it cannot tell within `seconds`.
    """
    from guiderail.stl.programme import margin, most_robust, nearest  # SciPy is slow to import

    if not 1 <= steps <= MAX_STEPS:
        raise ValueError(f"steps must be from 1 to {MAX_STEPS}, got {steps}")
    if np.log(np.abs(np.linalg.eigvals(system.a)).max().clip(min=1)) * steps > np.log(_MOST_GROWTH):
        raise ValueError(
            f"the system grows over {_MOST_GROWTH:,.0f}-fold in {steps} steps: take fewer, or "
            "stabilise it first, as A − B·K"
        )
    formula, deadline = parse(formula), time.monotonic() + seconds
    responses = _Responses(system, start, steps)
    formula.robustness(responses.nominal, system.dt)  # refuses what a monitor would
    wanted, unwanted = (
        unroll(formula.tree, system.names, steps + 1, system.dt, holds=holds)
        for holds in (True, False)
    )
    controls, pushes = responses.by_input.shape[-1], responses.by_disturbance.shape[-1]

    chosen = most_robust(wanted, [responses.tightened], controls, deadline - time.monotonic())
    if chosen is not None:
        chosen = nearest(wanted, responses.tightened, chosen, responses.idle)
        if (least := margin(wanted, responses.tightened, chosen)) >= 0:
            return Plan(inputs=responses.inputs(chosen), robustness=least + 0.0)

    scenarios = [responses.under(np.zeros(pushes))]
    while (left := deadline - time.monotonic()) > 0:
        if (chosen := most_robust(wanted, scenarios, controls, left)) is None:
            return None
        worst = most_robust(
            unwanted, [responses.after(chosen)], pushes, deadline - time.monotonic()
        )
        if worst is None:
            return Plan(inputs=responses.inputs(chosen), robustness=0.0)
        scenarios.append(responses.under(worst))
    raise TimeoutError(f"in {seconds:g} s, inputs were neither found nor ruled out")


class _Responses:
    """Every signal at every sample, as an affine function of inputs and disturbances in [−1, 1]."""

    def __init__(self, system: LinearSystem, start: ArrayLike, steps: int) -> None:
        self._system, self._steps = system, steps
        (middle, reach), (bias, spread) = system.input_box, system.disturbance_box
        self.idle = np.tile(-middle / reach.clip(min=1e-300), steps).clip(-1, 1)
        """The inputs that are nearest to zero."""
        self.nominal = system.simulate(start, np.tile(middle, (steps, 1)), bias)
        self._nominal = np.column_stack([*self.nominal.values(), np.ones(steps + 1)])
        states, width = len(system.a), len(system.names) + 1
        by_input = np.zeros((steps + 1, width, steps, len(reach)))
        by_disturbance = np.zeros((steps + 1, width, steps, len(spread)))
        for now in range(steps + 1):
            by_input[now, states:-1, min(now, steps - 1)] = np.diag(reach)
        for now in range(steps):
            for response, entry in (
                (by_input, system.b * reach),
                (by_disturbance, system.e * spread),
            ):
                response[now + 1, :states] = np.tensordot(system.a, response[now, :states], 1)
                response[now + 1, :states, now] = entry
        self.by_input = by_input.reshape(steps + 1, width, -1)
        self.by_disturbance = by_disturbance.reshape(steps + 1, width, -1)

    def inputs(self, point: Array) -> Array:
        middle, reach = self._system.input_box
        return middle + reach * point.reshape(self._steps, -1)

    def _terms(self, inequality: Inequality) -> tuple[Array, Array, float]:
        weights, now = inequality.weights, inequality.sample
        return (
            weights @ self.by_input[now],
            weights @ self.by_disturbance[now],
            float(weights @ self._nominal[now]),
        )

    def tightened(self, inequality: Inequality) -> tuple[Array, float]:
        by_input, by_disturbance, constant = self._terms(inequality)
        return by_input, constant - np.abs(by_disturbance).sum()

    def under(self, disturbances: Array) -> Scenario:
        """For the planner."""

        def scenario(inequality: Inequality) -> tuple[Array, float]:
            by_input, by_disturbance, constant = self._terms(inequality)
            return by_input, constant + by_disturbance @ disturbances

        return scenario

    def after(self, inputs: Array) -> Scenario:
        """For the disturbance."""

        def scenario(inequality: Inequality) -> tuple[Array, float]:
            by_input, by_disturbance, constant = self._terms(inequality)
            return by_disturbance, constant + by_input @ inputs

        return scenario
