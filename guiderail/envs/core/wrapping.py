"""Gymnasium's wrappers around a batch that autoresets in the same step, as SB3's do."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorObservationWrapper, VectorWrapper

from guiderail.arrays import Array, map_arrays, take


def wrap_same_step(envs: VectorEnv, wrap: Callable[[VectorEnv], VectorEnv]) -> VectorEnv:
    """`wrap(envs)`, even with observation wrappers, which refuse this mode.

    They do so only because they leave `info["final_obs"]` as it is. So they are built as if for
    the default mode, and each is given that missing step.
    """
    try:
        return wrap(envs)
    except ValueError as error:
        if "autoreset_mode" not in str(error):
            raise
    envs.metadata["autoreset_mode"] = AutoresetMode.NEXT_STEP
    outermost = VectorWrapper(wrap(envs))
    for layer in list(_wrappers(outermost)):
        layer.metadata["autoreset_mode"] = AutoresetMode.SAME_STEP
        if isinstance(layer.env, VectorObservationWrapper):
            layer.env = FinalObservations(layer.env)
        if not isinstance(layer, VectorObservationWrapper):
            noted = [key for key, value in vars(layer).items() if value is AutoresetMode.NEXT_STEP]
            vars(layer).update(dict.fromkeys(noted, AutoresetMode.SAME_STEP))
    envs.metadata["autoreset_mode"] = AutoresetMode.SAME_STEP
    return outermost.env


def _wrappers(envs: VectorEnv) -> Iterator[VectorWrapper]:
    while isinstance(envs, VectorWrapper):
        yield envs
        envs = envs.env


class FinalObservations(VectorWrapper):
    """Passes `info["final_obs"]` through the observation wrapper that it is put around."""

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info:
            final, ended = info["final_obs"], np.flatnonzero(info["_final_obs"])
            # The wrapper takes a whole batch, and must not learn from these rows.
            whole = final[np.resize(ended, self.num_envs)]
            wrapper: Any = freeze(copy(self.env))
            seen = wrapper.observations(map_arrays(lambda *rows: np.stack(rows), *whole))
            for number, row in enumerate(ended):
                final[row] = take(seen, number)
        return observations, rewards, terminated, truncated, info


def freeze(wrapper: Any) -> Any:
    """Stop a normalising wrapper, Gymnasium's or SB3's, from updating its statistics."""
    for switch in ("update_running_mean", "training"):
        if switch in dir(wrapper):  # not `hasattr`, which SB3's wrappers pass on to the next
            setattr(wrapper, switch, False)
    return wrapper


def of_the_step(info: dict[str, Any], key: str) -> Array:
    """An entry of a step's info. Where an episode ended, the info itself is of the next one."""
    if "final_info" not in info:
        return info[key]
    return np.where(info["_final_info"], info["final_info"][key], info[key])
