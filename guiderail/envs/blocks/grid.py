"""The rules of the block worlds: the map, the moves, and how far a pose is from a target.

A cell is (x, y). A pose adds a heading, in quarter turns anticlockwise from +x.
"""

from collections import deque
from functools import cache
from itertools import product
from typing import TypeAlias

Cell: TypeAlias = tuple[int, int]
Pose: TypeAlias = tuple[int, int, int]

SIZE = 5
# No single block of wood can cut this map in two.
STONES = ((1, 1), (3, 1), (1, 3), (2, 3))
HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))
ACTIONS = ("wait", "forward", "left", "right", "collect")
WAIT, FORWARD, LEFT, RIGHT, COLLECT = range(len(ACTIONS))
MOVES = (FORWARD, LEFT, RIGHT)

CELLS: list[Cell] = [(x, y) for x, y in product(range(SIZE), repeat=2) if (x, y) not in STONES]
POSES: list[Pose] = [(x, y, heading) for x, y in CELLS for heading in range(len(HEADINGS))]
_OPEN = frozenset(CELLS)


def ahead(pose: Pose) -> Cell:
    x, y, heading = pose
    return x + HEADINGS[heading][0], y + HEADINGS[heading][1]


def moved(pose: Pose, action: int, wood: Cell) -> Pose:
    """The pose after an action. A stone, the wood or the edge stops a step forward."""
    x, y, heading = pose
    if action == FORWARD and (cell := ahead(pose)) in _OPEN and cell != wood:
        return (*cell, heading)
    return x, y, (heading + (action == LEFT) - (action == RIGHT)) % len(HEADINGS)


@cache
def facing(wood: Cell) -> tuple[Pose, ...]:
    """The poses from which the wood can be collected."""
    return tuple(pose for pose in POSES if ahead(pose) == wood)


@cache
def distances(targets: tuple[Pose, ...], wood: Cell) -> dict[Pose, int]:
    """The fewest actions from each pose to any of the targets, by a breadth-first search."""
    found, frontier = dict.fromkeys(targets, 0), deque(targets)
    while frontier:
        x, y, heading = pose = frontier.popleft()
        behind = ahead((x, y, (heading + 2) % len(HEADINGS)))
        for before in (moved(pose, LEFT, wood), moved(pose, RIGHT, wood), (*behind, heading)):
            if before not in found and before[:2] in _OPEN and before[:2] != wood:
                found[before] = found[pose] + 1
                frontier.append(before)
    return found
