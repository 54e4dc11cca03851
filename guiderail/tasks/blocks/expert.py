"""The block worlds' expert, whose search the perceptors feed too."""

from functools import cache, lru_cache
from heapq import heappop, heappush

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.blocks import grid
from guiderail.envs.blocks.environment import BlockWorld, CollectWood


@lru_cache(2**18)
def a_star(start: grid.Pose, targets: tuple[grid.Pose, ...], wood: grid.Cell) -> int:
    """The first action of a shortest way to any target; `WAIT` if there already, or if none.

    It answers for a start on a stone too, which a perceptor may well believe.
    """
    at_least = _fewest_steps(targets)
    frontier, settled = [(0, 0, grid.WAIT, start)], set()
    while frontier:
        _, steps, first, pose = heappop(frontier)
        if pose in targets:
            return first
        if pose not in settled:
            settled.add(pose)
            for action, after in _moves(pose, wood):
                if after not in settled:
                    bound = steps + 1 + at_least[after[0]][after[1]]
                    heappush(frontier, (bound, steps + 1, first or action, after))
    return grid.WAIT


@cache
def _fewest_steps(targets: tuple[grid.Pose, ...]) -> list[list[int]]:
    """A*'s heuristic, by x and y: the steps to the nearest target if nothing were in the way."""
    sides = range(grid.SIZE)
    return [
        [min((abs(x - to[0]) + abs(y - to[1]) for to in targets), default=0) for y in sides]
        for x in sides
    ]


@cache
def _moves(pose: grid.Pose, wood: grid.Cell) -> list[tuple[int, grid.Pose]]:
    return [(action, grid.moved(pose, action, wood)) for action in grid.MOVES]


def fetch(pose: grid.Pose, wood: grid.Cell) -> int:
    """Collect the wood if it is ahead, and otherwise head for it."""
    return grid.COLLECT if grid.ahead(pose) == wood else a_star(pose, grid.facing(wood), wood)


def shortest_way(env: BlockWorld) -> Array:
    """A* over cells and headings."""
    situations = map(env.situation, range(env.size))
    if isinstance(env, CollectWood):
        return np.array([fetch(pose, wood) for pose, _, wood in situations])
    return np.array([a_star(*situation) for situation in situations])
