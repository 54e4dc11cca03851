"""Drawing the knife along a path, at an offset from it, from what Cut-v0 lets an agent observe."""

import numpy as np

from guiderail.agents.core.problem import Problem
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.cut.environment import MAX_HEADING, STATIONS, Cut
from guiderail.tasks.cut.steering import steer, towards

POSE, TORQUES = Cut.STATE["blade_pose"], Cut.STATE["joint_torques"]
_SMOOTHING = 0.003  # m along, over which the edge's track is averaged


class Knife:
    """For a batch of episodes. `path` is (points, 2): along, which rises, and depth."""

    def __init__(
        self, problem: Problem, path: Floats, speed: float, ahead: float, size: int
    ) -> None:
        self._path, self._speed, self._ahead = path, speed, ahead
        self.stride = speed * problem.control_period
        """m a step."""
        self._rates = problem.action_scale * problem.control_period
        self._set_points = np.zeros((size, 3))
        self._sums = np.zeros((2, size, len(STATIONS)))

    def towards(self, poses: Floats, offsets: Floats | float) -> Floats:
        """The headings that aim `offsets` metres to the path's deeper side."""
        along, depths = self._path.T
        return towards(poses, along, depths[None], offsets, self._ahead)

    def parallel(self, poses: Floats) -> Floats:
        """The path's own headings, a little ahead."""
        along, depths = self._path.T
        return np.arctan(
            np.interp(poses[:, 0] + self._ahead / 2, along, np.gradient(depths, along))
        )

    def act(self, poses: Floats, headings: Floats, starting: Mask) -> Array:
        self._set_points[starting], self._sums[:, starting] = poses[starting], 0
        nearness = np.exp(-(((poses[:, :1] - STATIONS) / _SMOOTHING) ** 2))
        self._sums += nearness, nearness * (poses[:, 1] - self._depth(poses[:, 0]))[:, None]

        headings = headings.clip(-MAX_HEADING, MAX_HEADING)
        actions = steer(poses, self._set_points, headings, self._speed)
        self._set_points += self._rates * actions
        return actions

    def track(self) -> Floats:
        """The depth at which the edge passed each station, or the path's where it has not yet."""
        return self._depth(STATIONS) + self._sums[1] / (self._sums[0] + 1e-3)

    def _depth(self, along: Floats) -> Floats:
        return np.interp(along, *self._path.T)
