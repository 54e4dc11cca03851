"""The block worlds' expert, whose search the perceptors feed too."""

from functools import cache, lru_cache
from heapq import heappop, heappush
from typing import Any

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.blocks import grid
from guiderail.envs.blocks.environment import BlockWorld, CollectWood


def a_star(
    start: grid.Pose, targets: tuple[grid.Pose, ...], wood: grid.Cell, stones: grid.Stones
) -> int:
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
            for action, after in _moves(pose, wood, stones):
                if after not in settled:
                    bound = steps + 1 + at_least[after[0]][after[1]]
                    heappush(frontier, (bound, steps + 1, first or action, after))
    return grid.WAIT


@lru_cache(2**18)
def on_the_fixed_map(start: grid.Pose, targets: tuple[grid.Pose, ...], wood: grid.Cell) -> int:
    """`a_star`, remembered. A drawn map hardly ever comes twice, so nothing is kept of it."""
    return a_star(start, targets, wood, grid.STONES)


@cache
def _fewest_steps(targets: tuple[grid.Pose, ...]) -> list[list[int]]:
    """A*'s heuristic, by x and y: the steps to the nearest target if nothing were in the way."""
    sides = range(grid.SIZE)
    return [
        [min((abs(x - to[0]) + abs(y - to[1]) for to in targets), default=0) for y in sides]
        for x in sides
    ]


@lru_cache(2**12)  # room for every pose and wood on one map
def _moves(pose: grid.Pose, wood: grid.Cell, stones: grid.Stones) -> list[tuple[int, grid.Pose]]:
    return [(action, grid.moved(pose, action, wood, stones)) for action in grid.MOVES]


def fetch(pose: grid.Pose, wood: grid.Cell) -> int:
    """Collect the wood if it is ahead, and otherwise head for it."""
    if grid.ahead(pose) == wood:
        return grid.COLLECT
    return on_the_fixed_map(pose, grid.facing(wood), wood)


def shortest_way(env: BlockWorld) -> Array:
    """A* over cells and headings."""
    poses, woods = _tuples(env.pose), _tuples(env.wood)
    if isinstance(env, CollectWood):
        return np.array(list(map(fetch, poses, woods)))
    goals = [(goal,) for goal in _tuples(env.parameters["goal"])]
    if "map" not in env.parameters:
        return np.array(list(map(on_the_fixed_map, poses, goals, woods)))
    stones = [tuple(_tuples(np.argwhere(each))) for each in env.map]
    return np.array(list(map(a_star, poses, goals, woods, stones)))


def _tuples(rows: Array) -> list[Any]:
    return list(map(tuple, rows.tolist()))
