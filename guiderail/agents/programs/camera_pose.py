"""Where the camera really is, if it is within 15 cm of where the rig says, and faces that way.

In a demonstration, the arm's own motion shows that. Later pictures are aligned with one of it.
"""

from itertools import product

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.optimize import least_squares

from guiderail.agents.programs.rig import Rig
from guiderail.arrays import Array, Floats

_RANGE = 0.15  # m
_USUAL = 0.03  # m by which a camera that is put up by eye is off, along each axis
_CONTRAST = 12.0  # levels of 255 by which a pixel differs from its background
_TOOL = np.array([0.005, 0.03, 0.06, 0.09])  # m above the tip
_CLEAR = 0.045  # m from the tool's axis and tip, where the background shows
_OBJECT = 0.06  # of the picture's height: the radius within which an object lies
_SAME_PLACE, _SAME_LIGHT = 0.003, 0.02  # m and a share, below which a change is the fit's own error


def _offsets(count: int) -> Floats:
    """Of the camera, sideways and up, on a grid."""
    return np.array([(*each, 0) for each in product(np.linspace(-_RANGE, _RANGE, count), repeat=2)])


def locate_by_arm(rig: Rig, images: Array, angles: Floats) -> Rig:
    """So that what moves in the `images` is where the tool is, and nothing moves just beside it."""
    moving = np.abs(images - np.median(images, axis=0)).max(axis=3) / _CONTRAST
    moving, tips = moving.clip(max=1), rig.tool_position(angles)[:, None]
    up, beside = np.eye(3)[2], _CLEAR * np.array(rig.camera_axes[0])
    on = tips + _TOOL[:, None] * up
    off = np.hstack([on[:, :2] + beside, on[:, :2] - beside, tips - _CLEAR * up])
    points = np.hstack([on, off])
    weights = np.repeat([1 / on.shape[1], -1 / off.shape[1]], [on.shape[1], off.shape[1]])
    frames = np.arange(len(images)).repeat(points.shape[1])

    def agreement(offset: Floats) -> float:
        pixels = rig.moved(offset).project(points.reshape(-1, 3), images.shape[1:])
        seen = map_coordinates(moving, [frames, *pixels.T], order=1).reshape(len(images), -1)
        return float(np.mean(seen @ weights))

    return rig.moved(max(_offsets(31), key=agreement))


def centre_on_objects(rig: Rig, still: Array, places: Floats) -> tuple[Rig, Floats]:
    """The pixels of the objects that lie at about these `places`, and the rig that best agrees.

    An object is what differs from the picture's median colour around it.
    """
    pixels, radius = rig.pixels(places, still.shape), _OBJECT * len(still)
    grid, colours = np.indices(still.shape[:2]).reshape(2, -1).T, still.reshape(-1, 3).astype(float)
    for _ in range(4):  # by mean shift
        for pixel in pixels:
            distances = np.linalg.norm(grid - pixel, axis=1)
            ground = np.median(colours[distances < 2.5 * radius], axis=0)
            weights = (np.abs(colours - ground).max(axis=1) / (3 * _CONTRAST)).clip(max=1)
            weights = weights**2 * (distances < radius)
            pixel[:] = (weights @ grid + 0.1 * pixel) / (weights.sum() + 0.1)

    def errors(offset: Floats) -> Floats:
        apart = rig.moved(offset).pixels(places, still.shape) - pixels
        return np.append(apart / (0.1 * radius), offset / _USUAL)

    return rig.moved(least_squares(errors, np.zeros(3), loss="soft_l1", x_scale=_USUAL).x), pixels


def align(rig: Rig, reference: Array, image: Array) -> tuple[Rig, Floats]:
    """The rig of an `image`, and the gain of its light in each colour, against a `reference`.

    That is of the same scene through `rig`. The scene is taken to be flat, at the objects' height.
    Whatever has moved, or stands far above that, is set aside by a robust loss.
    """
    size = reference.shape
    grid = np.indices(size[:2], float)[:, 1::2, 1::2].reshape(2, -1).T
    places = rig.on_table(grid, size)
    before, now = (
        np.log(gaussian_filter(each.astype(float), (len(each) / 64, len(each) / 64, 0)) + 1)
        for each in (reference, image)
    )
    wanted = before[1::2, 1::2].reshape(-1, 3)

    def differences(offset: Floats, channels: Floats) -> Floats:
        pixels = rig.moved(offset).pixels(places, size).T
        return map_coordinates(now @ channels, pixels, order=1, cval=np.nan) - wanted @ channels

    def errors(offset: Floats) -> Floats:
        apart = differences(offset, np.full(3, 1 / 3))
        seen = np.isfinite(apart)
        return np.where(seen, apart - np.median(apart[seen]), 0) if seen.any() else 0 * grid[:, 0]

    first = min(_offsets(9), key=lambda offset: np.abs(errors(offset)).clip(max=0.15).mean())
    offset = least_squares(errors, first, loss="cauchy", f_scale=0.02, x_scale=_USUAL).x
    gains = np.exp([np.nanmedian(differences(offset, channel)) for channel in np.eye(3)])
    return (
        rig.moved(offset * (np.abs(offset).max() > _SAME_PLACE)),
        gains if np.abs(gains - 1).max() > _SAME_LIGHT else np.ones(3),
    )
