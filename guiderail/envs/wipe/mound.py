"""A dome or a ridge.

Both are the top of a capsule that is sunk into the floor: a dome is one of no length.
"""

import numpy as np

from guiderail.arrays import Array, Floats, Ids
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.parameters import Parameter
from guiderail.envs.wipe.base import Wiping
from guiderail.envs.wipe.dirt import SPONGE_RADIUS
from guiderail.envs.wipe.surface import CurvedSurface

_RIDGE_HALF_LENGTH = 0.26  # m: its rounded ends begin beyond the dirt
_DOME_HALF_LENGTH = 1e-6  # m: MuJoCo wants more than none


class Mound(CurvedSurface):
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
    }

    def __init__(self, env: Wiping) -> None:
        super().__init__(env)
        table = self._physics.model.geom("table").id
        self._size = self._physics.batch.expand("geom_size")[:, table]
        self._radius, self._half_length = self._size[:, 0], self._size[:, 1]
        self._centre = self._physics.batch.mocap_pos[:, 0]
        self._axis = env.remember("axis", (3,))

    def configure(self, ids: Ids) -> None:
        ridge = self._drawn["ridge"][ids] >= 0.5
        radii = self._drawn["ridge_radius"][ids], self._drawn["dome_radius"][ids]
        self._radius[ids] = np.where(ridge, *radii)
        self._half_length[ids] = np.where(ridge, _RIDGE_HALF_LENGTH, _DOME_HALF_LENGTH)

    def lay(self, ids: Ids) -> None:
        turn = self._drawn["ridge_direction"][ids]
        self._axis[ids, 0], self._axis[ids, 1] = -np.sin(turn), np.cos(turn)
        self._centre[ids, :2] = self._drawn["summit"][ids]
        self._centre[ids, 2] = self._drawn["height"][ids] - self._radius[ids]
        quaternions = self._physics.batch.mocap_quat
        quaternions[ids, 0, 0], quaternions[ids, 0, 3] = np.cos(turn / 2), np.sin(turn / 2)

    def _from_core(self, ids: Ids | slice, points: Floats) -> Floats:
        """To `points`, (n, k, 2 or 3), from the nearest points of the capsule's axis."""
        size = points.shape[-1]
        offsets, axis = points - self._centre[ids, None, :size], self._axis[ids, None, :size]
        reach = self._half_length[ids, None]
        return offsets - np.vecdot(offsets, axis).clip(-reach, reach)[..., None] * axis

    def touching_height(self, ids: Ids, places: Floats) -> Floats:
        aside = self._from_core(ids, places[:, None])[:, 0]
        above = np.sqrt((self._radius[ids] + SPONGE_RADIUS) ** 2 - np.vecdot(aside, aside))
        return self._centre[ids, 2] + above

    def normal_near(self, points: Floats) -> Floats:
        outward = self._from_core(slice(None), points[:, None])[:, 0]
        return outward / np.linalg.norm(outward, axis=1, keepdims=True)

    def above(self, places: Floats) -> tuple[Floats, Floats]:
        slope = self._from_core(slice(None), places) / self._radius[:, None, None]
        normals = np.dstack([slope, np.sqrt(1 - np.vecdot(slope, slope))])
        return self._centre[:, None, 2] + self._radius[:, None] * normals[..., 2], normals

    def truth(self) -> dict[str, Array]:
        shape = {"is_ridge": self._half_length > _DOME_HALF_LENGTH, "radius": self._radius.copy()}
        return shape | {k: self._drawn[k].copy() for k in ("ridge_direction", "summit", "height")}

    def draw(self, scene: RenderScene) -> None:
        scene.geom_size[:, scene.geom_names.index("table")] = self._size
