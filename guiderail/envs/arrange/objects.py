"""The objects' shapes, sizes and colours.

Every body has the same geoms, and each shape uses some of them. A body's origin is halfway up it.
"""

from typing import NamedTuple

import numpy as np

from guiderail.arrays import Floats, Ids, Mask
from guiderail.envs.arranging.words import BALL, BAR, BOWL, CUBE, CUP, CYLINDER, SHAPES

STAVES = 12
PARTS = 3 + STAVES
"""A box, a cylinder, a sphere, and the staves of a wall."""
MASS = 0.1  # kg
FLOOR = 0.005
"""m: how thick the base of a cup or a bowl is."""
_WALL = 0.002  # m, half of it
_SCALES = (0.019, 0.027, 0.023)  # m: half of a small, a big and a medium cube's side

# Hue in degrees, and saturation, in the order of `COLOURS`.
_HUES = np.array([0, 56, 125, 182, 228, 282, 28, 88, 328, 0])
_SATURATIONS = np.array([0.85] * 8 + [0.6, 0.0])


class Form(NamedTuple):
    """Metres. Each array may have any leading axes."""

    half_height: Floats
    top: Floats
    """The radius of the largest circle within its top, or its rim."""
    reach: Floats
    """The radius of the smallest circle round all of it."""
    hollow: Mask
    used: Mask
    """(PARTS,); `size`, `position` and `turn`, a quaternion, have a row for each too."""
    size: Floats
    position: Floats
    turn: Floats


def _form(shape: int, unit: float) -> Form:
    used, position = np.zeros(PARTS, bool), np.zeros((PARTS, 3))
    size, turn = np.full((PARTS, 3), 1e-3), np.tile([1.0, 0, 0, 0], (PARTS, 1))
    half = top = reach = unit
    if shape in (CUBE, BAR):
        size[0] = unit * np.array((1, 1, 1) if shape == CUBE else (1.9, 0.6, 0.6))
        used[0], top, half, reach = True, size[0, 1], size[0, 2], np.hypot(*size[0, :2])
    elif shape == CYLINDER:
        top = reach = 1.1 * unit
        used[1], size[1, :2] = True, (top, half)
    elif shape == BALL:
        used[2], size[2, 0] = True, unit
    else:
        half, foot, top = unit * np.array((1.1, 1.2, 1.3) if shape == CUP else (0.6, 2.2, 2.7))
        used[1], size[1, :2], position[1, 2] = True, (foot, FLOOR / 2), FLOOR / 2 - half
        # The staves stand on the base, so that only the base touches the table.
        rise, round_ = 2 * half - FLOOR / 2, 2 * np.pi * np.arange(STAVES) / STAVES
        flare, middle = np.arctan2(top - foot, rise), (top + foot) / 2 - _WALL
        used[3:] = True
        size[3:] = _WALL, top * np.tan(np.pi / STAVES), np.hypot(rise, top - foot) / 2 - _WALL / 2
        position[3:] = np.c_[middle * np.cos(round_), middle * np.sin(round_), 0 * round_]
        position[3:, 2] = FLOOR / 4
        (c, s), (cf, sf) = ((np.cos(a / 2), np.sin(a / 2)) for a in (round_, flare))
        turn[3:], reach = np.c_[c * cf, -s * sf, c * sf, s * cf], 1.04 * top
        if shape == CUP:  # its front is +x, away from the handle
            used[0], size[0] = True, unit * np.array((0.6, 0.25, 0.45))
            position[0], reach = (-top - 0.5 * unit, 0, 0.55 * unit), top + 1.15 * unit
    return Form(
        *map(np.array, (half, top, reach, shape in (CUP, BOWL), used, size, position, turn))
    )


_ALL = [_form(shape, unit) for shape in range(len(SHAPES)) for unit in _SCALES]
_FORMS = Form(*map(np.array, zip(*_ALL, strict=True)))


def forms(shapes: Ids, sizes: Ids) -> Form:
    return Form(*(field[shapes * len(_SCALES) + sizes] for field in _FORMS))


def paint(colours: Ids, shades: Floats) -> Floats:
    """RGB, (..., 3), from each colour's number and its shade: degrees of hue, and brightness."""
    sixths = (np.array([5, 3, 1]) + ((_HUES[colours] + shades[..., 0]) / 60)[..., None]) % 6
    darkening = _SATURATIONS[colours, None] * np.minimum(sixths, 4 - sixths).clip(0, 1)
    return shades[..., 1:] * (1 - darkening)
