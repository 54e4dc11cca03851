"""The surface of a particle liquid: where the sum of the particles' blobs passes a level.

For one row of pixels at a time, the blobs are added into bins of depth along each ray. That
gives where the ray enters the liquid, how far it runs within it, and through which colours.
"""

from typing import NamedTuple

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.core.camera.casting import Lens, compiled, in_frame
from guiderail.envs.core.camera.shapes import MISS, ONE, ZERO, inlined

F = np.float32

BLOB = 2.3
"""A blob's radius, in spacings."""
_LEVEL = F(0.47 * 64 * np.pi / 315 * BLOB**3)  # about half of the sum within the liquid
_SPAN = 8  # bins across a blob
_MOST_BINS = 1024
_FADING = F(0.4)  # of the weight in the colour, with each bin's depth of liquid


class Droplets(NamedTuple):
    """One liquid's particles."""

    positions: Array
    weights: Array
    """Above one where particles are sparse, so that a lone drop shows."""
    dye: Array
    spacing: float


class LiquidSurface(NamedTuple):
    """What each pixel's ray met of the liquid, (height, width)."""

    depth: Array
    """m along the optical axis, or MISS."""
    thickness: Array
    dye: Array
    """The share of the second colour."""
    normal: Array
    """(height, width, 3), in the camera's frame, and not of unit length."""


def weights_for(neighbours: Array) -> Array:
    """From each particle's count within two spacings: one from 17 on, as at a flat surface."""
    return (5.0 / (1 + 0.24 * neighbours)).clip(min=1)


def blank_surface(height: int, width: int) -> LiquidSurface:
    depth, thickness, dye = np.zeros((3, height, width), F)
    return LiquidSurface(depth, thickness, dye, np.zeros((height, width, 3), F))


@compiled
def trace(droplets: Droplets, lens: Lens, behind: Array, out: LiquidSurface) -> None:
    """Find the liquid that is nearer than the depths `behind`."""
    out.depth[:] = MISS
    radius, eye = F(BLOB * droplets.spacing), lens.position
    # Each blob's column, row and depth, and the size of a pixel there, with blobs as the unit.
    blobs = np.empty((len(droplets.positions), 4), F)
    nearest, furthest = MISS, ZERO
    for i, place in enumerate(droplets.positions):
        x, y, z = in_frame(lens.rotation, place[0] - eye[0], place[1] - eye[1], place[2] - eye[2])
        depth = max(-z, 2 * radius)
        blobs[i, 0] = lens.width / 2 - 0.5 - lens.offset[0] + lens.focal * x / depth
        blobs[i, 1] = lens.height / 2 - 0.5 - lens.offset[1] - lens.focal * y / depth
        blobs[i, 2], blobs[i, 3] = depth / radius, depth / lens.focal / radius
        if -z < depth:
            blobs[i, 1] = MISS  # it is at the lens, or behind it
        nearest, furthest = min(nearest, blobs[i, 2]), max(furthest, blobs[i, 2])
    blobs[:, 2] -= nearest - ONE
    bins = min(int((furthest - nearest + 2) * _SPAN / 2) + 2, _MOST_BINS)
    sums = np.zeros((lens.width, 2, bins + _SPAN), F)
    spans, crossing = np.empty((lens.width, 2), np.int32), np.empty(len(blobs), np.intp)
    for row in range(lens.height):
        count = 0
        for i in range(len(blobs)):
            crossing[count] = i
            count += (abs(blobs[i, 1] - row) * blobs[i, 3] < 1) & (blobs[i, 2] * _SPAN / 2 < bins)
        if count:
            _add_blobs(droplets, blobs, crossing[:count], row, sums, spans)
            _read_rays(sums, spans, (nearest - ONE) * radius, radius, behind[row], row, out)
            _find_normals(droplets, blobs, crossing[:count], nearest - ONE, radius, row, out)


@inlined
def _columns(blobs: Array, i: int, row: int, width: int) -> tuple[F, int, int]:
    """How far above a blob's middle a row passes, and the columns that the blob covers in it."""
    up = (blobs[i, 1] - F(row)) * blobs[i, 3]
    half = np.sqrt(max(ONE - up * up, ZERO)) / blobs[i, 3]
    left, right = max(blobs[i, 0] - half + ONE, ZERO), max(blobs[i, 0] + half + ONE, ZERO)
    return up, int(min(left, F(width))), int(min(right, F(width)))


@compiled
def _add_blobs(
    droplets: Droplets, blobs: Array, crossing: Array, row: int, sums: Array, spans: Array
) -> None:
    spans[:, 0], spans[:, 1] = sums.shape[2], 0
    for i in crossing:
        up, left, right = _columns(blobs, i, row, len(sums))
        first = int((blobs[i, 2] - ONE) * F(_SPAN / 2)) + 1
        start = F(first * 2 / _SPAN) - blobs[i, 2]
        weight, dye = F(droplets.weights[i]), F(droplets.dye[i])
        for column in range(left, right):
            across = (F(column) - blobs[i, 0]) * blobs[i, 3]
            room, at = ONE - up * up - across * across, np.uint64(column)
            spans[at, 0], spans[at, 1] = min(spans[at, 0], first), max(spans[at, 1], first + _SPAN)
            for k in range(_SPAN):
                along = start + F(k * 2 / _SPAN)
                inside = max(room - along * along, ZERO)
                value = weight * inside * inside * inside
                sums[at, 0, np.uint64(first + k)] += value
                sums[at, 1, np.uint64(first + k)] += value * dye


@compiled
def _read_rays(
    sums: Array, spans: Array, start: F, radius: F, behind: Array, row: int, out: LiquidSurface
) -> None:
    """Walk each ray's bins, and clear them."""
    step = radius * F(2 / _SPAN)
    for column in range(len(sums)):
        before = dyed_before = thickness = dye = seen = ZERO
        entry, weight = MISS, ONE
        for k in range(spans[column, 0], spans[column, 1] + 1):
            value, dyed = sums[column, 0, k], sums[column, 1, k]
            sums[column, 0, k] = sums[column, 1, k] = ZERO
            if max(before, value) > _LEVEL:
                near, far = start + F(k - 1) * step, start + F(k) * step
                if before <= _LEVEL:
                    near += step * (_LEVEL - before) / (value - before)
                elif value <= _LEVEL:
                    far -= step * (_LEVEL - value) / (before - value)
                entry = min(entry, near)
                within = max(min(far, behind[column]) - near, ZERO)
                thickness += within
                dye += weight * within * (dyed + dyed_before)
                seen += weight * within * (value + before)
                weight *= ONE - _FADING * within / step
            before, dyed_before = value, dyed
        if thickness > ZERO:
            out.depth[row, column], out.thickness[row, column] = entry, thickness
            out.dye[row, column] = dye / (seen + F(1e-30))
            out.normal[row, column] = ZERO


@compiled
def _find_normals(
    droplets: Droplets,
    blobs: Array,
    crossing: Array,
    start: F,
    radius: F,
    row: int,
    out: LiquidSurface,
) -> None:
    for i in crossing:
        up, left, right = _columns(blobs, i, row, out.depth.shape[1])
        for column in range(left, right):
            towards = blobs[i, 2] + start - min(out.depth[row, column], F(1e3)) / radius
            across = (F(column) - blobs[i, 0]) * blobs[i, 3]
            inside = ONE - up * up - across * across - towards * towards
            if inside > ZERO:
                slope = F(droplets.weights[i]) * inside * inside
                out.normal[row, column, 0] += slope * across
                out.normal[row, column, 1] += slope * up
                out.normal[row, column, 2] += slope * towards
