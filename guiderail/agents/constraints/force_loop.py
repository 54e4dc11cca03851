"""Pressing with a steady force when the reading comes late."""

import numpy as np

from guiderail.agents.core.problem import Problem
from guiderail.agents.core.settings import Settings
from guiderail.arrays import Floats, Mask
from guiderail.envs.core.arm import within_bounds
from guiderail.envs.wipe.base import FORCE_DELAY
from guiderail.tasks.wipe.strokes import along_surface, stroke

UP = np.array([0.0, 0.0, 1.0])
_TOUCH = 3.0  # N at which the descent ends


class WipingGains(Settings):
    speed: float
    """m/s of a stroke."""
    agility: float
    """m/s by which a stroke may differ from the tool's velocity."""
    caution: float
    """Strokes slow by exp(−caution · |force error|), per N."""
    descent: float
    """m/s on the way down to the table."""
    force: float
    """N to press with."""
    proportional: float
    """m/s per N of error. The servo integrates velocity, so on position this is integral action."""
    derivative: float
    """m/s per N of change in the error over one step."""
    momentum: float
    """Share of the last pressing command that carries over: a second, leaky integrator."""
    following: float
    """Share of the measured velocity along the axis that is fed forward."""
    stiffness: float
    """N per m of the servo's deflection, for the predictor."""
    lag: float
    """s by which the tool trails its set-point in free motion, for the predictor."""


WIPING_SEARCH = {
    "speed": (0.1, 0.5),
    "agility": (0.03, 0.35),
    "caution": (0.0, 0.3),
    "descent": (0.01, 0.06),
    "force": (5.0, 12.0),
    "proportional": (0.0, 0.015),
    "derivative": (-0.005, 0.005),
    "momentum": (-1.0, 1.0),
    "following": (-0.5, 2.0),
    "stiffness": (0.0, 5000.0),
    "lag": (0.0, 0.2),
}


class ForceLoop:
    """Moves a tool across an axis while regulating the force along it, for a batch of episodes.

    A Smith predictor bridges the delay: to the late reading it adds the force implied by how much
    further the arm has been deflected since, which the commands and the position reveal at once.
    """

    def __init__(
        self, problem: Problem, gains: WipingGains, batch_size: int, delay: int = FORCE_DELAY
    ) -> None:
        self.problem, self.gains = problem, gains
        self.touched = np.zeros(batch_size, bool)
        """Whether the tool has reached the table in this episode."""
        self._set_point = np.zeros((batch_size, 3))
        self._deflections = np.zeros((batch_size, delay + 1, 3))
        self._error = np.zeros(batch_size)
        self._error_change = np.zeros(batch_size)
        self._lift = np.zeros(batch_size)

    def sense(self, observations: Floats, starting: Mask, here: Floats, axis: Floats) -> None:
        """Take in this step's state observations, and two normals, (N, 3), out of the surface.

        `here` is the one under the tool. `axis` is the one where the next command will act.
        """
        gains, layout = self.gains, self.problem.layout
        position = observations[:, layout["tool_position"]]
        self._velocity = observations[:, layout["tool_velocity"]]
        self._to_dirt = observations[:, layout["nearest_dirt"]]
        self._axis, self._rising = axis, np.vecdot(self._velocity, here)
        self._set_point[starting] = position[starting]
        for memory in (self.touched, self._deflections, self._error, self._lift):
            memory[starting] = 0

        self._deflections[:, :-1] = self._deflections[:, 1:]
        self._deflections[:, -1] = position - self._set_point + gains.lag * self._velocity
        since = np.vecdot(self._deflections[:, -1] - self._deflections[:, 0], here)
        force = observations[:, layout["force"].start] + gains.stiffness * since
        self.touched |= force > _TOUCH
        self._error_change = force - gains.force - self._error
        self._error = force - gains.force

    def restraint(self, pace: Floats | float = 1.0) -> Floats:
        """The share of their full speed that strokes should have now, (N,)."""
        return pace * np.exp(-self.gains.caution * np.abs(self._error))

    def stroke(self, pace: Floats | float = 1.0) -> Floats:
        """The planner's level velocity, (N, 3), at `pace` times the usual speed."""
        speed = self.gains.speed * self.restraint(pace)
        return stroke(self._to_dirt, self._velocity, speed, self.gains.agility)

    def press(self) -> Floats:
        """This step's velocity along the axis, (N,). Call it once, and then `commanded`."""
        gains = self.gains
        lift = (
            gains.proportional * self._error
            + gains.derivative * self._error_change
            + gains.momentum * self._lift
            + gains.following * self._rising
        )
        self._lift = np.where(self.touched, lift, -gains.descent)
        return self._lift

    def commanded(self, actions: Floats) -> None:
        self._set_point += actions * self.problem.action_scale * self.problem.control_period

    def actions(self, velocity: Floats) -> Floats:
        """Actions that follow `velocity`, (N, 3), across the axis and press along it."""
        across = along_surface(velocity, self._axis) * self.touched[:, None]
        wanted = across + self.press()[:, None] * self._axis
        actions = within_bounds(wanted / self.problem.action_scale)
        self.commanded(actions)
        return actions
