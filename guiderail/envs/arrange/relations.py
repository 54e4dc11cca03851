"""The true relations between objects, from where they are."""

import numpy as np

from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.arrange.objects import Form

ASIDE, HIGHER = 0.03, 0.022
"""m between two middles from which one is left or in front, and from which it is above."""
CLOSE, FAR = 0.17, 0.24
"""m between two middles, seen from above."""
TOUCHING, APART = 0.004, 0.015
"""m of air under an object that is on another, and under one that is off it."""
FACING, AWAY = np.radians(25), np.radians(50)
"""How far each of two cups' fronts points from the other."""


def relate(poses: Floats, form: Form, cups: Mask, upright: Mask) -> Array:
    """Labels, (N, subjects, targets, relations), from the hand's poses, (N, objects, 4)."""

    def subject(values: Array) -> Array:
        return values[:, :, None]

    def target(values: Array) -> Array:
        return values[:, None]

    x, y, base, yaw = np.moveaxis(poses, -1, 0)
    dx, dy, dz = (subject(each) - target(each) for each in (x, y, base + form.half_height))
    distance, rise = np.hypot(dx, dy), subject(base) - target(base)
    air = rise - target(2 * form.half_height)
    level = subject(upright) & target(upright)
    over, beside = distance < target(form.top), distance > subject(form.reach) + target(form.reach)
    inside = target(form.hollow) & over & (rise > 1e-3) & (air < -TOUCHING)
    outside = ~target(form.hollow) | (distance > target(form.top) + APART) | (air > APART)

    bearing = np.arctan2(dy, dx)
    aim = np.minimum(-np.cos(subject(yaw) - bearing), np.cos(target(yaw) - bearing))
    both_cups = subject(cups) & target(cups)
    facing = both_cups & level & (aim > np.cos(FACING)) & (distance < CLOSE)
    away = ~both_cups | (aim < np.cos(AWAY)) | (distance > FAR) | (np.abs(rise) > ASIDE)

    sides = [
        (dx < -ASIDE, dx > ASIDE),
        (dy < -ASIDE, dy > ASIDE),
        (dz > HIGHER, dz < -HIGHER),
        (distance < CLOSE, distance > FAR),
        (level & over & (np.abs(air) < TOUCHING), beside | (np.abs(air) > APART)),
        (level & inside, outside | (rise < -1e-3)),
        (facing & (np.abs(rise) < TOUCHING), away),
    ]
    labels = np.stack([first.astype(np.int8) - second for first, second in sides], axis=-1)
    return labels * ~np.eye(poses.shape[1], dtype=bool)[..., None]
