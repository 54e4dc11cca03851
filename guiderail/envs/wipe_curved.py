"""Wiping a dome or a ridge of hidden curvature and pose.

Both are the top of a capsule that is sunk into the floor: a dome is one of no length.
"""

from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Ids
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.parameters import Parameter
from guiderail.envs.wipe.base import Wiping
from guiderail.envs.wipe.dirt import SPONGE_RADIUS

_RIDGE_HALF_LENGTH = 0.26  # m: its rounded ends begin beyond the dirt
_DOME_HALF_LENGTH = 1e-6  # m: MuJoCo wants more than none


class WipeCurved(Wiping):
    SCENE = "wipe_curved.xml"
    PARAMETERS = {
        "ridge": Parameter(standard=(0.0, 1.0)),  # a dome below one half, a ridge from there
        "dome_radius": Parameter(standard=(0.42, 0.52), shifted=(0.36, 0.41), allowed=(0.36, 0.55)),
        "ridge_radius": Parameter(
            standard=(0.32, 0.42), shifted=(0.27, 0.31), allowed=(0.27, 0.45)
        ),
        "ridge_direction": Parameter(standard=(-0.4, 0.4)),
        "summit": Parameter(standard=((0.485, -0.02), (0.515, 0.02)), shape=(2,)),
        "height": Parameter(standard=(0.15, 0.18)),
        **Wiping.PARAMETERS,
    }

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        table = self.physics.model.geom("table").id
        self._size = self.physics.batch.expand("geom_size")[:, table]
        self._radius, self._half_length = self._size[:, 0], self._size[:, 1]
        self._centre = self.physics.batch.mocap_pos[:, 0]
        self._axis = self.remember("axis", (3,))

    def _configure(self, ids: Ids) -> None:
        super()._configure(ids)
        ridge = self.parameters["ridge"][ids] >= 0.5
        radii = self.parameters["ridge_radius"][ids], self.parameters["dome_radius"][ids]
        self._radius[ids] = np.where(ridge, *radii)
        self._half_length[ids] = np.where(ridge, _RIDGE_HALF_LENGTH, _DOME_HALF_LENGTH)

    def _lay_surface(self, ids: Ids) -> None:
        turn = self.parameters["ridge_direction"][ids]
        self._axis[ids, 0], self._axis[ids, 1] = -np.sin(turn), np.cos(turn)
        self._centre[ids, :2] = self.parameters["summit"][ids]
        self._centre[ids, 2] = self.parameters["height"][ids] - self._radius[ids]
        quaternions = self.physics.batch.mocap_quat
        quaternions[ids, 0, 0], quaternions[ids, 0, 3] = np.cos(turn / 2), np.sin(turn / 2)

    def _from_core(self, ids: Ids | slice, points: Floats) -> Floats:
        """To `points`, (n, k, 2 or 3), from the nearest points of the capsule's axis."""
        size = points.shape[-1]
        offsets, axis = points - self._centre[ids, None, :size], self._axis[ids, None, :size]
        reach = self._half_length[ids, None]
        return offsets - np.vecdot(offsets, axis).clip(-reach, reach)[..., None] * axis

    def _touching_height(self, ids: Ids, places: Floats) -> Floats:
        aside = self._from_core(ids, places[:, None])[:, 0]
        above = np.sqrt((self._radius[ids] + SPONGE_RADIUS) ** 2 - np.vecdot(aside, aside))
        return self._centre[ids, 2] + above

    def normal_near(self, points: Floats) -> Floats:
        outward = self._from_core(slice(None), points[:, None])[:, 0]
        return outward / np.linalg.norm(outward, axis=1, keepdims=True)

    def _spot_normals(self) -> Floats:
        """(N, spots, 3)."""
        slope = self._from_core(slice(None), self._spots) / self._radius[:, None, None]
        return np.dstack([slope, np.sqrt(1 - np.vecdot(slope, slope))])

    def truth(self) -> dict[str, Array]:
        hidden = ("ridge_direction", "summit", "height", "friction")
        return {
            "normal": self._spot_normals(),
            "is_ridge": self._half_length > _DOME_HALF_LENGTH,
            "radius": self._radius.copy(),
        } | {name: self.parameters[name].copy() for name in hidden}

    def _place_spots(self, scene: RenderScene, spots: Ids) -> None:
        scene.geom_size[:, scene.geom_names.index("table")] = self._size
        normals = self._spot_normals()
        heights = self._centre[:, None, 2] + self._radius[:, None] * normals[..., 2]
        scene.geom_pos[:, spots] = np.dstack([self._spots, heights])
        # The shortest turn from straight up to the normal.
        turn = np.dstack([1 + normals[..., 2], -normals[..., 1], normals[..., 0], 0 * heights])
        scene.geom_quat[:, spots] = turn / np.linalg.norm(turn, axis=2, keepdims=True)
