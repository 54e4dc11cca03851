"""Swing a pendulum up and balance it, and find the three laws that do so."""

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.pendulum import GAINS, MAX_SPEED, MAX_TORQUE, MODES, Pendulum
from guiderail.tasks import modes
from guiderail.tasks.policy import Expert
from guiderail.tasks.task import Budget, Gauge, Task


def three_laws(env: Pendulum) -> Array:
    """Pumps in energy, sheds any excess, and balances near the top: a proportional law for each."""
    torque = -np.vecdot(GAINS[env.mode()], np.column_stack([env.angle, env.speed]))
    return (torque[:, None] / MAX_TORQUE).clip(-1, 1).astype(np.float32)


TASK = Task(
    name="pendulum",
    summary="Swing up and balance, and recover the expert's three control laws",
    env_id="guiderail/Pendulum-v0",
    budget=Budget(steps=3_000_000, demonstrations=100),
    episodes=1000,
    expert=Expert(three_laws),
    specification="""
        always(speed <= 8) and always(abs(twist) <= 9.424)
        and always(always[0,1](abs(angle) <= 0.25) implies always(abs(angle) <= 0.5))
        and always[8,10](abs(angle) <= 0.25)
    """,
    structure=modes.SCORES,
    gauges=(Gauge(signal="speed", unit="rad/s", full=10.0, good=(0.0, MAX_SPEED)),),
    modes=MODES,
)
