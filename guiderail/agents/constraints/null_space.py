"""Wiping in the null space of a constant constraint that is learned on the spot."""

import numpy as np

from guiderail.agents.constraints.constraint import linear_form
from guiderail.agents.constraints.contact_models import Plane
from guiderail.agents.constraints.impedance import IMPEDANCE_SEARCH
from guiderail.agents.constraints.probing import PROBING_SEARCH
from guiderail.agents.constraints.surface_learner import SurfaceLearner
from guiderail.agents.core.search import within


class NullSpace(SurfaceLearner):
    """Probes the table, fits its normal to the tool's own motion, and refits at every step."""

    TUNED_AS = "null-space"
    SEARCH = {**PROBING_SEARCH, **within("filtering", IMPEDANCE_SEARCH)}

    def _model(self, batch_size: int) -> Plane:
        self._plane = Plane(batch_size)
        return self._plane

    def _explain_fit(self) -> str:
        method = "Fits A·v = 0 to its own velocities in each episode; strokes in A's null space."
        if not self._batch_size or not (samples := self._prober.samples[0]):
            return f"{method}\nIt has not touched a table yet."
        x, y, z = normal = self._prober.normal[0]
        row = linear_form(normal, ["vx", "vy", "vz"])
        across, *within = np.sqrt(np.linalg.eigvalsh(self._plane.scatter[0]).clip(0) / samples)
        return (
            f"{method}\n"
            f"From {samples} velocities in contact: {row} = 0.\n"
            f"The table tilts by {np.degrees(np.arccos(z)):.1f}°, downhill towards "
            f"{np.degrees(np.arctan2(y, x)):.0f}° from the x axis.\n"
            f"RMS speed was {1000 * across:.1f} mm/s through that plane, against "
            f"{1000 * within[0]:.0f} and {1000 * within[1]:.0f} mm/s within it."
        )
