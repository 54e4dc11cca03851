"""The conditions that have a state within an episode: delays, sensors and appearance."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from guiderail.arrays import Array, Ids
from guiderail.envs.core.conditions.appearance import Appearance
from guiderail.envs.core.conditions.randomness import next_key
from guiderail.envs.core.conditions.sensors import Sensors

if TYPE_CHECKING:
    from guiderail.envs.core.simulation import Simulation


class EpisodeConditions:
    """One that is unused adds nothing to the simulation's state."""

    def __init__(self, simulation: "Simulation", sensors: Any, appearance: Any) -> None:
        remember, self._generators = simulation.remember, simulation.generators
        self._pending: Array | None = None
        if simulation.action_delay:
            shape = (simulation.action_delay, *(simulation.action_space.shape or ()))
            self._pending = remember("pending", shape, float if shape[1:] else np.int64)
        unused = appearance in (None, {})
        self.appearance = None if unused else Appearance(appearance, simulation.split, remember)
        self.sensors = Sensors(
            sensors,
            [*simulation.STATE.slices, *simulation.IMAGES],
            simulation.observation_space,
            simulation.STATE if simulation.obs_mode == "state" else simulation.PROPRIOCEPTION,
            simulation.CONTROL_PERIOD,
            remember,
        )
        self._keyed = False
        if self.sensors.arrays or self.appearance:
            self.keep_keys(remember)

    def keep_keys(self, remember: Callable[..., Array]) -> Array:
        if not self._keyed:
            self.keys, self._keyed = remember("keys", dtype=np.uint64), True
        return self.keys

    def start(self, ids: Ids, seeded: Collection[int]) -> None:
        """Call it before the reset draws anything."""
        if self._pending is not None:
            self._pending[ids] = 0
        if self._keyed:
            for i in ids:
                self.keys[i] = next_key(self._generators[i], 0 if i in seeded else self.keys[i])
            self.sensors.start(ids, self.keys[ids])
            if self.appearance:
                self.appearance.start(ids, self.keys[ids])

    def delayed(self, actions: Array) -> Array:
        """Send these, and return those that arrive now."""
        if self._pending is None:
            return actions
        queue = np.concatenate([self._pending, actions[:, None]], axis=1)
        self._pending[:] = queue[:, 1:]
        return queue[:, 0].copy()
