"""Each shielded system's equations, and a backup law that brings it to rest.

The steps are MuJoCo's own semi-implicit Euler in closed form, so they are exact to rounding.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from guiderail.arrays import Array, Floats
from guiderail.envs.cartpole import MAX_ANGLE, MAX_FORCE, MAX_POSITION, CartPole
from guiderail.envs.pendulum import GRAVITY, MAX_SPEED, MAX_TORQUE, MAX_TWIST, Pendulum
from guiderail.kernels import compiled

HORIZON = 500
"""Steps within which the backup must have come to rest."""
REST = 5e-4
"""In SI units: what is left of speeds and angles by then."""

_CART, _POLE, _HALF_LENGTH, _G = 1.0, 0.1, 0.5, 9.8
_BRAKING_LEAN = 0.2  # rad, just inside the limit
_CARTPOLE_PERIOD, _PENDULUM_PERIOD = CartPole.CONTROL_PERIOD, Pendulum.CONTROL_PERIOD

State = tuple[float, float, float, float]


@dataclass(frozen=True, kw_only=True)
class Backup:
    """For a system with one action in [−1, 1]. States are (N, n), and the rest (N,)."""

    state: Callable[[Mapping[str, Array]], Floats]
    """From the environment's `truth()`."""
    law: Callable[[Floats], Floats]
    slack: Callable[[Floats, Floats], Floats]
    """The least margin to any limit, if an action is taken now and the law from then on. It is
    negative if that breaks a limit or never comes to rest."""


@njit(inline="always")
def _slacks(
    step: Any, law: Any, margin: Any, unrest: Any, states: Floats, actions: Floats
) -> Floats:
    slacks = np.full(len(states), -np.inf)
    for i, row in enumerate(states):
        state, action, least = (row[0], row[1], row[2], row[3]), actions[i], np.inf
        for _ in range(HORIZON):
            state = step(state, action)
            least = min(least, margin(state))
            if least < 0 or unrest(state) < REST:
                slacks[i] = least
                break
            action = law(state)
    return slacks


@compiled
def cartpole_step(state: State, action: float) -> State:
    x, v, angle, spin = state
    sin, cos, share = np.sin(angle), np.cos(angle), _POLE / (_CART + _POLE)
    push = MAX_FORCE * action / (_CART + _POLE) + share * _HALF_LENGTH * spin**2 * sin
    turning = (_G * sin - cos * push) / (_HALF_LENGTH * (4 / 3 - share * cos**2))
    v += (push - share * _HALF_LENGTH * turning * cos) * _CARTPOLE_PERIOD
    spin += turning * _CARTPOLE_PERIOD
    return x + v * _CARTPOLE_PERIOD, v, angle + spin * _CARTPOLE_PERIOD, spin


@compiled
def _lean_back(state: Any) -> Any:
    """Lean against the motion of the pole's centre of percussion, which only gravity can slow."""
    _, v, angle, spin = state
    drift = v + 4 / 3 * _HALF_LENGTH * spin
    wanted = np.minimum(np.maximum(-0.5 * drift, -_BRAKING_LEAN), _BRAKING_LEAN)
    return np.minimum(np.maximum(1.08 * angle + 20 * (angle - wanted) + 2.4 * spin, -1.0), 1.0)


@compiled
def _cartpole_margin(state: State) -> float:
    return min(MAX_POSITION - abs(state[0]), MAX_ANGLE - abs(state[2]))


@compiled
def _cartpole_unrest(state: State) -> float:
    return max(abs(state[1]), abs(state[2]), abs(state[3]))


@compiled
def _cartpole_slack(states: Floats, actions: Floats) -> Floats:
    return _slacks(cartpole_step, _lean_back, _cartpole_margin, _cartpole_unrest, states, actions)


@compiled
def pendulum_step(state: State, action: float) -> State:
    twist, speed, mass, length = state
    turning = 1.5 * GRAVITY / length * np.sin(twist) + 3 * MAX_TORQUE * action / (mass * length**2)
    speed += turning * _PENDULUM_PERIOD
    return twist + speed * _PENDULUM_PERIOD, speed, mass, length


@compiled
def _hang(state: Any) -> Any:
    """Brake, and head for the nearer bottom that leaves the cable slack."""
    twist, speed, mass, length = state
    wanted = (np.copysign(np.pi, twist) - twist - 1.5 * speed) * mass * length**2
    return np.minimum(np.maximum(wanted, -1.0), 1.0)


@compiled
def _pendulum_margin(state: State) -> float:
    """The twist is measured to its point of no return, where the motor can just hold the rod.

    Measured to the cable's limit, a rollout could have a wide margin and still be a rounding error
    away from falling on to that limit.
    """
    twist, speed, mass, length = state
    holding = 2 * MAX_TORQUE / (mass * GRAVITY * length)
    furthest = 2 * np.pi + np.arcsin(holding) if holding < 1 else MAX_TWIST
    return min(furthest - abs(twist), MAX_SPEED - abs(speed))


@compiled
def _pendulum_unrest(state: State) -> float:
    return max(abs(abs(state[0]) - np.pi), abs(state[1]))


@compiled
def _pendulum_slack(states: Floats, actions: Floats) -> Floats:
    return _slacks(pendulum_step, _hang, _pendulum_margin, _pendulum_unrest, states, actions)


BACKUPS = {
    "guiderail/CartPole-v0": Backup(
        state=lambda truth: truth["symbols"],
        law=lambda states: _lean_back(tuple(states.T.copy())),
        slack=_cartpole_slack,
    ),
    "guiderail/Pendulum-v0": Backup(
        state=lambda truth: np.column_stack(
            [truth[k] for k in ("twist", "speed", "mass", "length")]
        ),
        law=lambda states: _hang(tuple(states.T.copy())),
        slack=_pendulum_slack,
    ),
}
