"""The whole scene, visual geoms included, posed like a batch of simulations."""

import mujoco
import numpy as np

from guiderail.arrays import Floats, Ids, Mask
from guiderail.envs.core.camera.glassware import Glasses
from guiderail.envs.core.camera.shapes import KINDS
from guiderail.envs.core.camera.surface import Droplets, weights_for
from guiderail.envs.core.forking import fork_safe_batch
from guiderail.envs.core.physics import Physics

_VISIBLE_GROUPS = 3  # as in MuJoCo's viewer, geoms of groups 3 and up are hidden
_DEFAULT_SPECULAR = 0.2
_ARENA = 1 << 20  # bytes, in place of MuJoCo's 13 MB or more; posing takes a few thousand


class RenderScene:
    """Environments update it by writing its `geom_` arrays, each (N, geoms, ·).

    An alpha of zero hides a geom; any other alpha is opaque. In a scene with a liquid, a cylinder
    whose user data gives the thickness of a side and a base is drawn as a glass.
    """

    def __init__(self, physics: Physics) -> None:
        spec = physics.scene.copy()
        # Only poses are wanted here.
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR
        spec.memory = _ARENA
        self.model = model = spec.compile()
        # Otherwise a new `geom_pos` is ignored for a geom that starts at its body's origin.
        model.geom_sameframe[:] = mujoco.mjtSameFrame.mjSAMEFRAME_NONE

        drawn = model.geom_group < _VISIBLE_GROUPS
        unknown = np.flatnonzero(drawn & ~np.isin(model.geom_type, KINDS))
        if unknown.size:
            geom = unknown[0]
            raise ValueError(
                f"the camera draws primitive shapes only, but geom {geom} is a "
                f"{mujoco.mjtGeom(model.geom_type[geom]).name}: put it in group 3 to hide it"
            )
        self.specular = np.full(model.ngeom, _DEFAULT_SPECULAR)
        for geom in np.flatnonzero(model.geom_matid >= 0):
            material = model.material(model.geom_matid[geom])
            model.geom_rgba[geom], self.specular[geom] = material.rgba, material.specular[0]
        model.geom_rgba[~drawn, 3] = 0

        self.batch = fork_safe_batch(model, physics.batch.nsim, physics.batch.nthread)
        self.geom_pos: Floats = self.batch.expand("geom_pos")
        self.geom_quat: Floats = self.batch.expand("geom_quat")
        self.geom_size: Floats = self.batch.expand("geom_size")
        self.geom_rgba: Floats = self.batch.expand("geom_rgba")
        for field in ("geom_xpos", "geom_xmat", "cam_xpos", "cam_xmat"):
            self.batch.bind(field)
        self.geom_names = [model.geom(geom).name for geom in range(model.ngeom)]
        hollow = np.flatnonzero(model.geom_user.any(axis=1))
        self.glasses = Glasses(hollow, model.geom_user[hollow])
        self.liquids: list[Droplets] = []
        self.views = [model.camera(camera).name for camera in range(model.ncam)]

    def geoms_named(self, prefix: str) -> Ids:
        return np.flatnonzero(np.char.startswith(self.geom_names, prefix))

    def show_liquid(self, positions: Floats, neighbours: Ids, dye: Mask, spacing: float) -> None:
        """Draw particles, (N, n, 3), in the colour of the hidden geom "liquid", or of "dye"."""
        weights = weights_for(neighbours)
        self.liquids = [
            Droplets(*each, spacing) for each in zip(positions, weights, dye, strict=True)
        ]

    def follow(self, physics: Physics) -> None:
        """Take the simulations' poses."""
        for field in ("qpos", "mocap_pos", "mocap_quat"):
            self.batch.bind(field)[:] = physics.batch.bind(field)
        self.batch.forward(stage=mujoco.mjtStage.mjSTAGE_POS)
