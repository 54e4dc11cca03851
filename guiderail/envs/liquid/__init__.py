"""An incompressible particle liquid with a free surface. docs/liquid-solver.md explains it."""

from guiderail.envs.liquid.filling import block, cupful, spacing_for
from guiderail.envs.liquid.fluid import Fluid
from guiderail.envs.liquid.properties import LIQUIDS, Liquid, as_liquid
from guiderail.envs.liquid.solids import GROUND, Cup, Solid, in_frame, pose, wall

__all__ = [
    "GROUND",
    "LIQUIDS",
    "Cup",
    "Fluid",
    "Liquid",
    "Solid",
    "as_liquid",
    "block",
    "cupful",
    "in_frame",
    "pose",
    "spacing_for",
    "wall",
]
