"""A surface, with its uncertainty, from noisy positions of a tool that slides on it.

    z + r·(z − z₀)²/2 = w·φ(x, y),    where z₀ is the height of the first touch

φ is a quadratic's terms, measured from the latest point, and w and r are the state of a Kalman
filter. Moving to the next point is a linear step, in which the curvatures drift. So it follows any
smooth surface, and is exact for a plane, a paraboloid, a sphere or a lying cylinder.

It never differences positions, which would multiply their noise. Measured velocities may be added.
"""

import numpy as np

from guiderail.arrays import Floats, Mask

_SLOPE = 0.35  # the standard deviation of a slope before any touch
_STEEPEST = 0.3  # the cosine of a slope: a sphere's height has no value past its side
_BRISK = 4.0  # standard deviations of a velocity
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
    curvature changes over a metre of travel, as a random walk. `roundness` is the r that it
    expects, to within a third: zero for a paraboloid, and about the curvature for a sphere.
    """

    def __init__(
        self,
        size: int,
        noise: float,
        bend: float,
        convexity: float = 0.0,
        drift: float = 0.0,
        roundness: float = 0.0,
    ) -> None:
        self._noise, self._drift = noise, np.diag([0, 0, 0, 1, 0.5, 1, 0]) * drift**2
        self._first_mean = np.array([0, 0, 0, -convexity, 0, -convexity, roundness])
        spreads = [1, _SLOPE, _SLOPE, bend, bend / 1.5, bend, roundness / 3]
        self._first_covariance = np.diag(spreads) ** 2
        self.mean, self.covariance = np.zeros((size, 7)), np.zeros((size, 7, 7))
        self.origin, self.samples = np.zeros((size, 2)), np.zeros(size, int)
        self._first_height, self._reading = np.zeros(size), np.tile(np.eye(7)[0], (size, 1))
        self.reset(np.ones(size, bool))

    def hold(self, normal: Floats) -> None:
        """From each reset on, keep the slope at that of this normal, and only follow the height."""
        self._first_mean = np.r_[0, -normal[:2] / normal[2], 0, 0, 0, 0]
        self._first_covariance = np.diag(np.eye(7)[0])
        self._drift = self._first_covariance * _SLOPE * self._noise

    def reset(self, where: Mask) -> None:
        self.mean[where], self.covariance[where] = self._first_mean, self._first_covariance
        self.samples[where] = 0

    def update(self, positions: Floats, touching: Mask) -> None:
        """With the tool's positions, (n, 3). One far above the surface counts for less."""
        offsets = (positions[:, :2] - self.origin) * (self.samples > 0)[:, None]
        step = np.tile(np.eye(7), (len(offsets), 1, 1))
        step[:, :3, :6], self.origin = _terms(offsets), positions[:, :2].astype(float)
        self.mean = np.matvec(step, self.mean)
        travel = np.linalg.norm(offsets, axis=1)[:, None, None]
        self.covariance = step @ self.covariance @ step.mT + travel * self._drift

        # Noise in x and y shows as a height, on a slope.
        noise = self._noise**2 * (1 + np.vecdot(self.mean[:, 1:3], self.mean[:, 1:3]))
        self._first_height = np.where(self.samples > 0, self._first_height, positions[:, 2])
        self._reading[:, 6] = -((positions[:, 2] - self._first_height) ** 2) / 2
        self._observe(self._reading, positions[:, 2], noise, touching)
        self.samples += touching

    def update_velocity(self, velocities: Floats, noise: float, sliding: Mask) -> None:
        """With the tool's velocities at the latest points, (n, 3), whose `noise` is in m/s."""
        reading = np.zeros_like(self.mean)
        reading[:, 1:3] = velocities[:, :2]
        reading[:, 6] = -velocities[:, 2] * (self.mean[:, 0] - self._first_height)
        # A speed within the noise would pass for a level motion.
        sliding = sliding & (np.linalg.norm(velocities, axis=1) > _BRISK * noise)
        self._observe(reading, velocities[:, 2], noise**2, sliding)

    def _observe(self, reading: Floats, rising: Floats, noise: Floats | float, where: Mask) -> None:
        towards, above = np.matvec(self.covariance, reading), rising - np.vecdot(self.mean, reading)
        variance = np.vecdot(towards, reading) + noise
        variance *= np.maximum(above / np.sqrt(variance) / _ALOFT, 1)
        gain = towards * (where / variance)[:, None]
        self.mean += gain * above[:, None]
        self.covariance -= gain[:, :, None] * towards[:, None]

    def at(self, places: Floats) -> tuple[Floats, Floats]:
        """Heights, (n, k), and upward unit normals, (n, k, 3), above level `places`, (n, k, 2)."""
        found = np.matvec(_terms(places - self.origin[:, None]), self.mean[:, None, :6])
        rise = found[..., 0] - self._first_height[:, None]
        upright = np.sqrt((1 + 2 * self.mean[:, 6:] * rise).clip(min=_STEEPEST**2))
        normals = np.concatenate([-found[..., 1:], upright[..., None]], axis=-1)
        heights = self._first_height[:, None] + 2 * rise / (1 + upright)
        return heights, normals / np.linalg.norm(normals, axis=-1, keepdims=True)

    def spread(self, ahead: Floats) -> Floats:
        """The standard deviation of the latest point's tangent plane, a level step `ahead` of it.

        That is (..., n, 2), and this is (..., n).
        """
        along = np.broadcast_to(self._reading, (*ahead.shape[:-1], 7)).copy()
        along[..., 1:3] = ahead
        variances = np.vecdot(along, np.matvec(self.covariance, along))
        return np.sqrt(variances.clip(min=0))
