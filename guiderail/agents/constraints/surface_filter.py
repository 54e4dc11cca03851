"""A surface z = w·φ(x, y), with its uncertainty, from noisy positions of a tool that slides on it.

φ is a quadratic's terms, measured from the latest point, and w is the state of a Kalman filter: the
height, the slopes and the curvatures there. Moving to the next point is a linear step, in which the
curvatures drift. So it follows any smooth surface, and is exact for a plane or a paraboloid.

It reads positions alone. Differencing them for velocities would multiply their noise.
"""

import numpy as np

from guiderail.arrays import Floats, Mask

_SLOPE = 0.35  # the standard deviation of a slope before any touch
_ALOFT = 3.5  # standard deviations above the surface, from where a point may be off it


def _terms(offsets: Floats) -> Floats:
    """φ and its derivatives by x and by y, (..., 3, 6), at level `offsets`, (..., 2)."""
    x, y = np.moveaxis(offsets, -1, 0)
    one, zero = np.ones_like(x), np.zeros_like(x)
    rows = [
        [one, x, y, x * x / 2, x * y, y * y / 2],
        [zero, one, zero, x, y, zero],
        [zero, zero, one, zero, x, y],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


class SurfaceFilter:
    """For `size` surfaces at once, none steeper than about 45°.

    `noise` is that of a position, in metres. Before any touch it expects a dome whose curvature is
    `convexity` ± `bend` per metre; with both at zero it fits a plane. `drift` is by how much a
    curvature changes over a metre of travel, as a random walk.
    """

    def __init__(
        self, size: int, noise: float, bend: float, convexity: float = 0.0, drift: float = 0.0
    ) -> None:
        self._noise, self._drift = noise, np.diag([0, 0, 0, 1, 0.5, 1]) * drift**2
        self._first_mean = np.array([0, 0, 0, -convexity, 0, -convexity])
        self._first_covariance = np.diag([1, _SLOPE, _SLOPE, bend, bend / 1.5, bend]) ** 2
        self.mean, self.covariance = np.zeros((size, 6)), np.zeros((size, 6, 6))
        self.origin, self.samples = np.zeros((size, 2)), np.zeros(size, int)
        self.reset(np.ones(size, bool))

    def reset(self, where: Mask) -> None:
        self.mean[where], self.covariance[where] = self._first_mean, self._first_covariance
        self.samples[where] = 0

    def update(self, positions: Floats, touching: Mask) -> None:
        """With the tool's positions, (n, 3). One far above the surface counts for less."""
        offsets = (positions[:, :2] - self.origin) * (self.samples > 0)[:, None]
        step = np.tile(np.eye(6), (len(offsets), 1, 1))
        step[:, :3], self.origin = _terms(offsets), positions[:, :2].astype(float)
        self.mean = np.matvec(step, self.mean)
        travel = np.linalg.norm(offsets, axis=1)[:, None, None]
        self.covariance = step @ self.covariance @ step.mT + travel * self._drift

        # Noise in x and y shows as a height, on a slope.
        noise = self._noise**2 * (1 + np.vecdot(self.mean[:, 1:3], self.mean[:, 1:3]))
        above, variance = positions[:, 2] - self.mean[:, 0], self.covariance[:, 0, 0] + noise
        variance *= np.maximum(above / np.sqrt(variance) / _ALOFT, 1)
        gain = self.covariance[:, 0] * (touching / variance)[:, None]
        self.mean += gain * above[:, None]
        self.covariance -= gain[:, :, None] * self.covariance[:, None, 0]
        self.samples += touching

    def at(self, places: Floats) -> tuple[Floats, Floats]:
        """Heights, (n, k), and upward unit normals, (n, k, 3), above level `places`, (n, k, 2)."""
        found = np.matvec(_terms(places - self.origin[:, None]), self.mean[:, None])
        normals = np.concatenate([-found[..., 1:], np.ones_like(found[..., :1])], axis=-1)
        return found[..., 0], normals / np.linalg.norm(normals, axis=-1, keepdims=True)

    def spread(self, ahead: Floats) -> Floats:
        """The standard deviation of the latest point's tangent plane, a level step `ahead` of it.

        That is (..., n, 2), and this is (..., n).
        """
        along = np.insert(ahead, 0, 1, axis=-1)
        variances = np.vecdot(along, np.matvec(self.covariance[:, :3, :3], along))
        return np.sqrt(variances.clip(min=0))
