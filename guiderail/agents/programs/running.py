"""What `execute(goal)` does: look for the goal, and steer for it until the arm is there."""

import numpy as np

from guiderail.agents.programs.camera_pose import align
from guiderail.agents.programs.grounding import Grounding
from guiderail.agents.programs.rig import Rig
from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.envs.core.arm import JOINTS

# The confidence from which a goal counts as seen, and as moved. When the arm hides a goal, the best
# match is some other thing, and can reach one half.
_SEEN, _MOVED = 0.4, 0.6
_THERE = 0.015  # m between the tool and its goal


class Runner:
    """Takes a batch of arms through one sequence of goals.

    At an episode's start it finds the camera and the light anew, against the `reference` picture.
    It looks once for each visit. A goal that is hidden then is where it was last seen, and for one
    that it has never seen, the arm waits.
    """

    def __init__(
        self,
        size: int,
        sequence: Ids,
        heights: Floats,
        gains: Floats,
        grounding: Grounding,
        rig: Rig,
        reference: Array,
    ) -> None:
        self.sequence, self._heights, self._gains = sequence, heights, gains
        self._grounding, self._rig = grounding, rig
        self._reference, self._rigs, self._light = reference, [rig] * size, np.ones((size, 1, 1, 3))
        self.done = np.zeros(size, int)
        self._given: Floats | float = np.nan
        self.poses = np.full((size, len(heights), JOINTS), np.nan)

    def hold(self, sequence: Ids, poses: Floats) -> None:
        """Go through these poses instead, at the goals' median gain, and look for none."""
        self.sequence, self._given = sequence, poses
        self._gains = np.full(len(poses), np.median(self._gains))
        self.poses = np.tile(poses, (len(self.done), 1, 1))

    @property
    def current(self) -> Ids:
        """Each arm's place in the sequence. At the end it holds the last goal."""
        return np.minimum(self.done, len(self.sequence) - 1)

    def velocities(self, images: Array, angles: Floats, starting: Mask) -> Floats:
        self.done[starting], self.poses[starting] = 0, self._given
        for row in np.flatnonzero(starting):
            self._rigs[row], self._light[row] = align(self._rig, self._reference, images[row])
        tool, goal = map(self._rig.tool_position, (angles, self._wanted()))
        arrived = (np.linalg.norm(tool - goal, axis=1) < _THERE) & (self.done < len(self.sequence))
        self.done += arrived
        rows = np.flatnonzero(arrived | np.isnan(self._wanted()[:, 0]))
        if len(rows) and np.isnan(self._given).all():
            self._look(rows, images[rows])
        gains = self._gains[self.sequence[self.current], None]
        return np.nan_to_num(gains * (self._wanted() - angles))

    def _wanted(self) -> Floats:
        return self.poses[np.arange(len(self.done)), self.sequence[self.current]]

    def _look(self, rows: Ids, images: Array) -> None:
        relit = (images / self._light[rows]).round().clip(0, 255).astype(np.uint8)
        pixels, confidence = self._grounding.find(relit)
        needed = np.where(np.isnan(self.poses[rows, :, 0]), _SEEN, _MOVED)
        which, goals = np.nonzero(confidence > needed)
        size = images.shape[1:3]
        seen = [self._rigs[row].on_table(own, size) for row, own in zip(rows, pixels, strict=True)]
        places = np.array(seen)[which, goals]
        fine = self._rig.reaches(places, self._heights[goals])
        poses = self._rig.pose(places, self._heights[goals])
        self.poses[rows[which[fine]], goals[fine]] = poses[fine]
