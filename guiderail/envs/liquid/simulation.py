"""What stirring and pouring share: a Panda, a bench, and a cupful of a hidden liquid."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from guiderail.arrays import Array, Floats, Ids
from guiderail.choices import check_choice
from guiderail.envs.core.arm import Arm
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.parameters import Occasional, Parameter, Scale
from guiderail.envs.core.physics import Scene
from guiderail.envs.core.simulation import Simulation
from guiderail.envs.liquid import GROUND, Cup, Fluid, Liquid, Solid, as_liquid, spacing_for
from guiderail.envs.liquid.coupling import Coupling
from guiderail.envs.liquid.properties import RANGES

PARTICLES = 1500
BENCH = Solid(outer=0.2, bottom=-0.02, top=0.0, rounding=0.002)

LIQUID = {
    "viscosity": Scale(standard=(0.02, 3.0), shifted=(3.0, 6.0), allowed=RANGES["viscosity"]),
    "density": Parameter(standard=(950.0, 1300.0), allowed=RANGES["density"]),
    "yield_stress": Occasional(standard=(15.0, 28.0), allowed=RANGES["yield_stress"], chance=1 / 3),
    "cohesion": Parameter(standard=(0.03, 0.072), allowed=RANGES["cohesion"]),
}


@dataclass(frozen=True, kw_only=True)
class WholeMillimetres(Parameter):
    """A cupful has to settle once for each depth, which takes as long as ten steps."""

    def values(self, numbers: Floats, split: str) -> Array:
        return super().values(numbers, split).round(3)


class LiquidSimulation(Simulation):
    """`tools` are further solids, by their sites. `volume` is the liquid's, in m³."""

    CONTROL_PERIOD = 0.05
    ENVS_PER_THREAD = 1
    arm: Arm
    fluid: Fluid
    _sites: tuple[str, ...]
    _coupling: Coupling
    CUPS: ClassVar[Mapping[str, Cup]]
    """By the site that each moves with. Where a particle is squeezed, later ones prevail."""
    VARIETIES: ClassVar[Mapping[str, Mapping[str, Parameter]]]
    """Its parameters under each value of the option `variety`."""

    def __init__(
        self,
        scene: Scene,
        volume: float,
        tools: Mapping[str, Solid],
        *,
        liquid: str | Liquid | dict[str, float] | None = None,
        particles: int = PARTICLES,
        variety: str = "narrow",
        **options: Any,
    ) -> None:
        self.PARAMETERS = self.VARIETIES[check_choice("variety", variety, self.VARIETIES)]
        spacing = spacing_for(volume, particles)
        self._fixed = {} if liquid is None else asdict(as_liquid(liquid))
        super().__init__(scene, **options)
        self._tools = tools
        self._sites, solids = zip(*self._parts(self.CUPS), strict=True)
        threads = self.physics.batch.nthread
        self.fluid = Fluid(solids, int(particles), spacing, size=self.size, threads=threads)
        self._arrays |= self.fluid.arrays
        self._coupling = Coupling(self.physics, self.fluid, self._sites)
        self.arm = Arm(self.physics, "tool", self.limits)

    def _parts(self, cups: Mapping[str, Cup]) -> list[tuple[str, Solid]]:
        parts = [("floor", GROUND), ("bench", BENCH), *self._tools.items()]
        return parts + [(site, solid) for site, cup in cups.items() for solid in cup.solids]

    def _resize(self, ids: Ids, volume: float, cups: Mapping[str, Cup]) -> None:
        """The particles are always as many, so a smaller volume has smaller ones."""
        solids = [solid for _, solid in self._parts({**self.CUPS, **cups})]
        self.fluid.resize(ids, solids, spacing_for(volume, self.fluid.count))

    def pose(self, site: str) -> Floats:
        """A live view of where the liquid has a site, (N, 3, 4)."""
        return self.fluid.poses[:, self._sites.index(site)]

    def _fill(self, ids: Ids, site: str, points: Floats) -> None:
        """Start the liquid at `points` in a site's frame, once the arm is in place."""
        self.physics.batch.forward(ids)
        poses = self._coupling.poses()[ids]
        frames = poses[:, self._sites.index(site)]
        positions = points @ frames[..., :3].mT + frames[:, None, :, 3]
        properties = np.column_stack([self.parameters[name][ids] for name in LIQUID])
        self.fluid.place(ids, positions, poses, properties)

    def _update_visuals(self, scene: RenderScene) -> None:
        fluid, dye = self.fluid, self._dye()
        neighbours = fluid.neighbours(dye, np.arange(self.size)).sum(axis=1)
        scene.show_liquid(fluid.positions, neighbours, dye, fluid.spacing)
        sized = zip(scene.liquids, fluid.spacings.tolist(), strict=True)
        scene.liquids = [drops._replace(spacing=spacing) for drops, spacing in sized]

    def _dye(self) -> Array:
        """Which of the scene's two colours each particle has, (N, particles)."""
        return np.zeros((self.size, self.fluid.count), bool)

    def truth(self) -> dict[str, Array]:
        properties = {name: self.parameters[name].copy() for name in LIQUID}
        effective = self.fluid.effective_viscosity()
        exactly = np.column_stack([effective, effective])
        return properties | {"effective_viscosity": effective, "viscosity_interval": exactly}
