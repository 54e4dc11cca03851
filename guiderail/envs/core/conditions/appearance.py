"""How the observation's camera and light differ from one episode to the next."""

from collections.abc import Callable
from typing import Any

from guiderail.arrays import Array, Ids
from guiderail.envs.core.conditions.randomness import normal, uniform
from guiderail.envs.core.conditions.values import entries, interval, number


class Appearance:
    def __init__(self, given: Any, remember: Callable[..., Array]) -> None:
        own = entries("appearance", given, ("camera", "light", "tint"))
        self._camera = number("the appearance's camera", own.get("camera", 0), 0, 1)
        self._light = interval("the appearance's light", own.get("light", 1), 0.01, 10)
        self._tint = number("the appearance's tint", own.get("tint", 0), 0, 1)
        self.offsets = remember("appearance.offsets", (3,))
        """m by which the camera has moved, (N, 3)."""
        self.gains = remember("appearance.gains", (3,))
        """Of red, green and blue, (N, 3)."""

    def start(self, ids: Ids, keys: Array) -> None:
        low, high = self._light
        light = low + (high - low) * uniform(keys, "light", 1)
        self.offsets[ids] = self._camera * normal(keys, "camera", 3)
        self.gains[ids] = light * (1 + self._tint * (2 * uniform(keys, "tint", 3) - 1))
