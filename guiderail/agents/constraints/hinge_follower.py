"""Opening a suitcase along a hinge that is found by feel."""

from collections.abc import Mapping

import numpy as np

from guiderail.agents.constraints.hinge_filter import Hinge, HingeFilter
from guiderail.agents.core.agent import Agent
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core import arm

# Its model, from the environment's page: where a shut case's handle is, and the hook's shape.
_HANDLE_AHEAD, _HANDLE_HEIGHT = 0.14, 0.188  # m before the case's middle, and above the floor
_OVERHANG, _TOOL_LENGTH = 0.09, 0.227  # m, from the last joint to the hook's ball
_WIDE_OPEN = 1.47  # rad
_BELOW = 0.018  # m under the handle, where it reaches
_REACHING, _LIFTING, _SLIDING = 28, 18, 22  # steps; the last for one circle
_TOUCH = 0.5  # N


class FollowerSettings(Settings):
    approach: float = 2.6
    """1/s, towards the joint angles under the handle."""
    gain: float = 3.5
    """The same, from then on."""
    lift: float = 0.055
    """m by which it first raises the handle."""
    slide: float = 0.035
    """m by which it slides to each side under that."""
    sure: float = 0.7
    """rad: the spread of the hinge's direction below which it opens, slowly at first."""
    lead: float = 0.3
    """rad by which it steers ahead of the lid."""


class HingeFollower(Agent):
    """It lifts the handle a little, and slides under it until the hinge's direction is known."""

    uses = frozenset({Use.MODEL})
    TUNED_AS = "hinge-follower"
    SEARCH = {
        "approach": (2.0, 3.5),
        "gain": (2.0, 5.0),
        "lift": (0.02, 0.07),
        "slide": (0.01, 0.04),
        "sure": (0.3, 1.2),
        "lead": (0.1, 0.4),
    }
    settings: FollowerSettings

    _assumed: Mapping[str, Array] | None = None

    def assume(self, estimate: Mapping[str, Array]) -> None:
        self._assumed = estimate

    def _believed(self) -> Hinge:
        if self._assumed is None:
            return self._filter.estimate()
        axis = self._assumed["hinge_axis"] / np.linalg.norm(self._assumed["hinge_axis"])
        point = self._assumed["hinge_position"] - self._grip
        point -= np.outer(point @ axis, axis)
        axes = np.outer(np.sign(np.cross(point, axis)[:, 2]), axis)  # so that a turn opens the lid
        return Hinge(point, axes, *np.zeros((2, len(point))))

    def begin(self, batch_size: int) -> None:
        self._filter, self._steps = HingeFilter(batch_size), np.zeros(batch_size, int)
        self._opening = np.zeros(batch_size, bool)
        self._means = np.zeros((batch_size, len(self.problem.layout.columns())))
        """Of the readings while it reaches, when the case lies still and nothing is touched."""

    def act(self, observations: Floats, starting: Mask) -> Array:
        own, at = self.settings, self.problem.layout
        self._filter.reset(starting)
        self._steps[starting] = self._opening[starting] = 0
        self._steps += 1
        reaching, since = self._steps <= _REACHING, self._steps - _REACHING
        self._means += (reaching / self._steps)[:, None] * (observations - self._means)
        x, y, heading = self._means[:, at["case_pose"]].T
        back, up = np.column_stack([np.cos(heading), np.sin(heading), 0 * x]), np.eye(3)[2]
        self._grip = np.column_stack([x, y, 0 * x]) + _HANDLE_HEIGHT * up - _HANDLE_AHEAD * back
        lid, force = ((observations - self._means)[:, at[k].start] for k in ("lid_angle", "force"))
        ball = observations[:, at["tool_position"]] - self._grip
        self._filter.update(ball, lid, ~reaching & (force > _TOUCH))
        hinge = self._hinge = self._believed()

        self._opening |= (since > _LIFTING) & (hinge.direction_spread < own.sure)
        raised = (since / _LIFTING).clip(0, 1) * (own.lift + _BELOW) - _BELOW
        turn = 2 * np.pi * (since - _LIFTING).clip(min=0)[:, None] / _SLIDING
        circle = np.sin(turn) * np.cross(up, back) + (1 - np.cos(turn)) / 6 * back
        probing = raised[:, None] * up + own.slide * circle
        lead = own.lead * (1 - hinge.direction_spread / own.sure / 2).clip(0.2, 1)
        ahead = hinge.touching(np.minimum(lid + lead, _WIDE_OPEN))
        target = self._grip + np.where(self._opening[:, None], ahead, probing)
        angles = arm.downward_pose(target - _OVERHANG * back, _TOOL_LENGTH)
        angles[:, -1] -= heading
        gains = np.where(reaching, own.approach, own.gain)[:, None]
        velocities = gains * (angles - observations[:, at["joint_angles"]])
        return arm.within_bounds(velocities / self.problem.action_scale)

    def estimate(self) -> dict[str, Array]:
        if not self._batch_size:
            return {}
        return {"hinge_position": self._grip + self._hinge.point, "hinge_axis": self._hinge.axis}

    def explain(self) -> str:
        text = "It finds the hinge anew in each episode, from how the lid rises under its hook."
        if not self._batch_size:
            return text
        point, axis, direction, length = (each[0] for each in self._hinge)
        return (
            f"{text}\nThe last was {np.hypot(*point[:2]):.3f} ± {2 * length:.3f} m from the "
            f"handle, with its axis at {np.degrees(np.arctan2(axis[1], axis[0])):.0f}° ± "
            f"{np.degrees(2 * direction):.0f}° from x."
        )
