"""Trading poses for forces between MuJoCo and a liquid, once every substep."""

from collections.abc import Sequence

import numpy as np

from guiderail.arrays import Floats
from guiderail.envs.core.physics import Physics
from guiderail.envs.liquid.fluid import Fluid

_CROSS = np.cross(np.eye(3)[:, None], np.eye(3))  # np.cross itself costs as much as MuJoCo's step


class Coupling:
    """Each of the fluid's solids moves with one of `sites`, and loads that site's body."""

    def __init__(self, physics: Physics, fluid: Fluid, sites: Sequence[str]) -> None:
        self._physics, self._fluid = physics, fluid
        self._sites = np.array([physics.model.site(name).id for name in sites])
        self._bodies = physics.model.site_bodyid[self._sites]
        self._owners = np.equal.outer(np.arange(physics.model.nbody), self._bodies).astype(float)
        self._origins, self._axes, self._centres, self._applied = map(
            physics.batch.bind, ("site_xpos", "site_xmat", "xipos", "xfrc_applied")
        )

    def poses(self) -> Floats:
        """Of the solids as MuJoCo last computed them, (N, solids, 3, 4)."""
        axes = self._axes[:, self._sites].reshape(len(self._axes), -1, 3, 3)
        return np.concatenate([axes, self._origins[:, self._sites, :, None]], axis=3)

    def substep(self, index: int) -> None:
        """Step the bodies under the liquid's last forces, then the liquid to where they went."""
        self._physics.substep(index)
        self._fluid.advance(self._physics.timestep, self.poses())
        wrenches = self._fluid.wrenches.copy()
        levers = self._origins[:, self._sites] - self._centres[:, self._bodies]
        wrenches[..., 3:] += np.einsum("ijk,nsj,nsk->nsi", _CROSS, levers, wrenches[..., :3])
        self._applied[:] = self._owners @ wrenches
