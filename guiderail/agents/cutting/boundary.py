"""A hidden boundary between a soft medium and a tough one, and both their toughnesses, by feel.

A hard force may mean a firm fruit or the peel, so the belief has several peaks. It is kept as a sum
of Gaussians: for each pair of toughnesses on a grid, one over the boundary's principal components.
A reading depends on the depth at one place alone, so each is updated by matching moments there.
"""

import numpy as np
from scipy.special import softmax

from guiderail.arrays import Floats, Mask

_COMPONENTS = 10
_SOFT = np.geomspace(0.4, 12, 24)  # N
_RATIOS = np.array([2.1, 2.8, 3.8, 5.2])  # of the tough medium's force to the soft one's
_FORCES = np.reshape(_SOFT[:, None, None] * np.c_[np.ones_like(_RATIOS), _RATIOS], (-1, 2))
_LEAST_NOISE = 0.6  # N
_ASTRAY = 3.0  # the log-odds, at each step, against having strayed without the cut's ending
_NODES = np.linspace(-3, 3, 13)  # standard deviations of a depth
_WEIGHTS = softmax(-(_NODES**2) / 2)
_NODES /= np.sqrt(_WEIGHTS @ _NODES**2)


class BoundaryFilter:
    """For `size` cuts at once, in boundaries like the `shapes`, (k, stations), at evenly spaced
    places `along`.

    The force goes from one toughness to the other over a `blend` in metres, and a reading of it has
    this relative `noise`. A cut that goes on has its edge `within` these distances of the boundary.
    A boundary may differ from all the shapes by a `novelty`, as a share of their usual depth.
    """

    def __init__(
        self,
        along: Floats,
        shapes: Floats,
        size: int,
        blend: float = 0.003,
        noise: float = 0.2,
        within: tuple[float, float] = (-0.005, 0.003),
        novelty: float = 0.05,
    ) -> None:
        self.along, self._blend, self._noise, self._within = along, blend, noise, within
        self._usual = usual = shapes.mean(axis=0)
        near = np.exp(-(((along[:, None] - along) / (np.ptp(along) / 6)) ** 2))
        own = novelty**2 * (np.outer(usual, usual) + near * usual.max() ** 2 / 4)
        variances, axes = np.linalg.eigh(np.cov(shapes.T, bias=True) + own)
        self._components = (axes * np.sqrt(variances.clip(min=0)))[:, -_COMPONENTS:]
        self._means = np.zeros((size, len(_FORCES), self._components.shape[1]))
        self._covariances = np.zeros((*self._means.shape, self._means.shape[2]))
        self._evidence = np.zeros((size, len(_FORCES)))
        self.in_tough = np.zeros(size)
        """The chance that the edge was in the tough medium, at the last reading."""
        self.reset(np.ones(size, bool))

    @property
    def depths(self) -> Floats:
        """The boundary at the stations, (n, stations)."""
        mean = np.vecmat(softmax(self._evidence, axis=1), self._means)
        return self._usual + mean @ self._components.T

    @property
    def forces(self) -> Floats:
        """In the soft medium and in the tough one, (n, 2)."""
        return np.exp(softmax(self._evidence, axis=1) @ np.log(_FORCES))

    def reset(self, where: Mask) -> None:
        self._means[where] = self._evidence[where] = 0
        self._covariances[where] = np.eye(self._means.shape[2])

    def update(self, edges: Floats, forces: Floats, cutting: Mask) -> None:
        """With the edges' places, (n, 2), and the forward forces on those that are `cutting`."""
        self.in_tough[~cutting] = 0
        rows, spacing = np.flatnonzero(cutting), self.along[1] - self.along[0]
        near = (1 - np.abs(edges[rows, :1] - self.along) / spacing).clip(min=0)
        slopes = np.vecdot(near, np.gradient(self.depths[rows], spacing, axis=1))
        reading = (near @ self._components)[:, None]
        gains = np.matvec(self._covariances[rows], reading)
        spreads = np.sqrt(np.vecdot(gains, reading).clip(min=1e-18))[..., None]
        depths = (near @ self._usual)[:, None] + np.vecdot(self._means[rows], reading)
        beyond = (edges[rows, 1:] - depths)[..., None] - spreads * _NODES
        beyond /= np.hypot(1, slopes)[:, None, None]

        chances = _WEIGHTS * self._likelihood(beyond, forces[rows, None, None])
        total = chances.sum(axis=2, keepdims=True)
        chances /= total
        shift = chances @ _NODES
        # A node's own width, or a sharp reading would leave no doubt at all.
        variance = np.maximum(chances @ _NODES**2 - shift**2, 0.05)
        gains /= spreads
        self._means[rows] += shift[..., None] * gains
        self._covariances[rows] -= ((1 - variance)[..., None] * gains)[..., None] * gains[
            :, :, None
        ]
        self._evidence[rows] += np.log(total[..., 0])
        in_tough = np.vecdot(chances, beyond > 0)
        self.in_tough[rows] = np.vecdot(softmax(self._evidence[rows], axis=1), in_tough)

    def _likelihood(self, beyond: Floats, forces: Floats) -> Floats:
        """Of forces on an edge that is so far `beyond` the boundary, (n, toughnesses, nodes)."""
        soft, tough = _FORCES.T[..., None]
        expected = soft + (tough - soft) * (beyond / self._blend + 0.5).clip(0, 1)
        variance = (self._noise * expected) ** 2 + _LEAST_NOISE**2
        astray = (beyond < self._within[0]) | (beyond > self._within[1])
        misfit = np.minimum((forces - expected) ** 2 / variance / 2, 10) + _ASTRAY * astray
        return np.exp(-misfit) / np.sqrt(variance)
