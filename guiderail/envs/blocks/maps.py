"""Maps of stones for a whole batch: drawing them, and how far each pose is from a target.

A map is (x, y), with 1 where a stone stands.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.blocks import grid
from guiderail.envs.blocks.grid import SIZE
from guiderail.envs.core.parameters import Parameter, Range
from guiderail.kernels import compiled

HEADINGS = np.array(grid.HEADINGS)
FIXED = np.array([[(x, y) in grid.STONES for y in range(SIZE)] for x in range(SIZE)], np.int64)
NO_WAY = -1


@dataclass(frozen=True, kw_only=True)
class StoneMap(Parameter):
    """Its split's count of stones, laid in a random order of the cells, none cutting the map."""

    counts: Mapping[str, int]
    standard: Range = (0.0, 1.0)
    shape: tuple[int, ...] = (SIZE, SIZE)
    dtype: ClassVar[type] = np.int64

    def values(self, numbers: Floats, split: str) -> Array:
        return _lay_stones(numbers.argsort(axis=1), self.counts[split])

    def objection(self, value: Floats) -> str | None:
        return None if np.isin(value, (0, 1)).all() else "must be 1 for a stone and 0 elsewhere"


def blocked_cells(stones: Array, wood: Array) -> Mask:
    """Where a robot cannot be, (n, x + 1, y + 1): the map within a border, and the wood."""
    blocked = np.ones((len(wood), SIZE + 2, SIZE + 2), bool)
    blocked[:, 1:-1, 1:-1] = stones
    blocked[np.arange(len(wood)), wood[:, 0] + 1, wood[:, 1] + 1] = True
    return blocked


@compiled
def _search(blocked: Mask, targets: Array, found: Array) -> int:
    """Fill in one map's `distances` breadth first, and count the poses that have a way."""
    found[:] = NO_WAY
    queue, queued = np.empty((found.size, 3), np.int64), 0
    for x, y, heading in targets:
        if not blocked[x + 1, y + 1]:
            found[x, y, heading], queue[queued] = 0, (x, y, heading)
            queued += 1
    done = 0
    while done < queued:
        x, y, heading = queue[done]
        done += 1
        behind = x - HEADINGS[heading, 0], y - HEADINGS[heading, 1], heading
        for before in ((x, y, (heading + 1) % 4), (x, y, (heading + 3) % 4), behind):
            if not blocked[before[0] + 1, before[1] + 1] and found[before] == NO_WAY:
                found[before], queue[queued] = found[x, y, heading] + 1, before
                queued += 1
    return queued


@compiled
def distances(blocked: Mask, targets: Array) -> Array:
    """The fewest actions from each pose to any of the targets, (n, x, y, heading), or `NO_WAY`.

    `targets` is (n, poses, 3). Those that are blocked count for nothing.
    """
    found = np.empty((len(blocked), SIZE, SIZE, len(HEADINGS)), np.int8)
    for i in range(len(blocked)):
        _search(blocked[i], targets[i], found[i])
    return found


@compiled
def _lay_stones(orders: Array, count: int) -> Array:
    maps = np.zeros((len(orders), SIZE, SIZE), np.int64)
    blocked = np.ones((SIZE + 2, SIZE + 2), np.bool_)
    found, anchor = np.empty((SIZE, SIZE, len(HEADINGS)), np.int8), np.zeros((1, 3), np.int64)
    for i, order in enumerate(orders):
        blocked[1:-1, 1:-1], laid = False, 0
        anchor[0, 0], anchor[0, 1] = divmod(order[-1], SIZE)
        for cell in order[:-1]:
            x, y = divmod(cell, SIZE)
            blocked[x + 1, y + 1] = True
            whole = _search(blocked, anchor, found) == found.size - len(HEADINGS) * (laid + 1)
            blocked[x + 1, y + 1] = maps[i, x, y] = whole
            laid += whole
            if laid == count:
                break
    return maps
