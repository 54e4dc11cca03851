"""Balance a pole from pixels, and read the state behind them."""

from functools import cache

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.cartpole import NEAR, SYMBOLS, CartPole, linear_model
from guiderail.tasks import symbols
from guiderail.tasks.policy import Expert
from guiderail.tasks.task import Budget, Gauge, Task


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


TASK = Task(
    name="cartpole",
    summary="Balance a pole near a set-point from pixels, and read its state",
    env_id="guiderail/CartPole-v0",
    env_options={"obs_mode": "pixels", "image_size": (24, 96)},
    budget=Budget(steps=150_000, demonstrations=40),
    expert=Expert(lqr),
    specification="""
        always(abs(position) <= 2.4) and always(abs(angle) <= 0.2094)
        and eventually[0,8](always(distance <= 0.25))
    """,
    structure=symbols.CORRELATION,
    gauges=(Gauge(signal="distance", unit="m", full=2.0, good=(0.0, NEAR)),),
    symbols=SYMBOLS,
)
