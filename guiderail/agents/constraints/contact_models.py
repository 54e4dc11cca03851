"""Surfaces that are fitted as the tool slides, one for each episode of a batch."""

from typing import Protocol

import numpy as np

from guiderail.agents.constraints import polynomials
from guiderail.agents.constraints.solvers import eigen_rows
from guiderail.arrays import Floats, Mask
from guiderail.envs.wipe.dirt import SPONGE_RADIUS


class ContactModel(Protocol):
    def forget(self, starting: Mask) -> None: ...

    def add(self, sliding: Mask, positions: Floats, velocities: Floats) -> None:
        """Take in one sample, (N, 3), for each episode whose tool was `sliding`."""

    def normals(self, positions: Floats) -> Floats:
        """Upward unit normals, (N, k, 3), for a tool at `positions`, (N, k, 3)."""


class Plane:
    """A constant constraint, by the exact minimiser of the null-space objective."""

    def __init__(self, batch_size: int) -> None:
        self.scatter = np.zeros((batch_size, 3, 3))

    def forget(self, starting: Mask) -> None:
        self.scatter[starting] = 0

    def add(self, sliding: Mask, positions: Floats, velocities: Floats) -> None:
        self.scatter[sliding] += velocities[sliding, :, None] * velocities[sliding, None, :]

    def normals(self, positions: Floats) -> Floats:
        fitted = eigen_rows(self.scatter, rank=1)
        return np.broadcast_to(fitted * np.copysign(1, fitted[..., 2:]), positions.shape)


# h(u) = u_z + w·φ(u), with u measured from the first point of contact. Fixing the weight of u_z
# rules out h = 0, and makes ∇h·v = 0 a linear regression.
# The terms xz and yz are left out: they let noise shrink the gradient instead of turning it.
_POWERS = np.array([p for p in polynomials.exponents(3, 2) if p[2] != 1 or p.sum() == 1])
_FITTED = ~(_POWERS == (0, 0, 1)).all(axis=1)
_NOISE = 0.003  # m/s by which a sliding tool's velocity leaves the surface
_SLOPE = 1.0  # prior standard deviation of the first-order weights


class Quadric:
    """The level set of a quadratic, by Bayesian regression on ∇h(x)·v = 0.

    The prior decides only what the strokes so far have not shown. It is a dome whose curvature is
    `convexity`, give or take `bend`, both per metre.
    """

    def __init__(self, batch_size: int, bend: float, convexity: float) -> None:
        deviations = np.where(_POWERS[_FITTED].sum(axis=1) == 1, _SLOPE, bend / 2)
        self._prior = np.diag((_NOISE / deviations) ** 2)
        self._gram = np.tile(self._prior, (batch_size, 1, 1))
        self._expected = np.where(_FITTED, convexity / 2 * (_POWERS.max(axis=1) == 2), 1.0)
        self._prior_pull = self._prior @ self._expected[_FITTED]
        self._pull = np.tile(self._prior_pull, (batch_size, 1))
        self._origin = np.zeros((batch_size, 3))
        self._empty = np.ones(batch_size, bool)
        self._weights = np.tile(self._expected, (batch_size, 1))

    def forget(self, starting: Mask) -> None:
        self._gram[starting], self._pull[starting] = self._prior, self._prior_pull
        self._empty[starting], self._weights[starting] = True, self._expected

    def add(self, sliding: Mask, positions: Floats, velocities: Floats) -> None:
        first = sliding & self._empty
        self._origin[first], self._empty[first] = positions[first], False
        slopes = polynomials.gradients(positions - self._origin, _POWERS[_FITTED])
        terms = np.vecdot(slopes, velocities[:, None]) * sliding[:, None]
        self._gram += terms[:, :, None] * terms[:, None]
        self._pull -= terms * velocities[:, 2:]
        self._weights[:, _FITTED] = np.linalg.solve(self._gram, self._pull[..., None])[..., 0]

    def normals(self, positions: Floats) -> Floats:
        gradient = self._gradient(positions)
        return gradient / np.linalg.norm(gradient, axis=-1, keepdims=True)

    def normals_at(self, places: Floats) -> Floats:
        """Unit normals, (N, k, 3), where the sponge would touch at `places`, (N, k, 2)."""
        # h describes the sponge's centre, which stands a radius off the place along the normal.
        centres = np.dstack([places, np.broadcast_to(self._origin[:, 2:], places.shape[:2])])
        for _ in range(8):
            gradient = self._gradient(centres)
            normals = gradient / np.linalg.norm(gradient, axis=-1, keepdims=True)
            terms = polynomials.monomials(centres - self._origin[:, None], _POWERS)
            off = np.vecdot(terms, self._weights[:, None]) / gradient[..., 2].clip(min=0.2)
            centres[..., 2] -= off.clip(-0.05, 0.05)
            centres[..., :2] = places + SPONGE_RADIUS * normals[..., :2]
        return normals

    def curvatures(self, positions: Floats) -> Floats:
        """Principal curvatures under the tool, (N, 2), largest first; a dome's are positive."""
        gradient = self._gradient(positions[:, None])
        hessian = self._gradient(positions[:, None] + np.eye(3)) - gradient
        tangents = np.linalg.svd(gradient).Vh[:, 1:]
        centre = np.linalg.eigvalsh(tangents @ hessian @ tangents.mT)[:, ::-1]
        centre = centre / np.linalg.norm(gradient, axis=2)
        return centre / (1 - SPONGE_RADIUS * centre)

    def _gradient(self, points: Floats) -> Floats:
        slopes = polynomials.gradients(points - self._origin[:, None], _POWERS)
        return np.einsum("nf,nkfd->nkd", self._weights, slopes)
