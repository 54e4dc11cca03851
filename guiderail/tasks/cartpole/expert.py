"""The cart-pole's expert, whose regulator the perceptors feed too."""

from functools import cache

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.cartpole import MAX_ANGLE, NEAR, CartPole, linear_model

_REACH = 2.2
"""m. From further off its set-point, the regulator would lean the pole almost to `MAX_ANGLE`."""


@cache
def lqr_gains() -> Floats:
    """K, (1, 4), which minimises Σ σᵀσ + u², with u the action, under the linear model."""
    from scipy.linalg import solve_discrete_are  # SciPy is slow to import

    a, b = linear_model()
    cost = solve_discrete_are(a, b, np.eye(len(a)), 1)
    return np.linalg.solve(1 + b.T @ cost @ b, b.T @ cost @ a)


def regulate(state: Floats, set_point: Floats) -> Floats:
    """u = −K·(σ − σ*), clipped, for states of (..., 4) and set-points of (..., 1)."""
    gains = lqr_gains()
    return np.minimum(np.maximum(set_point * gains[:, 0] - state @ gains.T, -1.0), 1.0)


def lqr(env: CartPole) -> Array:
    """A linear-quadratic regulator, on MuJoCo's own linearisation about rest."""
    state, reach = env.symbols(), _REACH * min(env.limits["max_angle"] / MAX_ANGLE, 1.0)
    inside = env.limits["track"] - NEAR / 2
    aim = env.set_point.clip(-inside, inside).clip(state[:, 0] - reach, state[:, 0] + reach)
    return regulate(state, aim[:, None]).astype(np.float32)
