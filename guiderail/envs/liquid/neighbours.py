"""Finding the pairs of particles that are within reach, in time linear in their number.

Particles are sorted by the cell that they lie in, so that three cells in a row are one run of
memory. No grid is stored, and liquid that is spilled far and wide costs no more.
"""

from typing import NamedTuple

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.liquid.quads import compiled, lanes_below, load, store

REACH = 2.0
"""Spacings: the support of the kernel."""
_ROOM = 40  # pairs a particle, on average; at rest there are 15

_BITS = 10  # of a cell's number along each axis; beyond that, particles share the last cell
_SIDE = 1 << _BITS
# The rows of cells that come after a particle's own: each pair is found from one side only.
_ROWS = np.array([0, _SIDE, _SIDE**2 - _SIDE, _SIDE**2, _SIDE**2 + _SIDE])
# For each four bits: which are set, packed to the front, and how many.
_LANES = [[lane for lane in range(4) if bits >> lane & 1] for bits in range(16)]
_PACKED = np.array([[*lanes, 0, 0, 0, 0][:4] for lanes in _LANES], np.float32)
_COUNTS = np.array([len(lanes) for lanes in _LANES])


class Pairs(NamedTuple):
    """Particle i is paired with each of `other[first[i]:first[i + 1]]`, which all come after it."""

    first: Array
    other: Array
    gradient: Array
    """∇ᵢW of each pair, (pairs, 4). It points from i to the other."""
    weight: Array
    """Of each pair's viscous force. The search uses it as scratch."""
    distance: Array


def room_for_pairs(particles: int) -> Pairs:
    room = _ROOM * particles + 4
    return Pairs(
        np.zeros(particles + 1, np.uint32),
        np.zeros(room, np.uint32),
        np.zeros((room, 4), np.float32),
        np.zeros(room, np.float32),
        np.zeros(room, np.float32),
    )


@compiled
def sort_by_cell(positions: Array) -> tuple[Array, Array]:
    """The order of the particles by cell, and their cells' numbers in that order."""
    count = len(positions)
    cells, order = np.zeros(count, np.uint32), np.empty(count, np.uint32)
    for i in range(count):
        order[i] = i
        for axis in range(3):
            # Counted from the first particle, because that is where the liquid is.
            place = (float(positions[i, axis]) - float(positions[0, axis])) / REACH + _SIDE / 2
            cells[i] |= int(min(max(place, 1.0), _SIDE - 2.0)) << (_BITS * axis)

    spare_cells, spare_order = np.empty_like(cells), np.empty_like(order)
    for shift in range(0, 3 * _BITS, _BITS):  # a radix sort
        places = np.zeros(_SIDE, np.uint32)
        for cell in cells:
            places[(cell >> shift & _SIDE - 1) + 1] += 1
        for digit in range(1, _SIDE):
            places[digit] += places[digit - 1]
        for i in range(count):
            digit = cells[i] >> shift & _SIDE - 1
            spare_cells[places[digit]], spare_order[places[digit]] = cells[i], order[i]
            places[digit] += 1
        cells, spare_cells, order, spare_order = spare_cells, cells, spare_order, order
    return order, cells


@compiled
def by_axis(positions: Array, order: Array) -> Array:
    """The x, y and z of the positions in `order`, (3, n + 3): so that any four can be read."""
    columns = np.zeros((3, len(positions) + 3), np.float32)
    for i in range(len(positions)):
        for axis in range(3):
            columns[axis, i] = positions[order[i], axis]
    return columns


@compiled
def find_pairs(columns: Array, cells: Array, out: Pairs) -> None:
    """Fill in `out.first` and `out.other`, from the sorted particles `by_axis` and their cells."""
    first, other, found = out.first, out.other, out.weight
    count, pairs = len(cells), 0
    xs, ys, zs = columns[0], columns[1], columns[2]
    starts, ends = np.zeros(len(_ROWS), np.intp), np.zeros(len(_ROWS), np.intp)
    for i in range(count):
        if i == 0 or cells[i] != cells[i - 1]:
            for row in range(len(_ROWS)):
                middle = cells[i] + _ROWS[row]
                while starts[row] < count and cells[starts[row]] < middle - 1:
                    starts[row] += 1
                while ends[row] < count and cells[ends[row]] <= middle + 1:
                    ends[row] += 1
        first[i], starts[0] = pairs, i + 1
        x, y, z = xs[i], ys[i], zs[i]
        for row in range(len(_ROWS)):
            end = ends[row]
            for j in range(starts[row], end, 4):
                dx, dy, dz = load(xs, j) - x, load(ys, j) - y, load(zs, j) - z
                near = lanes_below(dx * dx + dy * dy + dz * dz, REACH**2)
                near &= np.uint64((1 << min(end - j, 4)) - 1)
                store(found, min(pairs, len(found) - 4), load(_PACKED, near) + j)
                pairs += _COUNTS[near]
        pairs = min(pairs, len(found) - 4)
    first[count] = pairs
    for k in range(pairs):
        other[k] = np.int32(found[k])


@compiled
def count_neighbours(positions: Array, labels: Array, pairs: Pairs) -> Array:
    """For each particle, how many neighbours have its label and how many another, (2, n)."""
    order, cells = sort_by_cell(positions)
    find_pairs(by_axis(positions, order), cells, pairs)
    counts = np.zeros((2, len(order)), np.int32)
    for i, own in enumerate(order):
        for k in range(pairs.first[i], pairs.first[i + 1]):
            other = order[pairs.other[k]]
            unlike = np.intp(labels[own] != labels[other])
            counts[unlike, own] += 1
            counts[unlike, other] += 1
    return counts
