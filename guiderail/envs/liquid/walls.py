"""Solids as distance fields: what the liquid feels of them, and keeping it out of them.

Every solid is a rectangle with rounded corners, revolved about its own z axis: a tube, a disc, a
rod or a slab. Lengths are in spacings.
"""

from typing import NamedTuple

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.liquid.quads import (
    Quad,
    add_to,
    compiled,
    cross,
    dot,
    inlined,
    length,
    load,
    store,
    take_from,
)

F = np.float32

SKIN = 0.25
"""No particle's centre comes nearer to a solid than this. At rest it is at 0.5."""
_COVER = 0.15  # the share of a resting particle's kernel that the next layer would fill


class Walls(NamedTuple):
    """Solids in steady motion over one period. Arrays are (solids, 4), except `section`."""

    section: Array
    """(solids, 5): the rectangle's middle and half sides in r and z, and its rounding."""
    origin: Array
    """At the start of the period; so is `axis`."""
    axis: Array
    velocity: Array
    axis_rate: Array
    spin: Array


class Contacts(NamedTuple):
    """One row for each particle and each solid that is within a spacing of it."""

    particle: Array
    solid: Array
    distance: Array
    gradient: Array
    """Of the solid's share in the particle's density. It points into the solid."""
    velocity: Array
    """Of the solid there."""
    impulse: Array
    """What the solid has taken from the particle in this step."""


@inlined
def frame(walls: Walls, solid: int, time: float) -> tuple[Quad, Quad]:
    """A solid's origin and axis."""
    axis = load(walls.axis, solid) + load(walls.axis_rate, solid) * time
    return load(walls.origin, solid) + load(walls.velocity, solid) * time, axis * (1 / length(axis))


@inlined
def _beyond(section: Array, solid: int, r: F, z: F) -> tuple[F, F, F]:
    """The distance from a solid, and how far (r, z) is beyond its rectangle in r and in z."""
    across = abs(r - section[solid, 0]) - section[solid, 2]
    along = abs(z - section[solid, 1]) - section[solid, 3]
    u, v = max(across, F(0)), max(along, F(0))
    return np.sqrt(u * u + v * v) + min(max(across, along), F(0)) - section[solid, 4], across, along


@compiled
def _field(section: Array, solid: int, offset: Quad, axis: Quad) -> tuple[F, Quad]:
    """The distance from a solid, and the normal that points out of it."""
    z = dot(offset, axis)
    radial = offset - axis * z
    r = length(radial) + F(1e-9)
    distance, across, along = _beyond(section, solid, r, z)
    u, v = max(across, F(0)), max(along, F(0))
    if u + v < F(1e-9):
        u, v = F(across > along), F(across <= along)
    u, v = np.copysign(u, r - section[solid, 0]), np.copysign(v, z - section[solid, 1])
    return distance, (radial * (u / r) + axis * v) * (F(1) / np.sqrt(u * u + v * v))


@compiled
def clearances(walls: Walls, time: float, columns: Array) -> Array:
    """The distance from each solid to each particle, given `by_axis`."""
    out = np.empty((len(walls.section), columns.shape[1]), F)
    section = np.empty((1, 5), F)  # a copy, which the compiler knows that the loop leaves alone
    for solid in range(len(out)):
        o, a = frame(walls, solid, time)
        for k in range(5):
            section[0, k] = walls.section[solid, k]
        for i in range(columns.shape[1]):
            x, y, z = columns[0, i] - o[0], columns[1, i] - o[1], columns[2, i] - o[2]
            along = x * a[0] + y * a[1] + z * a[2]
            x, y, z = x - along * a[0], y - along * a[1], z - along * a[2]
            out[solid, i] = _beyond(section, 0, np.sqrt(x * x + y * y + z * z), along)[0]
    return out


@inlined
def cover(distance: F) -> tuple[F, F]:
    """A solid's share in a particle's density, and how fast that falls with the distance.

    A wall acts as a mirror: these fit the kernel's sum over the particle's own layer, reflected.
    """
    depth = F(2) - F(2) * distance
    return F(_COVER) * depth * depth * depth, F(6 * _COVER) * depth * depth


@compiled
def find_contacts(walls: Walls, time: float, positions: Array, clearance: Array) -> Contacts:
    count = 0
    for solid in range(len(clearance)):
        for i in range(len(positions)):
            count += clearance[solid, i] < 1
    contacts = Contacts(
        np.empty(count, np.uint32),
        np.empty(count, np.uint32),
        np.empty(count, F),
        np.empty((count, 4), F),
        np.empty((count, 4), F),
        np.zeros((count, 4), F),
    )
    c = 0
    for solid in range(len(clearance)):
        origin, axis = frame(walls, solid, time)
        velocity, spin = load(walls.velocity, solid), load(walls.spin, solid)
        for i in range(len(positions)):
            if clearance[solid, i] < 1:
                offset = load(positions, i) - origin
                normal = _field(walls.section, solid, offset, axis)[1]
                distance = max(clearance[solid, i], F(SKIN))
                contacts.particle[c], contacts.solid[c], contacts.distance[c] = i, solid, distance
                store(contacts.gradient, c, normal * -cover(distance)[1])
                store(contacts.velocity, c, velocity + cross(spin, offset - normal * distance))
                c += 1
    return contacts


@inlined
def strike(impulses: Array, solid: int, lever: Quad, impulse: Quad) -> None:
    """Add to a solid's rows of `impulses`, (2·solids, 4): linear, then angular."""
    add_to(impulses, 2 * solid, impulse)
    add_to(impulses, 2 * solid + 1, cross(lever, impulse))


@compiled
def move(
    walls: Walls,
    time: float,
    dt: float,
    clearance: Array,
    positions: Array,
    velocities: Array,
    impulses: Array,
) -> None:
    """Carry the particles through a step, and never through a wall.

    One that could reach a solid goes in strides shorter than the skin, and is put back outside
    the skin after each. So it is never inside, however fast it and however thin the wall.
    """
    section, sweep = walls.section, 0.0  # the furthest that any solid's surface moves
    for solid in range(len(section)):
        extent = abs(section[solid, 0]) + abs(section[solid, 1])
        extent += section[solid, 2] + section[solid, 3] + section[solid, 4]
        speed = length(load(walls.velocity, solid)) + extent * length(load(walls.axis_rate, solid))
        sweep = max(sweep, speed * dt)

    for i in range(len(positions)):
        place, shift = load(positions, i), load(velocities, i) * dt
        travel, nearest = length(shift) + sweep, np.inf
        for solid in range(len(section)):
            nearest = min(nearest, clearance[solid, i])
        if nearest > SKIN + travel:
            store(positions, i, place + shift)
            continue
        strides = int(travel / SKIN) + 1
        for stride in range(1, strides + 1):
            place += shift * (1 / strides)
            for solid in range(len(section)):
                if clearance[solid, i] > SKIN + 2 * travel:
                    continue
                origin, axis = frame(walls, solid, time + dt * stride / strides)
                distance, normal = _field(section, solid, place - origin, axis)
                if distance < SKIN:
                    place += normal * (SKIN - distance)
                    kick = normal * ((distance - SKIN) / dt)
                    take_from(velocities, i, kick)
                    strike(impulses, solid, place - origin, kick)
        store(positions, i, place)
