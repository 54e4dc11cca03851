"""Wiping a flat table of hidden tilt."""

from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Ids
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.parameters import Parameter
from guiderail.envs.wipe.base import CENTRE, Wiping
from guiderail.envs.wipe.dirt import SPONGE_RADIUS


class Wipe(Wiping):
    SCENE = "wipe.xml"
    PARAMETERS = {
        "tilt": Parameter(standard=(0.26, 0.44), shifted=(0.46, 0.56), allowed=(0.0, 0.6)),
        "tilt_direction": Parameter(standard=(-np.pi, np.pi), allowed=(-2 * np.pi, 2 * np.pi)),
        "height": Parameter(standard=(0.23, 0.29)),
        **Wiping.PARAMETERS,
    }

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.normal = self.remember("normal", (3,))

    def _downhill(self, ids: Ids) -> Floats:
        direction = self.parameters["tilt_direction"][ids]
        return np.column_stack([np.cos(direction), np.sin(direction)])

    def _lay_surface(self, ids: Ids) -> None:
        tilt, downhill = self.parameters["tilt"][ids], self._downhill(ids)
        self.normal[ids] = np.column_stack([np.sin(tilt)[:, None] * downhill, np.cos(tilt)])
        batch = self.physics.batch
        batch.mocap_pos[ids, 0, 2] = self.parameters["height"][ids]
        batch.mocap_quat[ids, 0, 0] = np.cos(tilt / 2)
        batch.mocap_quat[ids, 0, 1:3] = np.sin(tilt / 2)[:, None] * downhill[:, ::-1] * (-1, 1)

    def _touching_height(self, ids: Ids, places: Floats) -> Floats:
        tilt = self.parameters["tilt"][ids]
        fall = np.tan(tilt) * np.vecdot(places - CENTRE, self._downhill(ids))
        return self.parameters["height"][ids] - fall + SPONGE_RADIUS / np.cos(tilt)

    def normal_near(self, points: Floats) -> Floats:
        return self.normal

    def truth(self) -> dict[str, Array]:
        hidden = ("tilt", "tilt_direction", "height", "friction")
        return {"normal": self.normal.copy()} | {k: self.parameters[k].copy() for k in hidden}

    def _place_spots(self, scene: RenderScene, spots: Ids) -> None:
        # Seen from above, the tilted table is squeezed along its slope; undo that.
        offsets = self._spots - CENTRE
        slope, upright = self.normal[:, None, :2], self.normal[:, None, 2:]
        stretch = np.vecdot(offsets, slope)[..., None] / (upright * (1 + upright))
        scene.geom_pos[:, spots, :2] = offsets + stretch * slope
