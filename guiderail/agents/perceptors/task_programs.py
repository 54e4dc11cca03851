"""The programs that the benchmark's perceptors feed. They are the experts' own, over symbols."""

import numpy as np
from torch import Tensor

from guiderail.arrays import Array, Floats
from guiderail.envs.cartpole import linear_model
from guiderail.tasks.blocks.expert import fetch, on_the_fixed_map
from guiderail.tasks.cartpole.expert import regulate


def balance(symbols: Floats, told: Floats) -> Floats:
    """u = −K·(σ − σ*), the linear-quadratic regulator."""
    return regulate(symbols, told)


def balance_model(symbols: Tensor, actions: Tensor) -> Tensor:
    """σ' = A·σ + B·u, the model that the regulator was designed on."""
    transition, control = map(symbols.new_tensor, linear_model())
    return symbols @ transition.T + actions @ control.T


def go_to_pose(symbols: Array, told: Floats) -> int:
    """A* from the pose that it is given to the goal that it is told, around the wood."""
    *goal, wood_x, wood_y = told.astype(np.int64).tolist()
    return on_the_fixed_map(tuple(symbols.tolist()), (tuple(goal),), (wood_x, wood_y))


def collect_wood(symbols: Array) -> int:
    """A* from the pose that it is given to face the wood that it is given, then collect."""
    x, y, heading, wood_x, wood_y = symbols.tolist()
    return fetch((x, y, heading), (wood_x, wood_y))
