"""The shapes that hold and stir a liquid, in metres, each about the z axis of its own frame."""

from dataclasses import dataclass

import numpy as np

from guiderail.arrays import Floats, Mask


@dataclass(frozen=True, kw_only=True)
class Solid:
    """A tube, or with no `inner` radius a disc or a rod. Its edges are rounded by `rounding`."""

    inner: float = 0.0
    outer: float
    bottom: float
    top: float
    rounding: float = 0.0

    def section(self) -> Floats:
        """As `Walls.section` has it."""
        inner = self.inner or -self.outer
        middle = np.array([self.outer + inner, self.top + self.bottom]) / 2
        half = np.array([self.outer - inner, self.top - self.bottom]) / 2
        return np.array([*middle, *(half - self.rounding), self.rounding])

    def distance(self, points: Floats) -> Floats:
        """From points of its own frame, (..., 3). Negative inside."""
        middle, half, (rounding,) = np.split(self.section(), [2, 4])
        flat = np.stack([np.hypot(points[..., 0], points[..., 1]), points[..., 2]], axis=-1)
        beyond = np.abs(flat - middle) - half
        return np.linalg.norm(beyond.clip(min=0), axis=-1) + beyond.max(-1).clip(max=0) - rounding


GROUND = Solid(outer=1000.0, bottom=-1.0, top=0.0)
"""All that is below its origin. Turned on its side, it is a wall."""


@dataclass(frozen=True, kw_only=True)
class Cup:
    """`radius` and `height` are those of its inside. Its origin is the middle of its floor."""

    radius: float
    height: float
    wall: float = 0.004
    base: float = 0.004

    @property
    def solids(self) -> tuple[Solid, Solid]:
        outer, bottom = self.radius + self.wall, -self.base
        side = Solid(
            inner=self.radius, outer=outer, bottom=bottom, top=self.height, rounding=self.wall / 2
        )
        return side, Solid(outer=outer, bottom=bottom, top=0.0)

    def volume(self, depth: float) -> float:
        return np.pi * self.radius**2 * depth

    def holds(self, points: Floats, above: Floats | float = 0.0) -> Mask:
        """Which points of its own frame, (..., 3), are in it, or at most `above` its mouth."""
        x, y, z = points[..., 0], points[..., 1], points[..., 2]
        return (
            (x * x + y * y < (self.radius + self.wall) ** 2) & (z > 0) & (z < self.height + above)
        )


def pose(position: Floats | tuple[float, float, float] = (0.0, 0.0, 0.0)) -> Floats:
    """An upright frame at `position`, (3, 4): its axes as columns, then its origin."""
    return np.column_stack([np.eye(3), position])


def wall(normal: Floats, distance: float) -> Floats:
    """The pose that makes `GROUND` an upright wall, `distance` behind the origin."""
    up = np.eye(3)[2]
    return np.column_stack([np.cross(up, normal), up, normal, -distance * normal])


def in_frame(poses: Floats, points: Floats) -> Floats:
    """World points, (..., n, 3), in the frames of `poses`, (..., 3, 4)."""
    return (points - poses[..., None, :, 3]) @ poses[..., :3]
