"""Wiping by feedback, on one surface that it takes every other to be."""

import numpy as np

from guiderail.agents.blind.agent import Blind
from guiderail.agents.constraints.force_loop import ForceLoop, WipingGains
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.wipe.base import CENTRE, FORCE_DELAY
from guiderail.tasks.wipe.strokes import ahead

_SMOOTHED = ("tool_position", "tool_velocity", "force")


class FixedDomeSettings(WipingGains):
    curvature_x: float = 0.0
    curvature_y: float = 0.0
    """Per metre, of the dome."""
    delay: int = FORCE_DELAY
    """Steps that its predictor bridges."""
    position_memory: float = 0.0
    velocity_memory: float = 0.0
    force_memory: float = 0.0
    """The share of each filter's last value that it keeps."""
    taring: float = 1.0
    """The share of the force before the first touch that it takes off."""


class FixedDome(Blind):
    """It filters and zeroes its sensors, and runs a force loop along the normal of a fixed dome."""

    uses = frozenset({Use.MODEL})
    settings: FixedDomeSettings
    SEARCH = {
        "speed": (0.1, 0.4),
        "agility": (0.03, 0.25),
        "caution": (0.0, 0.2),
        "descent": (0.01, 0.05),
        "force": (5.0, 11.0),
        "proportional": (0.0, 0.012),
        "derivative": (-0.004, 0.004),
        "momentum": (-1.0, 1.0),
        "following": (0.0, 2.0),
        "stiffness": (0.0, 5000.0),
        "lag": (0.0, 0.25),
        "curvature_x": (-1.0, 3.5),
        "curvature_y": (-1.0, 3.5),
        "delay": (1, 4),
        "position_memory": (0.0, 0.95),
        "velocity_memory": (0.0, 0.8),
        "force_memory": (0.0, 0.8),
        "taring": (0.0, 1.0),
    }

    def begin(self, batch_size: int) -> None:
        settings, layout = self.settings, self.problem.layout
        self._loop = ForceLoop(self.problem, settings, batch_size, settings.delay)
        self._columns = layout.columns(_SMOOTHED)
        kept = settings.position_memory, settings.velocity_memory, settings.force_memory
        self._memory = np.repeat(kept, (3, 3, 1))
        self._filtered = np.zeros((batch_size, len(self._columns)))
        self._tare, self._steps = np.zeros((2, batch_size))

    def act(self, observations: Floats, starting: Mask) -> Array:
        seen, period = observations.astype(float), self.problem.control_period
        read, filtered = seen[:, self._columns], self._filtered
        filtered[:, :3] += period * (filtered[:, 3:6] + read[:, 3:6]) / 2
        filtered[:] = np.where(starting[:, None], read, read + self._memory * (filtered - read))
        # The first readings of the force are from before the sponge can have touched.
        self._steps = np.where(starting, 1, self._steps + 1)
        self._tare += (self._steps <= FORCE_DELAY + 3) * (read[:, 6] - self._tare) / self._steps
        seen[:, self._columns] = filtered
        seen[:, self._columns[6]] -= self.settings.taring * self._tare

        position, velocity = filtered[:, :3], filtered[:, 3:6]
        normals = map(self._normal, (position, ahead(position, velocity, period)))
        self._loop.sense(seen, starting, *normals)
        return self._loop.actions(self._loop.stroke())

    def _normal(self, positions: Floats) -> Floats:
        curvatures = self.settings.curvature_x, self.settings.curvature_y
        normals = np.c_[(positions[:, :2] - CENTRE) * curvatures, np.ones(len(positions))]
        return normals / np.linalg.norm(normals, axis=1, keepdims=True)
