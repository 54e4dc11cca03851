"""Spots of dirt, seen from above, and how a sponge wears them away.

These are compiled loops: as array expressions they would cost a single environment more than its
physics does.
"""

import numpy as np

from guiderail.arrays import Floats
from guiderail.kernels import compiled

MIN_FORCE = 5.0
"""N below which no dirt comes off."""
SPONGE_RADIUS = 0.03
"""m; also how far from the point of contact the sponge rubs."""
RUB_DISTANCE = 0.02
"""m of rubbing that remove a spot."""


@compiled
def rub(
    spots: Floats, left: Floats, path: Floats, velocity: Floats, touch: Floats, timestep: float
) -> Floats:
    """Take from `left`, (N, spots), the distance slid over each while pressing. Returns the sum.

    `path` and `velocity` are the sponge's at each substep, (N, substeps, 3), and `touch` is the
    contact's force and then its normal, (N, substeps, 6).
    """
    removed = np.zeros(len(left))
    for i, substep in np.ndindex(path.shape[:2]):
        force, _, _, nx, ny, nz = touch[i, substep]
        if force < MIN_FORCE or nz <= 0:  # the underside is clean
            continue
        vx, vy, vz = velocity[i, substep]
        sliding = np.sqrt(max(vx**2 + vy**2 + vz**2 - (vx * nx + vy * ny + vz * nz) ** 2, 0))
        x, y = path[i, substep, 0] - SPONGE_RADIUS * nx, path[i, substep, 1] - SPONGE_RADIUS * ny
        for spot in range(left.shape[1]):
            if (spots[i, spot, 0] - x) ** 2 + (spots[i, spot, 1] - y) ** 2 < SPONGE_RADIUS**2:
                worn = min(sliding * timestep / RUB_DISTANCE, left[i, spot])
                left[i, spot] -= worn
                removed[i] += worn
    return removed


@compiled
def nearest(spots: Floats, left: Floats, tool: Floats) -> Floats:
    """From the tool to the nearest spot that is left, (N, 2); zero if none is."""
    offsets = np.zeros((len(left), 2))
    for i in range(len(left)):
        least = np.inf
        for spot in range(left.shape[1]):
            dx, dy = spots[i, spot, 0] - tool[i, 0], spots[i, spot, 1] - tool[i, 1]
            if left[i, spot] > 0 and dx**2 + dy**2 < least:
                least, offsets[i, 0], offsets[i, 1] = dx**2 + dy**2, dx, dy
    return offsets
