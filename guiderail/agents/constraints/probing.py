"""Learning a surface by touch while wiping it."""

import numpy as np

from guiderail.agents.constraints.contact_models import ContactModel, Quadric
from guiderail.agents.constraints.force_loop import UP, WIPING_SEARCH, ForceLoop, WipingGains
from guiderail.agents.constraints.impedance import ImpedanceGains
from guiderail.agents.core.problem import Problem
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.wipe.base import FORCE_DELAY
from guiderail.tasks.wipe.strokes import ahead

_FIRM = 2.0  # N; a lighter touch may be the end of the descent, which is not along the surface


class ProbingGains(WipingGains):
    probe_steps: int
    """Steps of the small circle that opens an episode; a straight line fits many planes."""
    probe_speed: float
    """m/s."""
    ramp_steps: float
    """Steps over which strokes reach full speed, while the estimate sharpens."""
    filtering: ImpedanceGains | None = None
    """With these, `null-space` and `surface` filter the surface instead, and use no other gain."""


PROBING_SEARCH = WIPING_SEARCH | {
    "probe_steps": (6, 20),
    "probe_speed": (0.02, 0.12),
    "ramp_steps": (1.0, 15.0),
}


class Prober:
    """Descends, draws a small circle, then presses along the normal that `model` refits."""

    def __init__(
        self, problem: Problem, gains: ProbingGains, model: ContactModel, batch_size: int
    ) -> None:
        self.problem, self.gains, self.model = problem, gains, model
        self.loop = ForceLoop(problem, gains, batch_size)
        self.normal = np.tile(UP, (batch_size, 1))
        self.samples = np.zeros(batch_size, int)
        self.probed = np.zeros(batch_size, bool)
        self._steps_on_surface = np.zeros(batch_size, int)
        self._positions = np.zeros((batch_size, FORCE_DELAY + 2, 3))
        self._was_firm = np.zeros(batch_size, bool)

    @property
    def position(self) -> Floats:
        return self._positions[:, -1]

    def sense(self, observations: Floats, starting: Mask) -> None:
        layout, period = self.problem.layout, self.problem.control_period
        self._spots = observations[:, layout["dirt_positions"]].reshape(len(starting), -1, 2)
        self.model.forget(starting)
        for memory in (self.samples, self._steps_on_surface, self._was_firm):
            memory[starting] = 0
        self._positions[:, :-1] = self._positions[:, 1:]
        self._positions[:, -1] = observations[:, layout["tool_position"]]

        # The force is late, so it speaks of the oldest pair of positions.
        before, after = self._positions[:, 0], self._positions[:, 1]
        firm = observations[:, layout["force"].start] > _FIRM
        sliding, self._was_firm = firm & self._was_firm, firm
        self.model.add(sliding, (before + after) / 2, (after - before) / period)
        self.samples += sliding

        self.probed = self.samples >= self.gains.probe_steps - FORCE_DELAY
        lead = ahead(self.position, observations[:, layout["tool_velocity"]], period)
        fitted = self.model.normals(np.stack([self.position, lead], axis=1))
        here, self.normal = np.where(self.probed[:, None, None], fitted, UP).swapaxes(0, 1)
        self.loop.sense(observations, starting, here, self.normal)
        self._steps_on_surface += self.loop.touched

    def estimate(self) -> dict[str, Array]:
        """Its belief, keyed like `truth()`: a normal at each spot of dirt, or one for a plane."""
        if isinstance(self.model, Quadric):
            return {"normal": self.model.normals_at(self._spots)}
        return {"normal": self.normal.copy()}

    def pace(self) -> Floats:
        """The share of full speed that the estimate can bear so far, (N,)."""
        since_probe = self.samples - (self.gains.probe_steps - FORCE_DELAY) + 1
        return np.clip(since_probe / self.gains.ramp_steps, 0, 1)

    def circle(self) -> Floats:
        angle = 2 * np.pi * self._steps_on_surface / self.gains.probe_steps
        return self.gains.probe_speed * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])

    def act(self, observations: Floats, starting: Mask) -> Floats:
        """With the planner's strokes."""
        self.sense(observations, starting)
        return self.actions(self.loop.stroke(self.pace()))

    def actions(self, strokes: Floats) -> Floats:
        """Actions that follow `strokes`, (N, 3) in m/s, once the probe is over."""
        return self.loop.actions(np.where(self.probed[:, None], strokes, self.circle()))
