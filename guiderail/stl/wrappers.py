"""Gymnasium wrappers that turn a formula into a cost, or into a reward."""

from collections.abc import Callable, Mapping
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike

from guiderail.stl.formula import Formula, parse
from guiderail.stl.traces import Array


class _Account:
    """What a batch of episodes has been paid and charged so far."""

    def __init__(self, formula: Formula, dt: float, size: int, reward: bool, cap: float) -> None:
        if not 0 < cap < np.inf:
            raise ValueError(f"cap must be a positive number, got {cap}")
        self.monitor, self._reward, self._cap = formula.monitor(dt, size), reward, cap
        self._paid, self._charged = np.zeros(size), np.zeros(size, bool)

    def start(self, signals: Mapping[str, ArrayLike], where: Array) -> None:
        self.monitor.reset(where)
        self.monitor.update(signals, where)
        self._paid[where], self._charged[where] = 0, False

    def opening(self) -> dict[str, Array]:
        """The entries for the info of a reset."""
        costs = {} if self._reward else {"cost": np.zeros(len(self._paid))}
        return {"robustness": self.monitor.robustness} | costs

    def step(
        self, signals: Mapping[str, ArrayLike], rewards: Array, ended: Array, stepped: Array
    ) -> tuple[Array, dict[str, Array]]:
        """The rewards, and the entries for the info."""
        self.monitor.update(signals, stepped)
        robustness = self.monitor.robustness
        if self._reward:
            due = np.where(stepped, robustness.clip(-self._cap, self._cap), self._paid)
            rewards, self._paid = due - self._paid, due
            return rewards, {"robustness": robustness}
        failed = self.monitor.violated
        if ended.any():
            failed |= ended & ~self.monitor.satisfied
        charged = stepped & failed & ~self._charged
        self._charged |= charged
        return rewards, {"robustness": robustness, "cost": charged.astype(float)}


def _is_reward(use: str) -> bool:
    if use not in ("cost", "reward"):
        raise ValueError(f"unknown use {use!r}; choose from cost, reward")
    return use == "reward"


def _offered(env: Any, name: str) -> Any:
    if not hasattr(env.unwrapped, name):
        raise ValueError(f"{env.unwrapped} has no `{name}`: pass {name}= to the wrapper")
    return getattr(env.unwrapped, name)


class Specified(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Monitors a formula, and puts its robustness so far into `info["robustness"]`.

    With `use="cost"`, `info["cost"]` is one at the step at which the formula fails for good, and
    zero at the others. With `use="reward"`, the reward is the change in robustness, which is capped
    at ±`cap`. So an episode's cost says whether it failed, and its return is its robustness.

    `signals()` gives the present sample, and `dt` is the seconds between steps. Both default to the
    unwrapped environment's own.
    """

    def __init__(
        self,
        env: gym.Env,
        formula: Formula | str,
        use: str = "cost",
        *,
        cap: float = 10.0,
        signals: Callable[[gym.Env], Mapping[str, ArrayLike]] | None = None,
        dt: float | None = None,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(
            self, formula=str(formula), use=use, cap=cap, signals=signals, dt=dt
        )
        gym.Wrapper.__init__(self, env)
        self._signals = signals or _own_signals
        dt = _offered(env, "dt") if dt is None else dt
        self._account = _Account(parse(formula), dt, 1, _is_reward(use), cap)

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**kwargs)
        self._account.start(self._sample(), np.ones(1, bool))
        # Recorders such as Minari's need the keys of a step.
        entries = self._account.opening()
        return observation, info | {key: values.item() for key, values in entries.items()}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        ended = np.array([terminated or truncated])
        rewards, entries = self._account.step(
            self._sample(), np.array([reward]), ended, np.ones(1, bool)
        )
        info = info | {key: values.item() for key, values in entries.items()}
        return observation, rewards.item(), terminated, truncated, info

    def _sample(self) -> dict[str, Any]:
        return {name: [value] for name, value in self._signals(self.env).items()}


def _own_signals(env: Any) -> Mapping[str, ArrayLike]:
    return _offered(env, "signals")()


class SpecifiedVector(gym.vector.VectorWrapper):
    """`Specified` for one of Guiderail's vector environments, in any autoreset mode."""

    def __init__(
        self,
        envs: gym.vector.VectorEnv,
        formula: Formula | str,
        use: str = "cost",
        *,
        cap: float = 10.0,
    ) -> None:
        super().__init__(envs)
        if not hasattr(envs.unwrapped, "final_signals"):
            raise ValueError(f"{envs} has no signals: wrap each of its own in Specified")
        self._core = cast(Any, envs).unwrapped
        self._account = _Account(parse(formula), self._core.dt, self.num_envs, _is_reward(use), cap)
        self._restarting = np.zeros(self.num_envs, bool)

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        mask = (kwargs.get("options") or {}).get("reset_mask", np.ones(self.num_envs, bool))
        observations, info = self.env.reset(**kwargs)
        self._account.start(self._core.signals(), np.asarray(mask))
        self._restarting &= ~np.asarray(mask)
        return observations, with_entries(info, self._account.opening())

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        ended, signals = terminated | truncated, self._core.signals()
        same_step = self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
        if self._restarting.any():
            self._account.start(signals, self._restarting)
        reached = self._core.final_signals if same_step and ended.any() else signals
        rewards, entries = self._account.step(reached, rewards, ended, ~self._restarting)
        if not same_step:
            self._restarting = ended.copy()
        elif ended.any():
            self._account.start(signals, ended)
        return observations, rewards, terminated, truncated, with_entries(info, entries)


def with_entries(info: dict[str, Any], entries: Mapping[str, Array]) -> dict[str, Any]:
    """A vector environment's info with more about the step, also where that was a final one."""
    masks = {f"_{key}": np.ones(len(values), bool) for key, values in entries.items()}
    info = {**info, **entries, **masks}
    if "final_info" in info:
        masks = {key: info["_final_info"].copy() for key in masks}
        info["final_info"] = {**info["final_info"], **entries, **masks}
    return info
