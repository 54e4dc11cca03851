"""A segmenter's masks, redrawn along the edges that the picture itself shows.

A pixel near a mask goes to whichever it looks most like: that mask's object, another, or what lies
round them. It compares hues and depths, which a shadow or another light changes little.
"""

from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.kernels import compiled, compiler

_REACH = 1 / 32  # of the picture's height: how far a mask may be off
_BRIGHTNESS, _DEPTH = 0.08, 0.5  # the weights of its logarithm and of metres, beside chromaticity
_LOYALTY = 0.03  # by which a pixel's own mask seems nearer, so that like things keep their masks


def matted(image: Array, depth: Floats, masks: Array) -> Array:
    """New masks, from arrays of (scenes, height, width, channels)."""
    reach = max(round(_REACH * image.shape[1]), 1)
    return _matted(image, np.nan_to_num(depth[..., 0].astype(np.float32)), masks != 0, reach)


@compiled
def _matted(image: Array, depth: Floats, masks: Array, reach: int) -> Array:
    count, objects = len(masks), masks.shape[3]
    new = np.zeros(masks.shape, np.bool_)
    for i in range(count):
        boxes = _boxes(masks[i], reach)
        looks = [_looks(image[i, a:b, c:d], depth[i, a:b, c:d]) for a, b, c, d in boxes]
        own, around = np.full((2, objects, 5), np.inf)
        for k, (a, b, c, d) in enumerate(boxes):
            near = masks[i, a:b, c:d]
            own[k] = _median(looks[k], near[..., k])
            around[k] = _median(looks[k], near.sum(axis=2) == 0)
        for k, (a, b, c, d) in enumerate(boxes):
            for row, column in np.ndindex(b - a, d - c):
                look, given = looks[k][row, column], masks[i, a + row, c + column]
                apart = _apart(look, own[k]) - _LOYALTY * given[k]
                nearest = apart < _apart(look, around[k])
                for other in range(objects):
                    nearest &= apart <= _apart(look, own[other]) - _LOYALTY * given[other]
                new[i, a + row, c + column, k] = nearest or _is_deep(
                    masks[i], a + row, c + column, k, reach
                )
    return new


@compiled
def _boxes(masks: Array, reach: int) -> Array:
    """Round each mask, with room to spare: its first row, the row past it, and so for columns."""
    height, width, objects = masks.shape
    boxes = np.zeros((objects, 4), np.int64)
    for row, column, k in np.ndindex(height, width, objects):
        if masks[row, column, k]:
            box, first = boxes[k], boxes[k, 1] == 0
            top, left = max(row - reach, 0), max(column - reach, 0)
            box[0], box[2] = (top, left) if first else (box[0], min(box[2], left))
            box[1], box[3] = (
                min(row + reach + 1, height),
                max(box[3], min(column + reach + 1, width)),
            )
    return boxes


@compiled
def _looks(image: Array, depth: Floats) -> Floats:
    """Chromaticity, brightness and depth, (height, width, 5)."""
    looks = np.empty((*depth.shape, 5))
    for row, column in np.ndindex(depth.shape):
        total = 3.0 + image[row, column, 0] + image[row, column, 1] + image[row, column, 2]
        for channel in range(3):
            looks[row, column, channel] = (1.0 + image[row, column, channel]) / total
        looks[row, column, 3] = _BRIGHTNESS * np.log(total)
        looks[row, column, 4] = _DEPTH * depth[row, column]
    return looks


@compiled
def _median(looks: Floats, where: Array) -> Floats:
    chosen = looks.reshape(-1, 5)[where.ravel()]
    return np.array([np.median(each) if len(each) else np.inf for each in chosen.T])


@compiler(forceinline=True)
def _apart(look: Floats, other: Floats) -> float:
    total = 0.0
    for k in range(len(look)):
        total += (look[k] - other[k]) ** 2
    return np.sqrt(total)


@compiler(forceinline=True)
def _is_deep(masks: Array, row: int, column: int, k: int, reach: int) -> Any:
    """Further inside a mask than that can be off. So an object may have several colours."""
    near = masks[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1]
    return masks[row, column, k] and near[..., k].all()
