"""Casting one ray per pixel into a buffer of depths, geom ids and normals.

The loop is over geoms, not rays: each geom is tested only within its bounding rectangle on the
screen, a row at a time.
"""

from typing import NamedTuple

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.core.camera import shapes
from guiderail.envs.core.camera.shapes import FAST, MISS, ZERO, Vector, inlined
from guiderail.kernels import compiler

LANES = 8
"""Rows are padded to a multiple of this, so that they need no scalar tail after the SIMD loop."""
_NEAR = 1e-3  # m; a bounding box that reaches nearer than this may cover the whole screen

compiled = compiler(fastmath=FAST)


class Geoms(NamedTuple):
    """One scene's geoms in the world frame. Arrays have the geom axis first."""

    kind: Array
    size: Array
    position: Array
    rotation: Array
    rgba: Array
    specular: Array


class Lens(NamedTuple):
    """A pinhole camera that looks along its −z axis, with y up, as MuJoCo's do."""

    position: Array
    rotation: Array
    """(3, 3): columns are the camera's axes in the world."""
    focal: float
    """In pixels."""
    height: int
    width: int
    offset: tuple[float, float] = (0.0, 0.0)
    """Where each pixel is sampled: pixels right and down from its centre."""


class Hits(NamedTuple):
    """What each pixel's ray met. Arrays are (height, width padded to `LANES`)."""

    depth: Array
    """m along the optical axis, or MISS."""
    geom: Array
    """Id, or −1."""
    normal_x: Array
    """In the camera's frame, and not of unit length."""
    normal_y: Array
    normal_z: Array


