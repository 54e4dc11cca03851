"""Glasses and a liquid, laid over the picture of what is opaque.

Light passes straight through them. It is dimmed by the length of its path, and joined by what
their surfaces reflect. There is no refraction.
"""

from typing import NamedTuple

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.core.camera import shapes
from guiderail.envs.core.camera.casting import Geoms, Lens, compiled, ray, seen_from, window_of
from guiderail.envs.core.camera.shading import axes_of, unit
from guiderail.envs.core.camera.shapes import MISS, ONE, ZERO, Vector, along, dot, inlined
from guiderail.envs.core.camera.surface import LiquidSurface

F = np.float32

_GLASS_DIMMING = (F(9), F(4), F(3))  # per m: thick glass is a bluish green
_LIQUID_DIMMING, _LIQUID_CLOUDING = F(110), F(75)  # per m


class Glasses(NamedTuple):
    geoms: Array
    """Cylinders that are open at their +z end."""
    walls: Array
    """(glasses, 2): the thickness of the side and of the base."""


class Pane(NamedTuple):
    """A stretch of a ray within glass, and the normal where it enters."""

    near: np.float32
    far: np.float32
    normal: Vector


@inlined
def _panes(o: Vector, d: Vector, size: Vector, wall: F, base: F) -> tuple[Pane, Pane]:
    """The glass before the hollow and after it. One that the ray misses ends before it starts."""
    enter, normal = shapes.cylinder(o, d, size)
    leave = shapes.cylinder_span(o, d, size[0], size[1])[1]
    # The hollow is as long as the glass, and sticks out of its mouth.
    hollow_in, hollow_out = shapes.cylinder_span(
        (o[0], o[1], o[2] - base), d, size[0] - wall, size[1]
    )
    if hollow_in >= hollow_out:
        return Pane(enter, leave, normal), Pane(MISS, ZERO, normal)
    x, y, z = along(o, d, hollow_out)
    inward = (ZERO, ZERO, ONE) if z < base - size[1] + F(1e-5) else (-x, -y, ZERO)
    return Pane(enter, min(hollow_in, leave), normal), Pane(max(hollow_out, enter), leave, inward)


@inlined
def _reflection(normal: Vector, sight: Vector, to_lamp: Vector) -> tuple[F, F]:
    """The share that a surface reflects, more at a slant, and the glint of the lamp and sky."""
    grazing = ONE - min(abs(dot(normal, sight)), ONE)
    share = F(0.05) + F(0.8) * grazing * grazing * grazing
    glint = max(dot(normal, unit(along(to_lamp, sight, -ONE))), ZERO)
    for _ in range(6):
        glint *= glint
    return share, F(0.85) * share + F(0.55) * glint


@compiled
def lay_glasses(
    geoms: Geoms,
    glasses: Glasses,
    lens: Lens,
    lamp: Lens,
    behind: Array,
    liquid: LiquidSurface,
    spacing: float,
    in_front: bool,
    light: Array,
) -> None:
    """Lay over `light` the glass that is `in_front` of the liquid, or the rest of it."""
    to_lamp = axes_of(lamp.rotation, lens)[2]
    for glass, geom in enumerate(glasses.geoms):
        size, origin, axes = seen_from(geoms, geom, lens)
        wall, base = F(glasses.walls[glass, 0]), F(glasses.walls[glass, 1])
        top, bottom, left, right = window_of((size[0], size[0], size[1]), origin, axes, lens)
        for row in range(top, bottom):
            for column in range(left, right):
                sight, surface = ray(lens, row, column), liquid.depth[row, column]
                panes = _panes(origin, _out_of(axes, sight), size, wall, base)
                for near, far, local in (panes[1], panes[0]):
                    length = min(far, behind[row, column]) - near
                    if near <= ZERO or length <= ZERO:
                        continue
                    normal = unit((dot(local, axes[0]), dot(local, axes[1]), dot(local, axes[2])))
                    if near < surface < far + F(spacing) and not in_front:
                        for k in range(3):  # liquid that wets the glass is as smooth as it
                            liquid.normal[row, column, k] = normal[k]
                    if (near < surface) != in_front:
                        continue
                    share, shine = _reflection(normal, unit(sight), to_lamp)
                    for k in range(3):
                        passed = (ONE - share) * np.exp(-_GLASS_DIMMING[k] * length)
                        light[row, k, column] = light[row, k, column] * passed + shine


@inlined
def _out_of(axes: tuple[Vector, Vector, Vector], v: Vector) -> Vector:
    return along(along(along((ZERO, ZERO, ZERO), axes[0], v[0]), axes[1], v[1]), axes[2], v[2])


@compiled
def lay_liquid(colours: Array, lens: Lens, lamp: Lens, liquid: LiquidSurface, light: Array) -> None:
    """`colours`, (2, 3), mix as dyes do: blue and yellow make green."""
    to_lamp, absorbed = axes_of(lamp.rotation, lens)[2], -2 * np.log(colours + 0.02)
    for row in range(lens.height):
        for column in range(lens.width):
            if liquid.depth[row, column] == MISS:
                continue
            n, thickness = liquid.normal[row, column], liquid.thickness[row, column]
            normal, dye = unit((n[0], n[1], n[2])), liquid.dye[row, column]
            share, shine = _reflection(normal, unit(ray(lens, row, column)), to_lamp)
            clear = np.exp(-_LIQUID_CLOUDING * thickness)
            glow = (ONE - clear) * (F(0.55) + F(0.45) * max(dot(normal, to_lamp), ZERO))
            for k in range(3):
                absorbs = F(absorbed[0, k] + dye * (absorbed[1, k] - absorbed[0, k]))
                passed = (
                    light[row, k, column] * clear * np.exp(-_LIQUID_DIMMING * absorbs * thickness)
                )
                light[row, k, column] = (ONE - share) * (passed + glow * np.exp(-absorbs)) + shine


@compiled
def mark(
    geoms: Geoms,
    glasses: Glasses,
    lens: Lens,
    liquid: LiquidSurface,
    name: int,
    depth: Array,
    ids: Array,
) -> None:
    """Put the liquid into depths and ids, and glass wherever no liquid shows through it."""
    for glass, geom in enumerate(glasses.geoms):
        size, origin, axes = seen_from(geoms, geom, lens)
        wall, base = F(glasses.walls[glass, 0]), F(glasses.walls[glass, 1])
        top, bottom, left, right = window_of((size[0], size[0], size[1]), origin, axes, lens)
        for row in range(top, bottom):
            for column in range(left, right):
                sight = _out_of(axes, ray(lens, row, column))
                for near, far, _ in _panes(origin, sight, size, wall, base):
                    if ZERO < near < min(far, depth[row, column]):
                        depth[row, column], ids[row, column] = near, geom
    for row in range(lens.height):
        for column in range(lens.width):
            if liquid.depth[row, column] < MISS:
                depth[row, column], ids[row, column] = liquid.depth[row, column], name
