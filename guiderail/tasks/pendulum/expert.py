"""The pendulum's expert."""

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.pendulum import MAX_TORQUE, Pendulum


def three_laws(env: Pendulum) -> Array:
    """Pumps in energy, sheds any excess, and balances near the top: a proportional law for each."""
    torque = -np.vecdot(env.laws.gains[env.mode()], np.column_stack([env.angle, env.speed]))
    return (torque[:, None] / MAX_TORQUE).clip(-1, 1).astype(np.float32)