def blank_hits(height: int, width: int) -> Hits:
    shape = (height, -(-width // LANES) * LANES)
    depth, *normal = (np.zeros(shape, np.float32) for _ in range(4))
    return Hits(depth, np.zeros(shape, np.int32), *normal)


@inlined
def vector(values: Array) -> Vector:
    return np.float32(values[0]), np.float32(values[1]), np.float32(values[2])


@inlined
def in_frame(rotation: Array, x: float, y: float, z: float) -> Vector:
    """Rᵀ·v: a world vector in the frame whose axes are the columns of `rotation`."""
    r = rotation
    return (
        np.float32(r[0, 0] * x + r[1, 0] * y + r[2, 0] * z),
        np.float32(r[0, 1] * x + r[1, 1] * y + r[2, 1] * z),
        np.float32(r[0, 2] * x + r[1, 2] * y + r[2, 2] * z),
    )


@inlined
def ray(lens: Lens, row: int, column: int) -> Vector:
    """The direction of a pixel's ray in the camera's frame, with a depth of one."""
    step = np.float32(1 / lens.focal)
    right = np.float32(np.int32(column)) + np.float32(0.5 + lens.offset[0] - lens.width / 2)
    up = np.float32(lens.height / 2 - 0.5 - lens.offset[1] - row)
    return right * step, up * step, np.float32(-1)


@inlined
def seen_from(
    geoms: Geoms, geom: int, lens: Lens
) -> tuple[Vector, Vector, tuple[Vector, Vector, Vector]]:
    """A geom's size, and the camera's place and axes in its frame."""
    eye, r = lens.position, lens.rotation
    centre, rotation = geoms.position[geom], geoms.rotation[geom]
    origin = in_frame(rotation, eye[0] - centre[0], eye[1] - centre[1], eye[2] - centre[2])
    axes = (
        in_frame(rotation, r[0, 0], r[1, 0], r[2, 0]),
        in_frame(rotation, r[0, 1], r[1, 1], r[2, 1]),
        in_frame(rotation, r[0, 2], r[1, 2], r[2, 2]),
    )
    return vector(geoms.size[geom]), origin, axes


@compiled
def cast(geoms: Geoms, lens: Lens, hits: Hits) -> None:
    hits.depth[:] = MISS
    hits.geom[:] = -1
    for geom in range(len(geoms.kind)):
        if geoms.rgba[geom, 3] == 0:
            continue
        kind = geoms.kind[geom]
        size, origin, axes = seen_from(geoms, geom, lens)
        extents = shapes.half_extents(kind, size)
        window = (0, lens.height, 0, lens.width)
        if kind != shapes.PLANE:
            window = window_of(extents, origin, axes, lens)

        # A constant kind in each call lets the compiler specialise the inner loop.
        if kind == shapes.PLANE:
            _draw(shapes.PLANE, geom, size, origin, axes, window, lens, hits)
        elif kind == shapes.CAPSULE:
            _draw(shapes.CAPSULE, geom, size, origin, axes, window, lens, hits)
        elif kind == shapes.CYLINDER:
            _draw(shapes.CYLINDER, geom, size, origin, axes, window, lens, hits)
        elif kind == shapes.BOX:
            _draw(shapes.BOX, geom, size, origin, axes, window, lens, hits)
        else:
            _draw(shapes.ELLIPSOID, geom, extents, origin, axes, window, lens, hits)


@inlined
def window_of(
    extents: Vector, origin: Vector, axes: tuple[Vector, Vector, Vector], lens: Lens
) -> tuple[int, int, int, int]:
    """(top, bottom, left, right) of the pixels that a bounding box covers."""
    top, bottom, left, right = float(lens.height), 0.0, float(lens.width), 0.0
    behind = 0
    for corner in range(8):
        point = (
            (extents[0] if corner & 1 else -extents[0]) - origin[0],
            (extents[1] if corner & 2 else -extents[1]) - origin[1],
            (extents[2] if corner & 4 else -extents[2]) - origin[2],
        )
        depth = -shapes.dot(point, axes[2])
        if depth < _NEAR:
            behind += 1
            continue
        column = (
            lens.width / 2 - lens.offset[0] + lens.focal * float(shapes.dot(point, axes[0]) / depth)
        )
        row = (
            lens.height / 2
            - lens.offset[1]
            - lens.focal * float(shapes.dot(point, axes[1]) / depth)
        )
        top, bottom = min(top, row + 0.5), max(bottom, row + 0.5)
        left, right = min(left, column + 0.5), max(right, column + 0.5)
    if 0 < behind < 8:
        top, bottom, left, right = 0.0, float(lens.height), 0.0, float(lens.width)
    return (
        int(max(top, 0)),
        int(min(bottom, lens.height)),
        int(max(left, 0)),
        int(min(right, lens.width)),
    )


@inlined
def _draw(
    kind: int,
    geom: int,
    size: Vector,
    origin: Vector,
    axes: tuple[Vector, Vector, Vector],
    window: tuple[int, int, int, int],
    lens: Lens,
    hits: Hits,
) -> None:
    top, bottom, left, right = window
    if right <= left:
        return
    count = -((left - right) // LANES) * LANES
    left = min(left, hits.depth.shape[1] - count)
    depth, ids, normal_x, normal_y, normal_z = hits
    step = np.float32(1 / lens.focal)
    forward = (-axes[2][0], -axes[2][1], -axes[2][2])
    for signed_row in range(top, bottom):
        first, up, _ = ray(lens, signed_row, left)
        middle = shapes.along(forward, axes[1], up)
        # Unsigned indices spare the test for negative ones, which would stop vectorisation.
        row = np.uint64(signed_row)
        for i in range(count):
            column = np.uint64(left + i)
            direction = shapes.along(middle, axes[0], first + step * np.float32(np.int32(i)))
            t, normal = shapes.intersect(kind, origin, direction, size)
            x, y, z = (
                shapes.dot(normal, axes[0]),
                shapes.dot(normal, axes[1]),
                shapes.dot(normal, axes[2]),
            )
            # Store either way: a conditional store is several times slower on many processors.
            at = (row, column)
            t, before = (t if t > ZERO else MISS), depth[at]
            old = ids[at], normal_x[at], normal_y[at], normal_z[at]
            new = (np.int32(geom), x, y, z) if t < before else old
            ids[at], normal_x[at], normal_y[at], normal_z[at] = new
            depth[at] = min(t, before)
