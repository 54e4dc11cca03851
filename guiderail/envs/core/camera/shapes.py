"""Where a ray first meets each of MuJoCo's primitive shapes.

Rays are o + t·d in the shape's own frame, and d need not have unit length. Each function returns
(t, normal), with t = MISS for a miss and a normal of any length. They have no branches that
matter and work in float32, so that a row of rays compiles to SIMD instructions.
"""

from typing import TypeAlias

import numpy as np
from numba import njit

Vector: TypeAlias = tuple[np.float32, np.float32, np.float32]
Hit: TypeAlias = tuple[np.float32, Vector]

# MuJoCo's mjtGeom.
KINDS = PLANE, SPHERE, CAPSULE, ELLIPSOID, CYLINDER, BOX = 0, 2, 3, 4, 5, 6

ZERO, ONE, MISS = np.float32(0), np.float32(1), np.float32(1e30)
_TINY = np.float32(1e-12)

# Fast maths, less the assumption that values are finite.
FAST = {"arcp", "contract", "afn", "reassoc", "nsz"}
inlined = njit(forceinline=True, fastmath=FAST, error_model="numpy")


@inlined
def dot(a: Vector, b: Vector) -> np.float32:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def along(o: Vector, d: Vector, t: np.float32) -> Vector:
    return o[0] + t * d[0], o[1] + t * d[1], o[2] + t * d[2]


@inlined
def _ball_span(o: Vector, d: Vector, radius: np.float32) -> tuple[np.float32, np.float32]:
    """The t at which a ray enters and leaves a ball about the origin; empty if it misses."""
    # Measured from the closest approach, because b² − 4ac cancels badly in float32.
    inverse = ONE / (dot(d, d) + _TINY)
    middle = -dot(o, d) * inverse
    closest = along(o, d, middle)
    room = radius * radius - dot(closest, closest)
    half = np.sqrt(abs(room) * inverse)
    return (middle - half if room >= ZERO else MISS), middle + half


@inlined
def _slab_span(o: np.float32, d: np.float32, half: np.float32) -> tuple[np.float32, np.float32]:
    """The t at which one coordinate enters and leaves [−half, half]."""
    inverse = ONE / (d if abs(d) > _TINY else _TINY)
    middle, spread = -o * inverse, half * abs(inverse)
    return middle - spread, middle + spread


@inlined
def plane(o: Vector, d: Vector, size: Vector) -> Hit:
    t = -o[2] / min(d[2], -_TINY)
    x, y, _ = along(o, d, t)
    inside = ((size[0] <= ZERO) | (abs(x) <= size[0])) & ((size[1] <= ZERO) | (abs(y) <= size[1]))
    return (t if inside & (d[2] < ZERO) else MISS), (ZERO, ZERO, ONE)


@inlined
def ellipsoid(o: Vector, d: Vector, size: Vector) -> Hit:
    sx, sy, sz = ONE / size[0], ONE / size[1], ONE / size[2]
    start, step = (o[0] * sx, o[1] * sy, o[2] * sz), (d[0] * sx, d[1] * sy, d[2] * sz)
    t, _ = _ball_span(start, step, ONE)
    x, y, z = along(start, step, t)
    return t, (x * sx, y * sy, z * sz)


@inlined
def capsule(o: Vector, d: Vector, size: Vector) -> Hit:
    # Where the ray enters the endless cylinder, clamped to the axis, is the centre of the one
    # ball of the capsule that it can meet first.
    tube, _ = _ball_span((o[0], o[1], ZERO), (d[0], d[1], ZERO), size[0])
    entry = o[2] + tube * d[2]
    centre = min(max(entry, -size[1]), size[1])
    start = (o[0], o[1], o[2] - centre)
    ball, _ = _ball_span(start, d, size[0])
    t = tube if (entry == centre) | (tube == MISS) else ball
    return t, along(start, d, t)


@inlined
def cylinder_span(
    o: Vector, d: Vector, radius: np.float32, half: np.float32
) -> tuple[np.float32, np.float32]:
    """The t at which a ray enters and leaves a cylinder; empty if it misses."""
    side_in, side_out = _ball_span((o[0], o[1], ZERO), (d[0], d[1], ZERO), radius)
    cap_in, cap_out = _slab_span(o[2], d[2], half)
    return max(side_in, cap_in), min(side_out, cap_out)


@inlined
def cylinder(o: Vector, d: Vector, size: Vector) -> Hit:
    side_in, side_out = _ball_span((o[0], o[1], ZERO), (d[0], d[1], ZERO), size[0])
    cap_in, cap_out = _slab_span(o[2], d[2], size[1])
    t = max(side_in, cap_in)
    x, y, z = along(o, d, t)
    side = side_in > cap_in
    normal = (x if side else ZERO), (y if side else ZERO), (ZERO if side else z)
    return (t if t <= min(side_out, cap_out) else MISS), normal


@inlined
def box(o: Vector, d: Vector, size: Vector) -> Hit:
    x_in, x_out = _slab_span(o[0], d[0], size[0])
    y_in, y_out = _slab_span(o[1], d[1], size[1])
    z_in, z_out = _slab_span(o[2], d[2], size[2])
    t = max(x_in, max(y_in, z_in))
    on_x, on_y = x_in >= max(y_in, z_in), (y_in > x_in) & (y_in >= z_in)
    normal = (-d[0] if on_x else ZERO), (-d[1] if on_y else ZERO), (ZERO if on_x | on_y else -d[2])
    return (t if t <= min(x_out, min(y_out, z_out)) else MISS), normal


@inlined
def intersect(kind: int, o: Vector, d: Vector, size: Vector) -> Hit:
    if kind == PLANE:
        return plane(o, d, size)
    if kind == CAPSULE:
        return capsule(o, d, size)
    if kind == CYLINDER:
        return cylinder(o, d, size)
    if kind == BOX:
        return box(o, d, size)
    return ellipsoid(o, d, size)


@inlined
def half_extents(kind: int, size: Vector) -> Vector:
    """Half the sides of the box that bounds a shape other than a plane."""
    if kind == SPHERE:
        return size[0], size[0], size[0]
    if kind == CAPSULE:
        return size[0], size[0], size[0] + size[1]
    if kind == CYLINDER:
        return size[0], size[0], size[1]
    return size
