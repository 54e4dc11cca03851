"""The force of pulp and peel on a blade, and the cut that it leaves.

This approximates cutting, and solves no fracture: the fruit is rigid, and its constants are
assumptions. The material holds the blade by a stiff spring, which slips once its force passes

    forward:   the toughness along the edge, if what lies ahead is uncut, plus friction
    backward:  friction
    sideways:  a bearing strength, times the share of the blade that is in the fruit

The plane has `along`, and `depth` from the wedge's straight face. Pulp lies between that face and
the boundary, and peel beyond it. A heading of zero points along, and a positive one goes deeper.
"""

import math
from typing import NamedTuple

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.kernels import compiled, compiler

CELL, COLUMNS, ROWS = 0.001, 192, 64
ALONG = CELL * (np.arange(COLUMNS) - COLUMNS / 2)
"""m: where each column starts."""

PEEL_THICKNESS = 0.008
LEAN = 0.003
"""m by which the boundary leans over the edge's length, so that the edge can be in both media."""
JAM_DEPTH, PINCH = 0.003, 20_000.0
"""m into the peel, from where the peel pinches the blade by this many N/m more."""
STIFFNESS, TURNING_STIFFNESS = 15_000.0, 1.0  # N/m and N·m/rad
BEARING, TURNING_STRENGTH = 35.0, 0.05  # N and N·m, for a blade that is wholly inside
GRIP, FRICTION = 0.2, 0.3
"""The flanks' friction: a share of the toughness around them, and of the sideways force."""
FLANK = (0.0, 0.003, 0.006, 0.009)
"""m behind the edge: the points at which the flanks are sampled."""
_AHEAD = 0.003  # m, which is always clear of the three cells by three that the edge has just cut


class Fruit(NamedTuple):
    """Each array has the batch axis first."""

    boundary: Floats
    """(N, COLUMNS): its depth, which is negative beyond the wedge's ends."""
    toughness: Floats
    """(N, COLUMNS, 2): the newtons that it takes to cut pulp, and peel."""
    cut: Array
    """(N, COLUMNS, ROWS) booleans."""
    line: Floats
    """(N, COLUMNS): the depth at which the edge last went forward through each column."""
    span: Floats
    """(N, 2): where along the edge last entered, and where it last was inside."""
    held: Floats
    """(N, 3): the pose at which the spring is slack."""


@compiler(forceinline=True)
def _column(along: float) -> int:
    return min(max(math.floor(along / CELL + COLUMNS / 2), 0), COLUMNS - 2)


@compiler(forceinline=True)
def _in_peel(boundary: Floats, along: float, depth: float) -> float:
    """m from the boundary along its normal; negative on the pulp's side."""
    column = _column(along)
    slope = (boundary[column + 1] - boundary[column]) / CELL
    there = boundary[column] + slope * (along - CELL * (column - COLUMNS / 2))
    return (depth - there) / math.sqrt(1 + slope * slope)


@compiler(forceinline=True)
def _toughness(boundary: Floats, toughness: Floats, along: float, depth: float) -> float:
    """The mean over the edge's length; zero outside the fruit."""
    beyond, column = _in_peel(boundary, along, depth), _column(along)
    if depth <= 0 or beyond > PEEL_THICKNESS:
        return 0.0
    peel = min(max(beyond / LEAN + 0.5, 0.0), 1.0)
    return (1 - peel) * toughness[column, 0] + peel * toughness[column, 1]


@compiled
def resist(poses: Floats, fruit: Fruit, loads: Floats) -> None:
    """Cut up to `poses`, (N, 3), and bring `loads`, (N, 5), up to date.

    They are the force along and in depth, the torque, how far the edge is in the peel (zero if it
    is outside the fruit), and the share of the blade that is inside.
    """
    for i in range(len(poses)):
        boundary, toughness, cut = fruit.boundary[i], fruit.toughness[i], fruit.cut[i]
        held, along, depth, heading = fruit.held[i], poses[i, 0], poses[i, 1], poses[i, 2]
        cos, sin = math.cos(heading), math.sin(heading)
        inside = around = 0.0
        for behind in FLANK:
            there = _toughness(boundary, toughness, along - behind * cos, depth - behind * sin)
            inside, around = inside + (there > 0) / len(FLANK), around + there / len(FLANK)
        cutting = _toughness(boundary, toughness, along, depth)
        beyond = _in_peel(boundary, along, depth) if cutting else 0.0
        if cutting:
            _trace(fruit.line[i], fruit.span[i], along, depth, not loads[i, 4])
        row = math.floor((held[1] + _AHEAD * sin) / CELL)
        if 0 <= row < ROWS and cut[_column(held[0] + _AHEAD * cos), row]:
            cutting = 0.0

        moved, sunk = along - held[0], depth - held[1]
        sideways = _within(STIFFNESS * (sunk * cos - moved * sin), BEARING * inside)
        friction = GRIP * around + FRICTION * abs(sideways) + PINCH * max(beyond - JAM_DEPTH, 0.0)
        forward = min(max(STIFFNESS * (moved * cos + sunk * sin), -friction), friction + cutting)
        turning = _within(TURNING_STIFFNESS * (heading - held[2]), TURNING_STRENGTH * inside)
        loads[i, 0], loads[i, 1] = sideways * sin - forward * cos, -sideways * cos - forward * sin
        loads[i, 2], loads[i, 3], loads[i, 4] = -turning, beyond, inside

        held[0], held[1] = along + loads[i, 0] / STIFFNESS, depth + loads[i, 1] / STIFFNESS
        held[2] = heading - turning / TURNING_STIFFNESS
        _mark(cut, _column(held[0]), math.floor(held[1] / CELL))


@compiler(forceinline=True)
def _mark(cut: Array, column: int, row: int) -> None:
    for near_column in range(max(column - 1, 0), column + 2):
        for near_row in range(max(row - 1, 0), min(row + 2, ROWS)):
            cut[near_column, near_row] = True


@compiler(forceinline=True)
def _within(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@compiler(forceinline=True)
def _trace(line: Floats, span: Floats, along: float, depth: float, entering: bool) -> None:
    if entering:
        span[0] = span[1] = along
    line[_column(span[1]) + 1 : _column(along) + 1] = depth
    span[1] = along


@compiled
def freed(fruit: Fruit) -> Floats:
    """The share of the pulp that lies between the face and the latest cut, (N,)."""
    shares = np.empty(len(fruit.span))
    for i, (entered, reached) in enumerate(fruit.span):
        above = whole = 0.0
        for column in range(COLUMNS):
            pulp, start = max(fruit.boundary[i, column], 0.0), CELL * (column - COLUMNS / 2)
            passed = min(max((reached - start) / CELL, 0.0), 1.0) * (start > entered)
            above, whole = above + passed * min(fruit.line[i, column], pulp), whole + pulp
        shares[i] = above / whole
    return shares
