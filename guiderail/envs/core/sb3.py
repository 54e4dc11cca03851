"""The interface for Stable-Baselines3, which rejects Gymnasium's vector environments."""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from statistics import fmean
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from guiderail.arrays import Array, Tree, take
from guiderail.choices import check_choice
from guiderail.envs.core.single import acting_rows
from guiderail.envs.core.wrapping import wrap_same_step


def make(
    env_id: str, num_envs: int, seed: int | None, wrap: Callable[[Any], Any], **options: Any
) -> VecEnv:
    envs = gym.make_vec(env_id, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
    venv = SB3Env(wrap_same_step(envs, wrap))
    if seed is not None:
        venv.seed(seed)
    return UnwrappedMonitor(venv)


class UnwrappedMonitor(VecMonitor):
    """Logs the environment's own rewards, as SB3's `Monitor` does, whatever wrappers pay.

    An episode's record also has its "cost" and its "safe_success".
    """

    def reset(self) -> Tree:
        self._costs = np.zeros(self.num_envs)
        return super().reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self.venv.step_wait()
        batch = cast(Any, self.venv).envs.unwrapped
        self.episode_returns += batch.last_rewards
        self.episode_lengths += 1
        self._costs += batch.last_outcome.cost
        for i in np.flatnonzero(ended):
            infos[i]["episode"] = {
                "r": self.episode_returns[i],
                "l": self.episode_lengths[i],
                "t": round(time.time() - self.t_start, 6),
                "cost": self._costs[i].item(),
                "safe_success": bool(batch.last_outcome.success[i] and not self._costs[i]),
            }
            self.episode_returns[i] = self.episode_lengths[i] = self._costs[i] = 0
            self.episode_count += 1
        return observations, rewards, ended, infos


class SafetyLogger(BaseCallback):
    """Logs cost and safe success over the same recent episodes as SB3's own `ep_rew_mean`."""

    _means: Mapping[str, float] = {}

    def _on_step(self) -> bool:
        # SB3 adds this step's episodes to its buffer only after the callback.
        ended = [info["episode"] for info in self.locals["infos"] if "episode" in info]
        if ended and (buffer := self.model.ep_info_buffer) is not None:
            if "cost" not in ended[0]:
                raise ValueError("this callback needs an environment from make_sb3_env")
            recent = deque([*buffer, *ended], buffer.maxlen)
            self._means = {
                "rollout/ep_cost_mean": fmean(each["cost"] for each in recent),
                "rollout/safe_success_rate": fmean(each["safe_success"] for each in recent),
            }
        for name, value in self._means.items():
            self.logger.record(name, value)
        return True


class SB3Env(VecEnv):
    """Adapts a Gymnasium vector environment that autoresets in the same step, as SB3's do."""

    def __init__(self, envs: gym.vector.VectorEnv) -> None:
        if envs.metadata["autoreset_mode"] is not AutoresetMode.SAME_STEP:
            raise ValueError("SB3 needs autoreset_mode=AutoresetMode.SAME_STEP")
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]

    @property
    def spec(self) -> Any:
        return self.envs.unwrapped.spec

    @property
    def simulation(self) -> Any:
        return self.get_attr("simulation", 0)[0]

    def reset(self) -> Tree:
        # SB3 holds options per environment; those that share them reset together.
        groups: dict[str, list[int]] = {}
        with np.printoptions(floatmode="unique", threshold=np.iinfo(int).max):
            for i, options in enumerate(self._options):
                groups.setdefault(repr(options), []).append(i)
        seeds: Any = self._seeds
        for members in groups.values():
            options = self._options[members[0]]
            if len(groups) > 1:
                options = options | {"reset_mask": np.isin(range(self.num_envs), members)}
            observations, info = self.envs.reset(seed=seeds, options=options)
            infos = _per_environment(info, self.num_envs)
            for i in members:
                self.reset_infos[i] = infos[i]
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        ended = terminated | truncated
        final_observations, final_info = info.pop("final_obs", None), info.pop("final_info", {})
        infos = _per_environment(info, self.num_envs)
        if ended.any():
            final_infos = _per_environment(final_info, self.num_envs)
            for i in np.flatnonzero(ended):
                self.reset_infos[i] = infos[i]
                # What a wrapper says of the step that ended is outside the final info.
                last = {"terminal_observation": final_observations[i]}
                infos[i] = infos[i] | final_infos[i] | last
        for entry, out_of_time in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            entry["TimeLimit.truncated"] = out_of_time
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[Any]:
        return self.envs.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows = self._get_indices(indices)
        if attr_name in ("observation_space", "action_space"):
            return [getattr(self.envs, f"single_{attr_name}") for _ in rows]
        value = getattr(self.envs.unwrapped, attr_name)
        return [value[i] if attr_name in ("np_random", "np_random_seed") else value for i in rows]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"cannot set {attr_name!r}: the environments are one batch; pin parameters with "
            "set_options() instead"
        )

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call a method that reads the batch, such as `truth`, and split its answer."""
        readers = ("truth", "signals", "constraint", "picture", "render")
        check_choice("method", method_name, readers)
        answer = getattr(self.envs.unwrapped, method_name)(*args, **kwargs)
        if method_name == "constraint":
            answer = [acting_rows(*parts) for parts in zip(*answer, strict=True)]
        return [None if answer is None else take(answer, i) for i in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def _per_environment(info: dict[str, Any], size: int) -> list[dict[str, Any]]:
    """Each environment gets the keys that Gymnasium's masks say it has."""
    infos: list[dict[str, Any]] = [{} for _ in range(size)]
    for key, value in info.items():
        if key.startswith("_"):
            continue
        mask = info.get(f"_{key}")
        entries = zip(infos, _column(value, size), strict=True)
        for entry, own in entries if mask is None else compress(entries, mask.tolist()):
            entry[key] = own
    return infos


def _column(value: Any, size: int) -> Sequence[Any]:
    if isinstance(value, dict):
        return _per_environment(value, size)
    if isinstance(value, np.ndarray) and value.ndim:
        return value.tolist() if value.ndim == 1 else list(value)
    return value if isinstance(value, list | tuple) else [value] * size
