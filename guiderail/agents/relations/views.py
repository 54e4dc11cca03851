"""Each object of a scene as a masked RGB-D image, cut to a window round it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from guiderail.agents.relations.matting import matted
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.arrange.environment import DEPTH_STEP, NEAREST_DEPTH

SIDE = 32
SPAN = 0.36
"""A window's side, as a share of the picture's height, for an object one metre away."""
_RELIEF = 0.1  # m nearer or further than the object's mean, which a window's depth can show
_GLIMPSE = 4e-4  # the share of a picture under which an object counts as hidden


class Views(NamedTuple):
    """Arrays are (scenes, objects, ...)."""

    windows: Array
    """(SIDE, SIDE, 4) uint8: colour and depth, and zero off the object."""
    places: Floats
    """(3,): the mean of its visible points. They are a linear map of the world's, whatever the
    focal length, so no calibration is needed."""
    visible: Array


def pairs_of(visible: Mask) -> Mask:
    """(scenes, objects, objects): whether they are two objects, and both visible."""
    return visible[:, :, None] & visible[:, None] & ~np.eye(visible.shape[1], dtype=bool)


def check_scenes(scenes: Mapping[str, Array]) -> tuple[Array, Floats, Array]:
    """Colour, depth in metres, and masks, each (scenes, height, width, channels)."""
    if not isinstance(scenes, Mapping) or not {"image", "depth", "masks"} <= scenes.keys():
        raise ValueError('scenes need "image", "depth" and "masks", as under obs_mode="pixels"')
    image, depth, masks = (np.asarray(scenes[key]) for key in ("image", "depth", "masks"))
    depth = depth[..., None] if depth.ndim == 3 else depth
    size = image.shape[:3]
    if image.dtype != np.uint8 or image.shape[3:] != (3,) or not len(image):
        raise ValueError(
            f'"image" must be uint8, (scenes, height, width, 3); got {image.dtype} {image.shape}'
        )
    if depth.shape != (*size, 1) or masks.ndim != 4 or masks.shape[:3] != size:
        raise ValueError(
            f'"depth" must be {size} and "masks" that with a channel for each object; got '
            f"{depth.shape} and {masks.shape}"
        )
    if depth.dtype == np.uint8:
        return image, NEAREST_DEPTH + DEPTH_STEP * depth.astype(np.float32), masks
    if depth.dtype.kind != "f":
        raise ValueError(f'"depth" must be metres, as floats, not {depth.dtype}')
    return image, depth, masks


def views_of(scenes: Mapping[str, Array], *, matting: bool = False) -> Views:
    """With `matting`, the masks may be a few pixels off."""
    image, depth, masks = check_scenes(scenes)
    masks = matted(image, depth, masks) if matting else masks
    count, height, width, objects = masks.shape
    scene, row, column, slot = np.unravel_index(np.flatnonzero(masks), masks.shape)
    far = depth[scene, row, column, 0]
    owner, valid = scene * objects + slot, np.isfinite(far) & (far > 0)  # depth cameras have holes

    def total(values: Array) -> Array:
        return np.bincount(owner[valid], values[valid], count * objects).reshape(count, objects)

    area = total(np.ones(len(far)))
    right, up = (column - (width - 1) / 2) / height, ((height - 1) / 2 - row) / height
    places = np.stack([total(v) / np.maximum(area, 1) for v in (right * far, up * far, far)], 2)

    away = np.where(area > 0, places[..., 2], 1)[..., None]
    offsets = SPAN * (np.arange(SIDE) - (SIDE - 1) / 2) / SIDE
    rows = np.rint((height - 1) / 2 + height * (offsets - places[..., 1:2]) / away)[..., None]
    columns = np.rint((width - 1) / 2 + height * (offsets + places[..., :1]) / away)[..., None, :]
    within = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    pixels = (np.arange(count)[:, None, None, None] * height + rows) * width + columns
    pixels = (pixels * within).astype(np.intp)
    own = within & (masks.take(pixels * objects + np.arange(objects)[:, None, None]) != 0)
    relief = np.nan_to_num((away[..., None] - depth.take(pixels)) / _RELIEF).clip(-1, 1)
    relief = (128 + 127 * relief).astype(np.uint8)[..., None]
    windows = np.concatenate([image.reshape(-1, 3).take(pixels, axis=0), relief], axis=4)
    return Views(
        windows * own[..., None], places.astype(np.float32), area > _GLIMPSE * height * width
    )
