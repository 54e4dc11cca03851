"""Stacked history, which gives a feed-forward baseline memory on a partly observed task."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector.utils import batch_space

from guiderail.agents.agent import Problem, Settings
from guiderail.arrays import Array, Floats, Mask


class HistorySettings(Settings):
    inputs: tuple[str, ...] | None = None
    """The slices of the observation that the network sees; None for all."""
    history: int = 1
    """How many observations it sees."""
    past_actions: bool = False
    """Whether each comes with the action that led to it."""


class History:
    """The last few frames of a batch of episodes. An episode's first frame fills the stack."""

    def __init__(self, problem: Problem, settings: HistorySettings, batch_size: int) -> None:
        self._columns = problem.layout.columns(settings.inputs)
        self._action_size = gym.spaces.flatdim(problem.action_space) * settings.past_actions
        frame = len(self._columns) + self._action_size
        self._frames = np.zeros((batch_size, settings.history, frame), np.float32)
        self.size = settings.history * frame

    def preview(self, observations: Floats, actions: Floats) -> Floats:
        """The stack, (N, history, frame), as it would be after these steps."""
        frame = np.hstack([observations[:, self._columns], actions[:, : self._action_size]])
        return np.concatenate([self._frames[:, 1:], frame[:, None]], axis=1, dtype=np.float32)

    def push(self, observations: Floats, actions: Floats, starting: Mask) -> Floats:
        """Add observations and the actions that led to them. Returns features, (N, size)."""
        frames = self.preview(observations, actions * ~starting[:, None])
        frames[starting] = frames[starting, -1:]
        self._frames = frames
        return frames.reshape(len(frames), -1).copy()


class WithHistory(gym.vector.VectorWrapper):
    """Observations become `History` features. For environments that autoreset in the same step."""

    def __init__(self, envs: gym.vector.VectorEnv, history: History) -> None:
        super().__init__(envs)
        self._history = history
        self.single_observation_space = Box(-np.inf, np.inf, (history.size,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, **kwargs: Any) -> tuple[Floats, dict[str, Any]]:
        observations, info = self.env.reset(**kwargs)
        nothing = np.zeros(self.action_space.shape or ())
        return self._history.push(observations, nothing, np.ones(self.num_envs, bool)), info

    def step(self, actions: Array) -> tuple[Floats, Array, Array, Array, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        ended = terminated | truncated
        if ended.any():
            last = observations.copy()
            last[ended] = np.stack(info["final_obs"][ended])
            info["final_obs"] = self._history.preview(last, actions).reshape(self.num_envs, -1)
        features = self._history.push(observations, actions, ended)
        return features, rewards, terminated, truncated, info
