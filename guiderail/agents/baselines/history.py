"""Stacked history, which gives a feed-forward baseline memory on a partly observed task."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from pydantic import PositiveInt

from guiderail.agents.core.problem import Problem
from guiderail.agents.core.settings import Settings
from guiderail.agents.nn import vision
from guiderail.arrays import Array, Floats, Ids, Mask, Tree, map_arrays, take


class Stacker(ABC):
    """Turns the observations of a batch of episodes into a network's inputs, in `space`."""

    space: gym.Space
    action_space: gym.Space
    """Of the network. It is the environment's, unless `decode` stands between the two."""

    @abstractmethod
    def push(self, observations: Tree, actions: Array, starting: Mask) -> Tree:
        """The inputs after these observations, and the network's actions that led to them."""

    @abstractmethod
    def preview(self, observations: Tree, actions: Array, rows: Ids) -> Tree:
        """The same for some episodes only, and without remembering it."""

    def decode(self, actions: Array) -> Array:
        """From the network's actions to the environment's, at the last observations."""
        return actions

    def encode(self, actions: Array) -> Array:
        """The reverse."""
        return actions


class _Stack:
    """(N, history, ...), oldest first. An episode's first frame fills its stack."""

    def __init__(self, shape: tuple[int, ...], dtype: type) -> None:
        self._frames: Array = np.zeros(shape, dtype)
        self._ages = np.zeros((shape[0], 1), np.float32)

    def preview(self, frames: Array, rows: Ids | slice) -> tuple[Array, Array]:
        """With each episode's steps so far, (n, 1)."""
        parts = [self._frames[rows, 1:], frames[:, None]]
        return np.concatenate(parts, axis=1, dtype=self._frames.dtype), self._ages[rows] + 1

    def push(self, frames: Array, starting: Mask) -> tuple[Array, Array]:
        self._frames, self._ages = self.preview(frames, np.s_[:])
        if starting.any():
            self._frames[starting], self._ages[starting] = self._frames[starting, -1:], 0
        return self._frames, self._ages


class HistorySettings(Settings):
    history: PositiveInt = 1
    """How many observations the network sees. The settings below are for states alone."""
    inputs: tuple[str, ...] | None = None
    """The slices of the observation that it sees; None for all."""
    past_actions: bool = False
    """Whether each observation comes with the action that led to it."""
    changes: bool = False
    """Whether older observations come as differences from the next, which normalising enlarges."""
    clock: bool = False
    """Whether it is told how many steps the episode has had."""


class History(Stacker):
    """The last few state observations, as one row of `size` features."""

    def __init__(self, problem: Problem, settings: HistorySettings, batch_size: int) -> None:
        self._settings, self.action_space = settings, problem.action_space
        self._columns = problem.layout.columns(settings.inputs)
        self._discrete = isinstance(problem.action_space, spaces.Discrete)
        self._action_size = spaces.flatdim(problem.action_space) * settings.past_actions
        frame = len(self._columns) + self._action_size
        self._stack = _Stack((batch_size, settings.history, frame), np.float32)
        self.size = settings.history * frame + settings.clock
        self.space = spaces.Box(-np.inf, np.inf, (self.size,), np.float32)

    def push(self, observations: Floats, actions: Floats, starting: Mask) -> Floats:
        frames = self._frames(observations, actions)
        frames[starting, len(self._columns) :] = 0
        return self._row(*self._stack.push(frames, starting))

    def preview(self, observations: Floats, actions: Floats, rows: Ids) -> Floats:
        return self._row(*self._stack.preview(self._frames(observations, actions), rows))

    def _frames(self, observations: Floats, actions: Array) -> Floats:
        seen = observations[:, self._columns]
        if not self._action_size:
            return seen
        flat = actions[:, None] == np.arange(self._action_size) if self._discrete else actions
        return np.concatenate([seen, flat], axis=1)

    def _row(self, stack: Floats, ages: Floats) -> Floats:
        row, readings = stack.copy(), len(self._columns)
        if self._settings.changes:
            row[:, :-1, :readings] -= stack[:, 1:, :readings]
        row = row.reshape(len(row), -1)
        return np.concatenate([row, ages], axis=1) if self._settings.clock else row


class ImageHistory(Stacker):
    """The last few images, and whatever came with the newest.

    If it is `timed`, that follows what came a step earlier, and the episode's steps follow it.
    """

    def __init__(self, problem: Problem, history: int, batch_size: int, timed: bool) -> None:
        shape = (history, *vision.image_shape(problem.observation_space))
        size = vision.told_size(problem.observation_space)
        self._images = _Stack((batch_size, *shape), np.uint8)
        self._told, self._timed = _Stack((batch_size, 1 + timed, size), np.float32), timed
        self.action_space = problem.action_space
        self.space = spaces.Dict(frames=spaces.Box(0, 255, shape, np.uint8))
        if size := size * (1 + timed) + timed:  # SB3 cannot store an empty entry
            self.space["told"] = spaces.Box(-np.inf, np.inf, (size,))

    def push(self, observations: Tree, actions: Array, starting: Mask) -> Tree:
        images, told = vision.split(observations)
        return self._packed(
            *self._images.push(images, starting), self._told.push(told, starting)[0]
        )

    def preview(self, observations: Tree, actions: Array, rows: Ids) -> Tree:
        images, told = vision.split(observations)
        return self._packed(*self._images.preview(images, rows), self._told.preview(told, rows)[0])

    def _packed(self, frames: Array, ages: Floats, told: Floats) -> Tree:
        told = np.hstack([*told.swapaxes(0, 1), *[ages] * self._timed])
        return {"frames": frames} | ({"told": told} if told.size else {})


class FrameStack(gym.vector.VectorWrapper):
    """Observations and actions become a stacker's. For autoresets in the same step."""

    def __init__(self, envs: gym.vector.VectorEnv, stacker: Stacker) -> None:
        super().__init__(envs)
        self._stacker = stacker
        self.single_observation_space, self.single_action_space = (
            stacker.space,
            stacker.action_space,
        )
        self.observation_space = batch_space(stacker.space, self.num_envs)
        self.action_space = batch_space(stacker.action_space, self.num_envs)

    def reset(self, **kwargs: Any) -> tuple[Tree, dict[str, Any]]:
        observations, info = self.env.reset(**kwargs)
        nothing = np.zeros(self.action_space.shape or ())
        return self._stacker.push(observations, nothing, np.ones(self.num_envs, bool)), info

    def step(self, actions: Array) -> tuple[Tree, Array, Array, Array, dict[str, Any]]:
        stepped = self.env.step(self._stacker.decode(actions))
        observations, rewards, terminated, truncated, info = stepped
        ended = terminated | truncated
        if len(rows := np.flatnonzero(ended)):
            last = map_arrays(lambda *each: np.array(each), *info["final_obs"][rows])
            seen = self._stacker.preview(last, actions[rows], rows)
            for number, row in enumerate(rows):
                info["final_obs"][row] = take(seen, number)
        inputs = self._stacker.push(observations, actions, ended)
        return inputs, rewards, terminated, truncated, info
