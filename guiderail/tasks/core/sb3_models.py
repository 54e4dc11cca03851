"""Scoring an SB3 model behind the wrappers that it was trained with, which `predict` leaves out."""

import re
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    StackedObservations,
    VecEnvWrapper,
    VecFrameStack,
    VecNormalize,
    VecTransposeImage,
)

from guiderail.arrays import Array, Mask, Tree, take
from guiderail.envs.core.base import EnvBase
from guiderail.envs.core.simulation import Simulation
from guiderail.policies import Policy
from guiderail.tasks.core.adapting import Adapted, check_spaces
from guiderail.tasks.core.mirroring import RECORDERS, MirroredWrappers, refusal

_HARMLESS = RECORDERS | {
    *("SB3Env", "DummyVecEnv", "OrderEnforcing", "PassiveEnvChecker", "VecCheckNan"),
    *("ClipReward", "NormalizeReward", "TransformReward", "Specified", "SpecifiedVector"),
}
"""They change neither observations nor actions. Of one in another process, only the name is had."""
_REWARDING = (gym.RewardWrapper, gym.vector.VectorRewardWrapper)
_BATCHED = (VecNormalize, VecTransposeImage, VecFrameStack)


def adapt_model(model: Any) -> Adapted:
    if model.get_vec_normalize_env() is None and _was_normalised(model):
        raise ValueError(
            "this model was trained behind VecNormalize, whose statistics are saved apart: pass "
            "env=VecNormalize.load(...) to load(). If only rewards were normalised, pass "
            "model.policy"
        )
    if model.env is None:
        return Adapted(model)
    *wrappers, core = _layers(model.env)
    unknown = [type(each).__name__ for each in wrappers if not _is_known(each)]
    if hasattr(core, "remotes"):
        names = re.findall(r"<(\w+)<", core.env_method("__str__", indices=0)[0])[:-1]
        if unknown := unknown + [name for name in names if name not in _HARMLESS]:
            raise refusal(
                unknown[0], "the environments are in other processes; load it with a DummyVecEnv"
            )
    return _Mirrored(model, core) if unknown else _Direct(model, core, wrappers)


def _was_normalised(model: Any) -> bool:
    """By the last observations that a saved model keeps; an off-policy one gives only a hint."""
    if isinstance(model, OnPolicyAlgorithm):
        return getattr(model, "_last_original_obs", None) is not None
    seen, space = getattr(model, "_last_obs", None), model.observation_space
    if model.env is not None or seen is None or not isinstance(space, gym.spaces.Box):
        return False
    return any(take(seen, row) not in space for row in range(len(seen)))


def _layers(env: Any) -> Iterator[Any]:
    """From the outermost wrapper to the first environment, or to the processes that hold it."""
    while True:
        yield env
        if isinstance(env, VecEnvWrapper):
            env = env.venv
        elif isinstance(env, gym.Wrapper | gym.vector.VectorWrapper):
            env = env.env
        elif hasattr(env, "envs"):
            env = env.envs[0] if isinstance(env, DummyVecEnv) else env.envs
        else:
            return


def _is_known(wrapper: Any) -> bool:
    kind = type(wrapper)
    return kind in _BATCHED or kind.__name__ in _HARMLESS or isinstance(wrapper, _REWARDING)


class _Model(Adapted):
    def __init__(self, model: Any, core: Any) -> None:
        super().__init__(model)
        # A batch's own spaces have a batch axis, and its simulation's have none.
        self._core = core.simulation if isinstance(core, EnvBase) else core


class _Direct(_Model):
    """Behind SB3's own observation wrappers alone, which serve a batch of any size."""

    def __init__(self, model: Any, core: Any, wrappers: list[Any]) -> None:
        super().__init__(model, core)
        self._wrappers = [each for each in reversed(wrappers) if type(each) in _BATCHED]

    def attach(self, simulation: Simulation) -> Policy:
        check_spaces(self._core, simulation)
        self._stacks = {
            each: _stack_like(each.stacked_obs, simulation.size)
            for each in self._wrappers
            if isinstance(each, VecFrameStack)
        }
        return self

    def predict(
        self,
        observation: Tree,
        state: Any = None,
        episode_start: Mask | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, Any]:
        for wrapper in self._wrappers:
            if isinstance(wrapper, VecNormalize):
                observation = wrapper.normalize_obs(observation)
            elif isinstance(wrapper, VecTransposeImage):
                observation = wrapper.transpose_observations(observation)
            else:
                # A new stack is all zeros, as after a reset, and only first episodes are scored.
                observation, _ = self._stacks[wrapper].update(observation, np.zeros(0, bool), [])
        return self.given.predict(observation, state, episode_start, deterministic)


def _stack_like(stack: Any, size: int) -> StackedObservations:
    def order(each: Any) -> str:
        return "first" if each.channels_first else "last"

    parts = getattr(stack, "sub_stacked_observations", None)
    orders = {key: order(part) for key, part in parts.items()} if parts else order(stack)
    return StackedObservations(size, stack.n_stack, stack.observation_space, orders)


class _Mirrored(_Model):
    """Behind any other wrappers, whose memory has room for the training batch alone."""

    def attach(self, simulation: Simulation) -> Policy:
        check_spaces(self._core, simulation)
        return MirroredWrappers(self.given, simulation)

    @property
    def max_batch(self) -> int:  # type: ignore[override]
        return int(self.given.env.num_envs)
