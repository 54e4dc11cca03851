"""A hidden boundary between a soft medium and a tough one, and both their toughnesses, by feel.

A hard force may mean a firm fruit or the peel, so the belief has several peaks, and is kept as
particles. Each is a boundary, as weights on the principal components of some known ones, with the
logarithms of the force in the soft medium and of how many times tougher the other is. They are
renewed by Liu and West's (2001) kernel, which keeps their mean and covariance.
"""

import numpy as np
from scipy.special import softmax
from scipy.stats import norm, qmc

from guiderail.arrays import Floats, Mask

_PARTICLES, _COMPONENTS = 1024, 6
_FORCES = np.array([[np.log(3.5), 0.9], [np.log(2.7), 0.2]])  # each logarithm's mean and deviation
_LEAST_NOISE = 0.6  # N
_ASTRAY = 3.0  # the log-odds, at each step, against having strayed without the cut's ending
_KEPT = 0.92  # of a particle's distance from the mean, when it is renewed


class BoundaryFilter:
    """For `size` cuts at once, in boundaries like the `shapes`, (k, stations), at evenly spaced
    places `along`.

    The force goes from one toughness to the other over a `blend` in metres, and a reading of it has
    this relative `noise`. A cut that goes on has its edge `within` these distances of the boundary.
    """

    def __init__(
        self,
        along: Floats,
        shapes: Floats,
        size: int,
        blend: float = 0.003,
        noise: float = 0.2,
        within: tuple[float, float] = (-0.005, 0.003),
    ) -> None:
        self.along, self._blend, self._noise, self._within = along, blend, noise, within
        self._usual = shapes.mean(axis=0)
        # Each station has some doubt of its own too, for what no shape so far has shown.
        own = (blend / 4) ** 2 * np.exp(-(((along[:, None] - along) / (np.ptp(along) / 6)) ** 2))
        variances, axes = np.linalg.eigh(np.cov(shapes.T, bias=True) + own)
        self._components = (axes * np.sqrt(variances.clip(min=0)))[:, -_COMPONENTS:]
        # Every cut has the same draws, and so does not depend on the rest of its batch.
        self._draws = norm.ppf(qmc.Sobol(_COMPONENTS + 2, seed=0).random(_PARTICLES))
        self._particles = np.tile(self._draws, (size, 1, 1))
        self._evidence, self._renewals = np.zeros((size, _PARTICLES)), np.zeros(size, int)
        self._mean = np.zeros((size, _COMPONENTS + 2))
        self.in_tough = np.zeros(size)
        """The chance that the edge was in the tough medium, at the last reading."""

    @property
    def depths(self) -> Floats:
        """The boundary at the stations, (n, stations)."""
        return self._usual + self._mean[:, :-2] @ self._components.T

    @property
    def forces(self) -> Floats:
        """In the soft medium and in the tough one, (n, 2)."""
        return np.exp((_FORCES[:, 0] + _FORCES[:, 1] * self._mean[:, -2:]).cumsum(axis=1))

    def reset(self, where: Mask) -> None:
        self._particles[where] = self._draws
        self._evidence[where] = self._renewals[where] = self._mean[where] = 0

    def update(self, edges: Floats, forces: Floats, cutting: Mask) -> None:
        """With the edges' places, (n, 2), and the forward forces on those that are `cutting`."""
        self.in_tough[~cutting] = 0
        rows, spacing = np.flatnonzero(cutting), self.along[1] - self.along[0]
        edges, particles = edges[rows], self._particles[rows]
        near = (1 - np.abs(edges[:, :1] - self.along) / spacing).clip(min=0)
        slopes = np.vecdot(near, np.gradient(self.depths[rows], spacing, axis=1))
        depths = (near @ self._usual)[:, None] + np.matvec(
            particles[..., :-2], near @ self._components
        )
        beyond = (edges[:, 1:] - depths) / np.hypot(1, slopes)[:, None]

        soft, ratio = np.moveaxis(np.exp(_FORCES[:, 0] + _FORCES[:, 1] * particles[..., -2:]), 2, 0)
        expected = soft * (1 + (ratio - 1) * (beyond / self._blend + 0.5).clip(0, 1))
        variance = (self._noise * expected) ** 2 + _LEAST_NOISE**2
        astray = (beyond < self._within[0]) | (beyond > self._within[1])
        misfit = ((forces[rows, None] - expected) ** 2 / variance + np.log(variance)) / 2
        self._evidence[rows] -= misfit + _ASTRAY * astray
        chances = softmax(self._evidence[rows], axis=1)
        self._mean[rows] = np.vecmat(chances, particles)
        self.in_tough[rows] = np.vecdot(chances, beyond > 0)
        depleted = np.vecdot(chances, chances) > 2 / _PARTICLES
        for row, own in zip(rows[depleted], chances[depleted], strict=True):
            self._renew(row, own)

    def _renew(self, row: int, chances: Floats) -> None:
        apart = self._particles[row] - self._mean[row]
        root = np.linalg.cholesky((chances * apart.T) @ apart + 1e-9 * np.eye(apart.shape[1]))
        chosen = np.searchsorted(chances.cumsum(), (np.arange(_PARTICLES) + 0.5) / _PARTICLES)
        self._renewals[row] += 1
        fresh = np.random.default_rng(self._renewals[row]).permutation(self._draws) @ root.T
        self._particles[row] = (
            self._mean[row] + _KEPT * apart[chosen] + np.sqrt(1 - _KEPT**2) * fresh
        )
        self._evidence[row] = 0
