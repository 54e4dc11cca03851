"""The cart-pole's expert, whose regulator the perceptors feed too."""

from functools import cache

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.cartpole import CartPole, linear_model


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
    return regulate(env.symbols(), env.set_point[:, None]).astype(np.float32)
