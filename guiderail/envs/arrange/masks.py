"""Masks as a segmenter gives them: too large or too small, and a little aside."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Array, Ids
from guiderail.envs.arranging.words import OBJECTS
from guiderail.envs.core.conditions.randomness import next_key, uniform
from guiderail.envs.core.conditions.values import number
from guiderail.kernels import compiled

_MOST = 16  # pixels


class Segmenter:
    """An object's mask keeps its growth for an episode, and has a new shift in every frame.

    The growth and each part of the shift are whole numbers of pixels from −`error` to `error`.
    """

    def __init__(self, error: Any, remember: Callable[..., Array]) -> None:
        self._error = int(number("mask_error", error, 0, _MOST, whole=True))
        self._keys = remember("mask_keys", dtype=np.uint64) if self._error else np.zeros(0)

    def start(self, ids: Ids, generators: Sequence[np.random.Generator]) -> None:
        if self._error:
            self._keys[ids] = [next_key(generators[i], 0) for i in ids]

    def read(self, masks: Array, steps: Ids) -> Array:
        if not self._error:
            return masks
        shares = np.c_[
            uniform(self._keys, "mask growth", OBJECTS),
            uniform(self._keys, "mask shift", 2 * OBJECTS, steps),
        ]
        errors = (shares * (2 * self._error + 1)).astype(np.int64) - self._error
        return distorted(masks, errors.reshape(-1, 3, OBJECTS))


@compiled
def distorted(masks: Array, errors: Array) -> Array:
    """Dilate or erode masks, (N, height, width, objects), by a disc, and move them.

    `errors` is (N, 3, objects): the growth, and the shift down and to the right.
    """
    count, height, width, objects = masks.shape
    result = np.zeros_like(masks)
    for i in range(count):
        for row in range(height):
            line, anything = masks[i, row].ravel(), np.uint8(0)
            for at in range(len(line)):
                anything |= line[at]
            for at in range(len(line) if anything else 0):
                if line[at]:
                    column, k = divmod(at, objects)
                    growth, down, right = errors[i, :, k]
                    if _within(masks[i, :, :, k], row, column, max(-growth, 0)):
                        _stamp(result[i, :, :, k], row + down, column + right, max(growth, 0))
    return result


@compiled
def _within(mask: Array, row: int, column: int, radius: int) -> bool:
    for y in range(max(row - radius, 0), min(row + radius + 1, mask.shape[0])):
        for x in range(max(column - radius, 0), min(column + radius + 1, mask.shape[1])):
            if (y - row) ** 2 + (x - column) ** 2 <= radius**2 and not mask[y, x]:
                return False
    return True


@compiled
def _stamp(mask: Array, row: int, column: int, radius: int) -> None:
    for y in range(max(row - radius, 0), min(row + radius + 1, mask.shape[0])):
        for x in range(max(column - radius, 0), min(column + radius + 1, mask.shape[1])):
            if (y - row) ** 2 + (x - column) ** 2 <= radius**2:
                mask[y, x] = 255
