"""Cutting along a boundary that is filtered, with the fruit's toughness, within each cut."""

import numpy as np
from pydantic import BaseModel

from guiderail.agents.core.problem import Problem
from guiderail.agents.cutting.boundary import BoundaryFilter
from guiderail.agents.cutting.knife import POSE, TORQUES, Knife
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core.kinematics import level_force
from guiderail.envs.cut.environment import KNIFE_LENGTH, STATIONS
from guiderail.tasks.cut.steering import towards

ALONG = np.linspace(-0.08, 0.08, 41)
"""m: the stations at which it holds the boundary."""
_INSIDE = 0.003  # m past the face, from where the whole edge is in the fruit
_ENTERING = -0.058  # m along, before which it has felt too little to near the peel


class AdaptingGains(BaseModel, extra="forbid"):
    speed: float = 0.022
    """m/s."""
    ahead: float = 0.006
    """m, at which the knife aims for the boundary."""
    taring: int = 8
    """Steps for which it stands still at first, to zero the torques."""
    offset: float = 0.0
    first_offset: float = -0.001
    """m towards the peel at which it aims; the second as it enters."""
    lag: float = 0.001
    """m behind the edge, where a force was met by the time that it is read."""
    rubbing: float = 0.3
    """The share of the sideways force that shows as a forward one."""
    blend: float = 0.003
    noise: float = 0.2
    """These two are the `BoundaryFilter`'s."""


ADAPTING_SEARCH = {
    "speed": (0.02, 0.03),
    "ahead": (0.003, 0.01),
    "taring": (3, 14),
    "offset": (-0.0012, 0.0006),
    "first_offset": (-0.003, 0.001),
    "lag": (0.0, 0.003),
    "rubbing": (0.0, 0.5),
    "blend": (0.002, 0.005),
    "noise": (0.1, 0.5),
}


def shapes_of(paths: list[Floats]) -> Floats:
    """The depths at `ALONG` of those paths, each (points, 2), that went all the way.

    Past its ends, a path goes on as over its last centimetre.
    """
    reach = np.array([path[:, 0].max() for path in paths])
    shapes = []
    for path in (paths[k] for k in np.flatnonzero(reach >= np.quantile(reach, 0.9) - 0.01)):
        along = np.maximum.accumulate(path[:, 0])
        ends = np.interp(
            [along[0], along[0] + 0.01, along[-1] - 0.01, along[-1]], along, path[:, 1]
        )
        before, after = (ALONG - along[0]).clip(max=0), (ALONG - along[-1]).clip(min=0)
        beyond = (before * (ends[1] - ends[0]) + after * (ends[3] - ends[2])) / 0.01
        shapes.append(np.interp(ALONG, along, path[:, 1]) + beyond)
    return np.array(shapes)


class AdaptingCutter:
    """For a batch of episodes. `shapes` are boundaries of other fruit, as `shapes_of` gives."""

    def __init__(self, problem: Problem, gains: AdaptingGains, shapes: Floats, size: int) -> None:
        self._gains, self._angles = gains, problem.layout["joint_angles"]
        self.filter = BoundaryFilter(ALONG, shapes, size, gains.blend, gains.noise)
        usual = np.column_stack([ALONG, shapes.mean(axis=0)])
        self._knife = Knife(problem, usual, gains.speed, gains.ahead, size)
        self._steps, self._tare = np.zeros(size, int), np.zeros((size, 7))

    def act(self, observations: Floats, starting: Mask) -> Array:
        gains, poses = self._gains, observations[:, POSE]
        self.filter.reset(starting)
        self._steps = np.where(starting, 1, self._steps + 1)
        taring = (self._steps <= gains.taring) & (poses[:, 1] < 0)
        self._tare += (taring / self._steps)[:, None] * (observations[:, TORQUES] - self._tare)
        # The last joint's torque goes into turning the knife.
        torques = (observations[:, TORQUES] - self._tare) * (np.arange(7) < 6)
        deeper, onward = level_force(observations[:, self._angles], torques, KNIFE_LENGTH).T
        cos, sin = np.cos(poses[:, 2]), np.sin(poses[:, 2])
        forward = deeper * sin + onward * cos - gains.rubbing * np.abs(deeper * cos - onward * sin)
        edges = poses[:, :2] - gains.lag * np.column_stack([cos, sin])
        self.filter.update(edges, forward, poses[:, 1] > _INSIDE)

        offsets = np.where(poses[:, 0] < _ENTERING, gains.first_offset, gains.offset)
        headings = towards(poses, ALONG, self.filter.depths, offsets, gains.ahead)
        waiting = taring & (self._steps < gains.taring)
        return self._knife.act(poses, headings, starting | taring) * ~waiting[:, None]

    def estimate(self) -> dict[str, Array]:
        boundary = np.array([np.interp(STATIONS, ALONG, depths) for depths in self.filter.depths])
        return {"boundary": boundary, "in_peel": self.filter.in_tough}
