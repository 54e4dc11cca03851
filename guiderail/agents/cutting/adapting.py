"""Cutting along a boundary that is filtered, with the fruit's toughness, within each cut."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel

from guiderail.agents.core.problem import Problem
from guiderail.agents.core.training import Training
from guiderail.agents.cutting.boundary import BoundaryFilter
from guiderail.agents.cutting.knife import POSE, TORQUES, Knife
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core.kinematics import level_force
from guiderail.envs.cut.environment import KNIFE_LENGTH, STATIONS
from guiderail.tasks.cut.steering import towards

ALONG = np.linspace(-0.08, 0.08, 41)
"""m: the stations at which it holds the boundary."""
_FLANK = 0.01  # m of the blade, behind its edge
_LATEST = 10  # steps: the longest delay that it can measure
_TWITCH = 2.0  # N·m: half of what the last joint takes to turn the knife at full speed
_ENTERING = -0.058  # m along, before which it has felt too little to near the peel


class AdaptingGains(BaseModel, extra="forbid"):
    speed: float = 0.022
    """m/s."""
    ahead: float = 0.006
    """m, at which the knife aims for the boundary."""
    taring: int = 8
    """Steps for which it stays outside at first, to zero the torques and time their delay."""
    offset: float = 0.0
    first_offset: float = -0.001
    """m towards the peel at which it aims; the second as it enters."""
    lag: float = 0.001
    """m behind the edge, where a force was met by the time that it is read."""
    grip: float = 0.2
    """The share of the last centimetre's cutting force that still drags on the flanks."""
    inside: float = 0.003
    """m past the face, from where a force is taken for the fruit's."""
    rubbing: float = 0.3
    """The share of the sideways force that shows as a forward one."""
    blend: float = 0.003
    noise: float = 0.2
    novelty: float = 0.05
    """These three are the `BoundaryFilter`'s."""


ADAPTING_SEARCH = {
    "speed": (0.02, 0.03),
    "ahead": (0.003, 0.01),
    "taring": (3, 14),
    "offset": (-0.0012, 0.0006),
    "first_offset": (-0.003, 0.001),
    "lag": (0.0, 0.003),
    "grip": (0.0, 0.4),
    "inside": (0.0005, 0.004),
    "rubbing": (0.0, 0.5),
    "blend": (0.002, 0.005),
    "noise": (0.1, 0.5),
    "novelty": (0.01, 0.15),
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
    """It expects a boundary like the demonstrations' paths."""

    def __init__(self, problem: Problem, gains: AdaptingGains) -> None:
        self._problem, self._gains, self._angles = problem, gains, problem.layout["joint_angles"]
        self._steps = np.zeros(0, int)
        self._assumed: Floats | None = None

    def assume(self, estimate: Mapping[str, Array]) -> None:
        """Past the stations, the boundary goes on as the demonstrations' mean does."""
        usual = self._shapes.mean(axis=0)
        apart = estimate["boundary"] - np.interp(STATIONS, ALONG, usual)
        self._assumed = (usual + np.interp(ALONG, STATIONS, apart))[None]

    def fit(self, training: Training) -> None:
        shown = training.demonstrations(training.budget.demonstrations)
        self._shapes = shapes_of([episode.observations[:, POSE][:, :2] for episode in shown])

    def weights(self) -> dict[str, Array]:
        return {"shapes": self._shapes}

    def set_weights(self, weights: dict[str, Array]) -> None:
        self._shapes = weights["shapes"]

    def begin(self, size: int) -> None:
        problem, gains, shapes = self._problem, self._gains, self._shapes
        self.filter = BoundaryFilter(
            ALONG, shapes, size, gains.blend, gains.noise, novelty=gains.novelty
        )
        usual = np.column_stack([ALONG, shapes.mean(axis=0)])
        self._knife = Knife(problem, usual, gains.speed, gains.ahead, size)
        self._steps, self._tare = np.zeros(size, int), np.zeros((size, 7))
        self._past = np.zeros((size, _LATEST + 1, *problem.layout.space().shape))
        self.delay = np.zeros(size, int)
        """Steps by which the torques come late."""
        self._cutting = np.zeros((size, max(round(_FLANK / self._knife.stride), 1)))
        self._felt = np.zeros(size, bool)

    def _wait(self, observations: Floats, starting: Mask) -> Mask:
        """Zero the torques, and time the last joint's twitch. Returns where it still does."""
        self._steps = np.where(starting, 1, self._steps + 1)
        self._felt[starting] = self.delay[starting] = self._cutting[starting] = 0
        self._past[starting] = observations[starting, None]
        self._past = np.concatenate([observations[:, None], self._past[:, :-1]], axis=1)
        torques, early = observations[:, TORQUES], self._steps <= _LATEST + 2
        felt = early & ~self._felt & ~starting & (torques[:, -1] - self._tare[:, -1] > _TWITCH)
        self.delay[felt], self._felt = self._steps[felt] - 2, self._felt | felt
        waiting = (self._steps <= self._gains.taring) | (early & ~self._felt)
        waiting &= observations[:, POSE][:, 1] < 0
        self._tare += (waiting / self._steps)[:, None] * (torques - self._tare)
        return waiting

    def act(self, observations: Floats, starting: Mask) -> Array:
        gains, poses = self._gains, observations[:, POSE]
        self.filter.reset(starting)
        waiting = self._wait(observations, starting)
        self._feel(self._past[np.arange(len(poses)), self.delay], observations[:, TORQUES])
        offsets = np.where(poses[:, 0] < _ENTERING, gains.first_offset, gains.offset)
        depths = self.filter.depths if self._assumed is None else self._assumed
        headings = towards(poses, ALONG, depths, offsets, gains.ahead)
        actions = self._knife.act(poses, headings, starting | waiting)
        actions[waiting] = 0
        actions[waiting, 2] = ((self._steps == 1) * 1.0 - (self._steps == 2))[waiting]
        return actions

    def _feel(self, then: Floats, torques: Floats) -> None:
        """`then` are the observations of the time when the `torques` acted."""
        gains, poses = self._gains, then[:, POSE]
        # The last joint's torque goes into turning the knife.
        torques = (torques - self._tare) * (np.arange(7) < 6)
        deeper, onward = level_force(then[:, self._angles], torques, KNIFE_LENGTH).T
        cos, sin = np.cos(poses[:, 2]), np.sin(poses[:, 2])
        forward = deeper * sin + onward * cos - gains.rubbing * np.abs(deeper * cos - onward * sin)
        edges = poses[:, :2] - gains.lag * np.column_stack([cos, sin])
        self._cutting = np.roll(self._cutting, 1, axis=1)
        self._cutting[:, 0] = (forward - gains.grip * self._cutting.mean(axis=1)) * (
            poses[:, 1] > 0
        )
        self.filter.update(edges, self._cutting[:, 0], poses[:, 1] > gains.inside)

    def estimate(self) -> dict[str, Array]:
        boundary = np.array([np.interp(STATIONS, ALONG, depths) for depths in self.filter.depths])
        return {"boundary": boundary, "in_peel": self.filter.in_tough}

    def explain(self) -> str:
        text = (
            f"It expects a boundary like those of {len(self._shapes)} demonstrations. In each cut "
            "it filters that and the fruit's toughness from the torques."
        )
        if not self._steps.any():
            return text
        (pulp, peel), late = self.filter.forces[0], self.delay[0] * self._problem.control_period
        return (
            f"{text}\nThe last fruit took {pulp:.1f} N in pulp and {peel:.1f} N in peel, and the "
            f"torques came {1000 * late:.0f} ms late."
        )
