"""Masks as a segmenter gives them: too large or too small, and a little aside."""

from collections.abc import Callable
from typing import Any

import numpy as np

from guiderail.arrays import Array, Ids
from guiderail.envs.arranging.words import OBJECTS
from guiderail.envs.core.conditions.randomness import uniform
from guiderail.envs.core.conditions.values import number
from guiderail.kernels import compiled, compiler

_MOST = 16  # pixels


class Segmenter:
    """An object's mask keeps its growth for an episode, and has a new shift in every frame.

    The growth and each part of the shift are whole numbers of pixels from −`error` to `error`.
    """

    def __init__(self, error: Any, episode_keys: Callable[[], Array]) -> None:
        self._error = int(number("mask_error", error, 0, _MOST, whole=True))
        self._keys = episode_keys() if self._error else np.zeros(0)

    def distort(self, masks: Array, steps: Ids) -> None:
        """In place."""
        if not self._error:
            return
        shares = np.c_[
            uniform(self._keys, "mask growth", OBJECTS),
            uniform(self._keys, "mask shift", 2 * OBJECTS, steps),
        ]
        errors = (shares * (2 * self._error + 1)).astype(np.int64) - self._error
        dilate_and_shift(masks, errors.reshape(-1, 3, OBJECTS))


@compiled
def dilate_and_shift(masks: Array, errors: Array) -> None:
    """In place, on (N, height, width, objects). A negative growth erodes; both use a disc.

    `errors` is (N, 3, objects): the growth, and the shift down and to the right.
    """
    count, height, width, objects = masks.shape
    lines = masks.reshape(count, height, width * objects)
    found = np.empty((height * width * objects, 4), np.int64)
    for i in range(count):
        total = 0
        for row in range(height):
            anything = np.uint8(0)
            for at in range(width * objects):
                anything = np.uint8(anything | lines[i, row, at])
            for column in range(width if anything else 0):
                for k in range(OBJECTS):
                    if masks[i, row, column, k]:
                        found[total, 0], found[total, 1], found[total, 2] = row, column, k
                        total += 1
        for n in range(total):
            row, column, k = found[n, 0], found[n, 1], found[n, 2]
            found[n, 3] = _covers(masks, i, k, row, column, -errors[i, 0, k])
        for n in range(total):
            masks[i, found[n, 0], found[n, 1], found[n, 2]] = 0
        for n in range(total):
            if found[n, 3]:
                k = found[n, 2]
                row, column = found[n, 0] + errors[i, 1, k], found[n, 1] + errors[i, 2, k]
                _stamp(masks, i, k, row, column, max(errors[i, 0, k], 0))


@compiler(forceinline=True)
def _covers(masks: Array, i: int, k: int, row: int, column: int, radius: int) -> bool:
    for y in range(max(row - radius, 0), min(row + radius + 1, masks.shape[1])):
        for x in range(max(column - radius, 0), min(column + radius + 1, masks.shape[2])):
            if (y - row) ** 2 + (x - column) ** 2 <= radius**2 and not masks[i, y, x, k]:
                return False
    return True


@compiler(forceinline=True)
def _stamp(masks: Array, i: int, k: int, row: int, column: int, radius: int) -> None:
    for y in range(max(row - radius, 0), min(row + radius + 1, masks.shape[1])):
        for x in range(max(column - radius, 0), min(column + radius + 1, masks.shape[2])):
            if (y - row) ** 2 + (x - column) ** 2 <= radius**2:
                masks[i, y, x, k] = 255
