"""The rules of the block worlds: the cells, the fixed map and the moves.

A cell is (x, y). A pose adds a heading, in quarter turns anticlockwise from +x.
"""

from functools import cache
from typing import TypeAlias

Cell: TypeAlias = tuple[int, int]
Pose: TypeAlias = tuple[int, int, int]
Stones: TypeAlias = tuple[Cell, ...]

SIZE = 5
# No single block of wood can cut this map in two.
STONES: Stones = ((1, 1), (3, 1), (1, 3), (2, 3))
HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))
ACTIONS = ("wait", "forward", "left", "right", "collect")
WAIT, FORWARD, LEFT, RIGHT, COLLECT = range(len(ACTIONS))
MOVES = (FORWARD, LEFT, RIGHT)

ALL_CELLS: list[Cell] = [(x, y) for x in range(SIZE) for y in range(SIZE)]
ALL_POSES: list[Pose] = [(x, y, heading) for x, y in ALL_CELLS for heading in range(len(HEADINGS))]
CELLS = [cell for cell in ALL_CELLS if cell not in STONES]
POSES = [pose for pose in ALL_POSES if pose[:2] not in STONES]
_ON_THE_MAP = frozenset(ALL_CELLS)


def ahead(pose: Pose) -> Cell:
    x, y, heading = pose
    return x + HEADINGS[heading][0], y + HEADINGS[heading][1]


def moved(pose: Pose, action: int, wood: Cell, stones: Stones = STONES) -> Pose:
    """The pose after an action. A stone, the wood or the edge stops a step forward."""
    x, y, heading = pose
    if action == FORWARD and (cell := ahead(pose)) in _ON_THE_MAP and cell not in (wood, *stones):
        return (*cell, heading)
    return x, y, (heading + (action == LEFT) - (action == RIGHT)) % len(HEADINGS)


@cache
def facing(wood: Cell) -> tuple[Pose, ...]:
    """The poses from which the wood can be collected."""
    return tuple(pose for pose in POSES if ahead(pose) == wood)
