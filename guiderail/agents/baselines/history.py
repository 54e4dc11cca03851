"""Stacked history, which gives a feed-forward baseline memory on a partly observed task."""

from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from guiderail.agents.core.problem import Problem
from guiderail.agents.core.settings import Settings
from guiderail.agents.nn import vision
from guiderail.arrays import Array, Floats, Ids, Mask, Tree, map_arrays, take


class Stacker(Protocol):
    """Turns the observations of a batch of episodes into a network's inputs."""

    @property
    def space(self) -> gym.Space: ...

    def push(self, observations: Tree, actions: Array, starting: Mask) -> Tree:
        """The inputs after these observations, and the actions that led to them."""

    def preview(self, observations: Tree, actions: Array, rows: Ids) -> Tree:
        """The same for some episodes only, and without remembering it."""


class _Stack:
    """(N, history, ...), oldest first. An episode's first frame fills its stack."""

    def __init__(self, shape: tuple[int, ...], dtype: type) -> None:
        self._frames: Array = np.zeros(shape, dtype)

    def preview(self, frames: Array, rows: Ids | slice) -> Array:
        return np.hstack([self._frames[rows, 1:], frames[:, None]], dtype=self._frames.dtype)

    def push(self, frames: Array, starting: Mask) -> Array:
        self._frames = self.preview(frames, np.s_[:])
        self._frames[starting] = self._frames[starting, -1:]
        return self._frames


class HistorySettings(Settings):
    inputs: tuple[str, ...] | None = None
    """The slices of the observation that the network sees; None for all."""
    history: int = 1
    """How many observations it sees."""
    past_actions: bool = False
    """Whether each comes with the action that led to it."""


class History:
    """The last few state observations, as one row of `size` features."""

    def __init__(self, problem: Problem, settings: HistorySettings, batch_size: int) -> None:
        self._columns = problem.layout.columns(settings.inputs)
        self._discrete = isinstance(problem.action_space, spaces.Discrete)
        self._action_size = spaces.flatdim(problem.action_space) * settings.past_actions
        frame = len(self._columns) + self._action_size
        self._stack = _Stack((batch_size, settings.history, frame), np.float32)
        self.size = settings.history * frame
        self.space = spaces.Box(-np.inf, np.inf, (self.size,), np.float32)

    def push(self, observations: Floats, actions: Floats, starting: Mask) -> Floats:
        frames = self._frames(observations, self._flat(actions) * ~starting[:, None])
        return self._stack.push(frames, starting).reshape(len(frames), self.size).copy()

    def preview(self, observations: Floats, actions: Floats, rows: Ids) -> Floats:
        frames = self._frames(observations, self._flat(actions))
        return self._stack.preview(frames, rows).reshape(-1, self.size)

    def _flat(self, actions: Array) -> Array:
        """Discrete ones are one-hot."""
        return actions[:, None] == np.arange(self._action_size) if self._discrete else actions

    def _frames(self, observations: Floats, actions: Floats) -> Floats:
        return np.hstack([observations[:, self._columns], actions[:, : self._action_size]])


class ImageHistory:
    """The last few images, and whatever came with the newest."""

    def __init__(self, problem: Problem, history: int, batch_size: int) -> None:
        shape = (history, *vision.image_shape(problem.observation_space))
        self._stack = _Stack((batch_size, *shape), np.uint8)
        self.space = spaces.Dict(frames=spaces.Box(0, 255, shape, np.uint8))
        if size := vision.told_size(problem.observation_space):  # SB3 cannot store an empty entry
            self.space["told"] = spaces.Box(-np.inf, np.inf, (size,))

    def push(self, observations: Tree, actions: Array | None, starting: Mask) -> Tree:
        images, told = vision.split(observations)
        return self._packed(self._stack.push(images, starting), told)

    def preview(self, observations: Tree, actions: Array, rows: Ids) -> Tree:
        images, told = vision.split(observations)
        return self._packed(self._stack.preview(images, rows), told)

    def _packed(self, frames: Array, told: Floats) -> Tree:
        return {"frames": frames} | ({"told": told} if told.size else {})


class FrameStack(gym.vector.VectorWrapper):
    """Observations become a stacker's. For environments that autoreset in the same step."""

    def __init__(self, envs: gym.vector.VectorEnv, stacker: Stacker) -> None:
        super().__init__(envs)
        self._stacker, self.single_observation_space = stacker, stacker.space
        self.observation_space = batch_space(stacker.space, self.num_envs)

    def reset(self, **kwargs: Any) -> tuple[Tree, dict[str, Any]]:
        observations, info = self.env.reset(**kwargs)
        nothing = np.zeros(self.action_space.shape or ())
        return self._stacker.push(observations, nothing, np.ones(self.num_envs, bool)), info

    def step(self, actions: Array) -> tuple[Tree, Array, Array, Array, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        ended = terminated | truncated
        if len(rows := np.flatnonzero(ended)):
            last = map_arrays(lambda *each: np.stack(each), *info["final_obs"][rows])
            seen = self._stacker.preview(last, actions[rows], rows)
            for number, row in enumerate(rows):
                info["final_obs"][row] = take(seen, number)
        return (
            self._stacker.push(observations, actions, ended),
            rewards,
            terminated,
            truncated,
            info,
        )
