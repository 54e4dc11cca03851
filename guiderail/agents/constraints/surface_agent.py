"""Wiping along a curved constraint that is learned on the spot."""

import numpy as np

from guiderail.agents.constraints.contact_models import Quadric
from guiderail.agents.constraints.impedance import CURVATURE_SEARCH, IMPEDANCE_SEARCH
from guiderail.agents.constraints.probing import PROBING_SEARCH, ProbingGains
from guiderail.agents.constraints.surface_learner import SurfaceLearner
from guiderail.agents.core.search import within

_STRAIGHT = 0.5  # per metre: a curvature below this is called none


class SurfaceGains(ProbingGains):
    bend: float
    convexity: float
    """It expects a curvature of `convexity` ± `bend` per metre, until it has felt otherwise."""


class SurfaceWiper(SurfaceLearner):
    """`null-space` with a quadric in place of the plane."""

    TUNED_AS = "surface"
    SEARCH = {
        **PROBING_SEARCH,
        "bend": (0.1, 5.0),
        "convexity": (0.0, 4.0),
        **within("filtering", {**IMPEDANCE_SEARCH, **CURVATURE_SEARCH}),
    }
    settings: SurfaceGains

    def _model(self, batch_size: int) -> Quadric:
        self._quadric = Quadric(batch_size, self.settings.bend, self.settings.convexity)
        return self._quadric

    def _explain_fit(self) -> str:
        method = "Fits a quadratic h to ∇h(x)·v = 0 in each episode; strokes along its level set."
        if not self._batch_size or not (samples := self._prober.samples[0]):
            return f"{method}\nIt has not touched a surface yet."
        curvatures = self._quadric.curvatures(self._prober.position)[0]
        radii = [f"{1 / each:.2f} m" for each in curvatures if abs(each) > _STRAIGHT]
        shape = ("flat", "a ridge, of radius ", "a dome, of radii ")[len(radii)] + " and ".join(
            radii
        )
        slopes = np.degrees(np.arccos(self.estimate()["normal"][0, :, 2]))
        return (
            f"{method}\n"
            f"From {samples} velocities in contact, the surface is {shape}.\n"
            f"Under the dirt it slopes by {slopes.min():.0f}° to {slopes.max():.0f}°."
        )
