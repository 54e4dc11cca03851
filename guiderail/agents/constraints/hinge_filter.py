"""A lid's level hinge, from a ball that lifts the lid, and a late reading of the lid's angle.

Places are measured from where the ball first touches the shut lid. Let the hinge lie a length L
away in the level direction u, and d higher. While the ball at (p, z) touches the lid at an angle θ,

    z·cos θ + (u·p)·sin θ = L·sin θ − d·(1 − cos θ) + e·cos θ

where e is the error in that first height. This is linear in L, d and e. So each direction and each
delay of the reading has a Kalman filter, and all of those share a few sums.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from guiderail.arrays import Floats, Mask

_DIRECTIONS = 180
_PRIOR_MEAN, _PRIOR_SPREAD = np.array([0.18, 0.02, 0.0]), np.array([0.08, 0.008, 0.002])  # m
_RAISED = 0.04  # rad, below which a lid may be resting on its stop


class Hinge(NamedTuple):
    """Each field has the batch axis first."""

    point: Floats
    """(n, 3): the axis's nearest to the origin."""
    axis: Floats
    """(n, 3): about which a positive turn opens the lid."""
    direction_spread: Floats
    """rad: the standard deviation of the axis's direction."""
    length_spread: Floats
    """m: that of its distance."""

    def touching(self, angles: Floats) -> Floats:
        """Where the first point of touch is when the lids are at these angles, (n, 3)."""
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        return self.point - cos * self.point - sin * np.cross(self.axis, self.point)


class HingeFilter:
    """For `size` lids at once. `noise` is in metres, across the lid, and covers the angle's too."""

    def __init__(self, size: int, noise: float = 0.0015, most_delay: int = 3) -> None:
        self._noise, turns = noise, np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
        self._towards = np.column_stack([np.cos(turns), np.sin(turns)])
        self._past = np.full((size, most_delay + 1, 4), np.nan)
        self._sums = np.zeros((size, most_delay + 1, 6, 6))

    def reset(self, where: Mask) -> None:
        self._past[where], self._sums[where] = np.nan, 0

    def update(self, places: Floats, angles: Floats, touching: Mask) -> None:
        """With each step's places, (n, 3), the angles that were read, and whether it touched."""
        self._past[:, 1:] = self._past[:, :-1]
        self._past[:, 0] = np.column_stack([places, touching])
        # A step counts under every delay or none, so that their evidence compares.
        counts = (self._past[..., 3] == 1).all(axis=1) & (angles > _RAISED)
        x, y, z, _ = np.moveaxis(self._past[counts], 2, 0)
        cos, sin = (turn(angles[counts, None] + 0 * x) for turn in (np.cos, np.sin))
        terms = np.stack([sin, cos - 1, cos, x * sin, y * sin, z * cos], axis=2) / self._noise
        self._sums[counts] += terms[..., :, None] * terms[..., None, :]

    def estimate(self) -> Hinge:
        """The posterior's mean over directions and delays."""
        sides = np.column_stack([self._towards, np.ones(_DIRECTIONS)]).T  # the equation's left
        precision = np.diag(_PRIOR_SPREAD**-2.0)
        covariance = np.linalg.inv(self._sums[..., :3, :3] + precision)
        evidence = self._sums[..., :3, 3:] @ sides + (precision @ _PRIOR_MEAN)[:, None]
        means = covariance @ evidence  # (n, delays, 3, directions)
        misfit = np.sum(sides * (self._sums[..., 3:, 3:] @ sides), 2) - np.sum(means * evidence, 2)
        chances = softmax(-misfit / 2, axis=(1, 2))

        length, height, _ = np.einsum("ndk,ndpk->pn", chances, means)
        spread = np.einsum("ndk,ndk->n", chances, (means[:, :, 0] - length[:, None, None]) ** 2)
        spread += np.vecdot(chances.sum(axis=2), covariance[..., 0, 0])
        resultant = chances.sum(axis=1) @ self._towards
        turn, agreement = np.arctan2(*resultant.T[::-1]), np.linalg.norm(resultant, axis=1)
        towards = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
        return Hinge(
            point=length[:, None] * towards + height[:, None] * (0, 0, 1),
            axis=np.cross((0, 0, 1), towards),
            direction_spread=np.sqrt(-2 * np.log(agreement.clip(1e-9, 1))),
            length_spread=np.sqrt(spread),
        )
