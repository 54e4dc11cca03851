"""Wiping in the null space of a constraint that is learned on the spot."""

import numpy as np

from guiderail.agents.agent import Agent
from guiderail.agents.constraints.linear import constraint_rows
from guiderail.agents.force_loop import UP, ForceLoop, WipingGains
from guiderail.agents.tuned import tuned
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.wipe import FORCE_DELAY, Wipe

_FIRM = 2.0  # N; a lighter touch may be the end of the descent, which is not along the table


class NullSpaceGains(WipingGains):
    probe_steps: int
    """Steps of the small circle that opens an episode; a straight line fits many planes."""
    probe_speed: float
    """m/s."""
    ramp_steps: float
    """Steps over which strokes reach full speed, while the estimate sharpens."""


class NullSpace(Agent):
    """Probes the table, fits its normal to the tool's own velocities, and refits at every step."""

    settings: NullSpaceGains

    @classmethod
    def default_settings(cls, task: str) -> NullSpaceGains:
        return NullSpaceGains(**tuned("null-space", task))

    def begin(self, batch_size: int) -> None:
        self._loop = ForceLoop(self.settings, batch_size)
        self._normal = np.tile(UP, (batch_size, 1))
        self._scatter = np.zeros((batch_size, 3, 3))
        self._samples = np.zeros(batch_size, int)
        self._steps_on_table = np.zeros(batch_size, int)
        self._positions = np.zeros((batch_size, FORCE_DELAY + 2, 3))
        self._was_firm = np.zeros(batch_size, bool)

    def act(self, observations: Floats, starting: Mask) -> Array:
        gains = self.settings
        for memory in (self._scatter, self._samples, self._steps_on_table, self._was_firm):
            memory[starting] = 0
        self._collect(observations)
        fitted = constraint_rows(self._scatter, rank=1)[:, 0]
        probed = self._samples >= gains.probe_steps - FORCE_DELAY
        self._normal = np.where(probed[:, None], fitted * np.copysign(1, fitted[:, 2:]), UP)

        self._loop.sense(observations, starting, self._normal)
        self._steps_on_table += self._loop.touched
        angle = 2 * np.pi * self._steps_on_table / gains.probe_steps
        circle = gains.probe_speed * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
        since_probe = self._samples - (gains.probe_steps - FORCE_DELAY) + 1
        strokes = self._loop.stroke(pace=np.clip(since_probe / gains.ramp_steps, 0, 1))
        return self._loop.actions(np.where(probed[:, None], strokes, circle))

    def _collect(self, observations: Floats) -> None:
        """Add to YYᵀ the velocity of the latest step that is known to have been in contact."""
        self._positions[:, :-1] = self._positions[:, 1:]
        self._positions[:, -1] = observations[:, Wipe.STATE["tool_position"]]
        # The force is late, so it speaks of the oldest pair of positions.
        velocity = (self._positions[:, 1] - self._positions[:, 0]) / Wipe.CONTROL_PERIOD
        firm = observations[:, Wipe.STATE["force"].start] > _FIRM
        sliding, self._was_firm = firm & self._was_firm, firm
        self._scatter[sliding] += velocity[sliding, :, None] * velocity[sliding, None, :]
        self._samples += sliding

    def estimate(self) -> dict[str, Array]:
        return {"normal": self._normal.copy()}

    def explain(self) -> str:
        method = "Fits A·v = 0 to its own velocities in each episode; strokes in A's null space."
        if not self._batch_size or not self._samples[0]:
            return f"{method}\nIt has not touched a table yet."
        x, y, z = self._normal[0]
        across, *within = np.sqrt(np.linalg.eigvalsh(self._scatter[0]).clip(0) / self._samples[0])
        return (
            f"{method}\n"
            f"From {self._samples[0]} velocities in contact: "
            f"{x:+.3f}·vx {y:+.3f}·vy {z:+.3f}·vz = 0.\n"
            f"The table tilts by {np.degrees(np.arccos(z)):.1f}°, downhill towards "
            f"{np.degrees(np.arctan2(y, x)):.0f}° from the x axis.\n"
            f"RMS speed was {1000 * across:.1f} mm/s through that plane, against "
            f"{1000 * within[0]:.0f} and {1000 * within[1]:.0f} mm/s within it."
        )
