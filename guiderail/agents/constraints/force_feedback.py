"""Wiping by force feedback alone, with no model of the surface."""

import numpy as np

from guiderail.agents.constraints.force_loop import UP, WIPING_SEARCH, ForceLoop, WipingGains
from guiderail.agents.core.agent import Agent
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Floats, Mask


class ForceFeedback(Agent):
    """Strokes level and corrects the height. `null-space` is this agent with a learned axis."""

    uses = frozenset({Use.MODEL})
    TUNED_AS = "force-feedback"
    SEARCH = WIPING_SEARCH
    settings: WipingGains

    def begin(self, batch_size: int) -> None:
        self._loop = ForceLoop(self.problem, self.settings, batch_size)

    def act(self, observations: Floats, starting: Mask) -> Array:
        up = np.tile(UP, (len(starting), 1))
        self._loop.sense(observations, starting, up, up)
        return self._loop.actions(self._loop.stroke())

    def explain(self) -> str:
        return (
            "Learns nothing: it treats the table as level.\n"
            f"Strokes at up to {self.settings.speed:.2f} m/s, and moves up or down to hold "
            f"{self.settings.force:.1f} N, predicting the late force from the arm's deflection."
        )
