"""Whether a recording keeps to a curved surface that no plane would give."""

import numpy as np

from guiderail.agents.constraints.surface import Surface
from guiderail.agents.constraints.surface_fitting import distinct_points, learn_surface
from guiderail.arrays import Floats

_CLOSER = 2.5  # times closer than a flat fit that a curved one has to come
_CURVED_DIMENSIONS = 12  # a quadric in more has too many terms to try unasked


def curved_surface(positions: Floats | None) -> Surface | None:
    """A quadric through the positions, if there is one that a constant constraint does not give."""
    if positions is None:
        return None
    positions = distinct_points(positions)
    count, size = positions.shape
    if not 2 <= size <= _CURVED_DIMENSIONS or count < 20 * size**2:
        return None
    surface = learn_surface(positions)
    if not surface.curved:
        return None
    # Some quadric passes near any wandering path. A real one also fits the parts it has not seen.
    quarters = np.array_split(positions, 4)
    odd, even = np.vstack(quarters[::2]), np.vstack(quarters[1::2])
    curved, flat = (
        sum(
            _distance(learn_surface(seen, degree=degree, rank=surface.rank), unseen, 0.5)
            for seen, unseen in ((odd, even), (even, odd))
        )
        for degree in (2, 1)
    )
    return surface if _CLOSER * curved < flat else None


def _distance(surface: Surface, positions: Floats, quantile: float) -> float:
    some = positions[:: -(-len(positions) // 20_000)]
    return float(np.quantile(np.linalg.norm(surface.drift(some), axis=1), quantile))


def closeness(surface: Surface, positions: Floats) -> str:
    plane = learn_surface(positions, degree=1, rank=surface.rank)
    curved, flat = (_distance(each, positions, 0.95) for each in (surface, plane))
    return f"95% of them are within {curved:.2g} of it, against {flat:.2g} for the best flat fit."
