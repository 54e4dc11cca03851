"""Where a reset puts the objects."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.core.parameters import Parameter

NEAREST = 0.12
"""m between two objects."""
_USUAL = np.array([(0.6, 0.0), (0.56, -0.17), (0.42, -0.24), (0.42, 0.24), (0.56, 0.17), (0.42, 0)])
_SPOTS = np.array(list(product((0.43, 0.59), (-0.24, -0.08, 0.08, 0.24))))
_PLAY, _SCATTER, _DRIFT = 0.005, 0.012, 0.03  # m
_REACH = ((0.38, -0.29), (0.64, 0.29))  # m: where the lens can look straight down
_MIDDLE = ((0.41, -0.22), (0.61, 0.22))  # m: 60% of that area, which still has room for six
_ROOM = 0.13  # m: nearer, the expert may slow down over a neighbour of its goal, which is a visit
_CELL = 0.005  # m, a quarter of a pixel


@dataclass(frozen=True, kw_only=True)
class Places(Parameter):
    """Under the shifted split, objects take any of the spots of a grid, which itself moves."""

    def bounds(self, split: str) -> list[Floats]:
        if split == "standard":
            return super().bounds(split)
        return [np.full(len(_SPOTS) + _USUAL.size + 2, end) for end in (-1.0, 1.0)]

    def values(self, numbers: Floats, split: str) -> Array:
        if split == "standard":
            return super().values(numbers, split)
        ranks, scatter, drift = np.split(numbers, [len(_SPOTS), -2], axis=1)
        spots = _SPOTS[ranks.argsort(axis=1)[:, : len(_USUAL)]]
        return spots + _SCATTER * scatter.reshape(spots.shape) + _DRIFT * drift[:, None]


@dataclass(frozen=True, kw_only=True)
class Scattered(Parameter):
    """Each object in turn takes any cell of the split's area that leaves room round the others."""

    def bounds(self, split: str) -> list[Floats]:
        return [np.zeros(self.shape[0]), np.ones(self.shape[0])]

    def values(self, numbers: Floats, split: str) -> Array:
        ends = zip(*np.array(self.range(split)), strict=True)
        sides = (np.linspace(low, high, round((high - low) / _CELL) + 1) for low, high in ends)
        x, y = (each.ravel() for each in np.meshgrid(*sides))
        places, free = np.zeros((*numbers.shape, 2)), np.ones((len(numbers), len(x)), bool)
        for i in range(self.shape[0]):
            counts = free.cumsum(axis=1, dtype=np.int16)
            cells = (counts > numbers[:, i, None] * counts[:, -1:]).argmax(axis=1)
            places[:, i] = np.c_[x[cells], y[cells]]
            free &= (x - x[cells, None]) ** 2 + (y - y[cells, None]) ** 2 >= _ROOM**2
        return places


LAYOUTS = {
    "fixed": Places(standard=(_USUAL - _PLAY, _USUAL + _PLAY), allowed=_REACH, shape=_USUAL.shape),
    "scattered": Scattered(standard=_MIDDLE, shifted=_REACH, allowed=_REACH, shape=_USUAL.shape),
}
