"""Particles that start evenly spread and at rest."""

from functools import lru_cache
from numbers import Integral

import numpy as np

from guiderail.arrays import Floats
from guiderail.envs.liquid.fluid import Fluid
from guiderail.envs.liquid.properties import Liquid
from guiderail.envs.liquid.solids import Cup, Solid, pose

FEWEST_PARTICLES, MOST_PARTICLES = 200, 20_000
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_SETTLING = Liquid(viscosity=0.3)


def spacing_for(volume: float, particles: int) -> float:
    if not isinstance(particles, Integral) or not FEWEST_PARTICLES <= particles <= MOST_PARTICLES:
        raise ValueError(
            f"particles must be a whole number from {FEWEST_PARTICLES} to {MOST_PARTICLES:,}, "
            f"got {particles!r}"
        )
    return float(np.cbrt(volume / particles))


def block(counts: tuple[int, int, int], spacing: float) -> Floats:
    """A lattice that fills a box with a corner at the origin."""
    return (np.indices(counts).reshape(3, -1).T + 0.5) * spacing


@lru_cache(maxsize=64)
def cupful(cup: Cup, depth: float, particles: int, dipped: Solid | None = None) -> Floats:
    """What fills a cup to `depth`, in its frame, after settling around any `dipped` solid."""
    if not (cup.radius > 0 and 0 < depth <= cup.height):
        raise ValueError(f"{cup} cannot be filled to a depth of {depth} m")
    spacing = spacing_for(cup.volume(depth), particles)
    # Each layer is laid out like the seeds of a sunflower, which is even right up to the wall.
    per_layer = round(np.pi * (cup.radius / spacing) ** 2)
    layer, seed = np.divmod(np.arange(2 * particles), per_layer)
    radius = np.sqrt((seed + 0.5) / per_layer) * (cup.radius - 0.3 * spacing)
    angle = seed * _GOLDEN_ANGLE + layer
    points = np.column_stack(
        [radius * np.cos(angle), radius * np.sin(angle), (layer + 0.5) * spacing]
    )
    if dipped:
        points = points[dipped.distance(points) > 0.3 * spacing]
    solids = [dipped, *cup.solids] if dipped else cup.solids
    fluid = Fluid.of(_SETTLING, points[:particles], spacing, solids, [pose()] * len(solids))
    fluid.advance(0.5)
    settled = fluid.positions[0]
    settled.flags.writeable = False
    return settled
