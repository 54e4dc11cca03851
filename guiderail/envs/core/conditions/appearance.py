"""How the observation's camera and light differ from one episode to the next."""

from collections.abc import Callable, Mapping
from typing import Any

from guiderail.arrays import Array, Ids
from guiderail.envs.core.conditions.randomness import normal, uniform
from guiderail.envs.core.conditions.values import entries, interval, number
from guiderail.envs.core.parameters import SPLITS


class Appearance:
    def __init__(self, given: Any, split: str, remember: Callable[..., Array]) -> None:
        own = entries("appearance", given, ("camera", "light", "tint"))
        checked = {each: _checked(own, each) for each in SPLITS}
        self._camera, self._light, self._tint = checked[split]
        self.offsets = remember("appearance.offsets", (3,))
        """m by which the camera has moved, (N, 3)."""
        self.gains = remember("appearance.gains", (3,))
        """Of red, green and blue, (N, 3)."""

    def start(self, ids: Ids, keys: Array) -> None:
        low, high = self._light
        light = low + (high - low) * uniform(keys, "light", 1)
        self.offsets[ids] = self._camera * normal(keys, "camera", 3)
        self.gains[ids] = light * (1 + self._tint * (2 * uniform(keys, "tint", 3) - 1))


def _checked(own: dict[str, Any], split: str) -> tuple[float, tuple[float, float], float]:
    """The camera, the light and the tint. Each may be given by split."""

    def value(name: str, otherwise: float) -> Any:
        given = own.get(name, otherwise)
        by_split = isinstance(given, Mapping)
        return entries("split", given, SPLITS).get(split, otherwise) if by_split else given

    return (
        number("the appearance's camera", value("camera", 0), 0, 1),
        interval("the appearance's light", value("light", 1), 0.01, 10),
        number("the appearance's tint", value("tint", 0), 0, 1),
    )
