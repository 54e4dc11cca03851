"""What a pour leaves to chance: the liquid, how much of it there is, and the glass."""

from guiderail.envs.core.parameters import Occasional, Parameter
from guiderail.envs.liquid.properties import RANGES
from guiderail.envs.liquid.simulation import LIQUID, WholeMillimetres

DEPTH, GLASS_HEIGHT = 0.066, 0.03
"""m, of the liquid in the cup and of the glass's inside, where they are not drawn."""

_DEPTHS, _HEIGHTS = (0.03, 0.075), (0.026, 0.04)  # beside a lower glass the cup meets the bench

NARROW = {
    **LIQUID,
    "glass": Parameter(
        standard=((0.56, -0.15), (0.6, -0.09)),
        shifted=((0.6, -0.15), (0.63, -0.09)),
        allowed=((0.52, -0.18), (0.64, -0.06)),
        shape=(2,),
    ),
    "depth": Parameter(standard=(DEPTH, DEPTH), allowed=_DEPTHS),
    "glass_height": Parameter(standard=(GLASS_HEIGHT, GLASS_HEIGHT), allowed=_HEIGHTS),
}
WIDE = {
    **NARROW,
    "yield_stress": Occasional(
        standard=(25.0, 45.0), shifted=(15.0, 28.0), allowed=RANGES["yield_stress"], chance=0.5
    ),
    "depth": WholeMillimetres(standard=(0.06, 0.072), allowed=_DEPTHS),
    "glass_height": Parameter(standard=(0.026, 0.03), allowed=_HEIGHTS),
}
