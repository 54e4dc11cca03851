"""What the baselines share on a task from pixels: a stack of frames, and a network over it."""

from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from torch import Tensor, nn

from guiderail.agents import vision
from guiderail.agents.agent import Agent, Problem, Settings
from guiderail.agents.baselines.network import perceptron
from guiderail.agents.torch_settings import one_thread, seeded
from guiderail.agents.weights import arrays_of, set_arrays
from guiderail.arrays import Array, Mask, Tree, map_arrays, take


class VisualSettings(Settings):
    history: int = 1
    hidden: tuple[int, ...] = (128, 128)
    learning_rate: float = 1e-3
    batch_size: int = 128


class Frames:
    """The last few images of a batch of episodes. An episode's first image fills the stack."""

    def __init__(self, problem: Problem, history: int, batch_size: int) -> None:
        space = problem.observation_space
        shape = (history, *vision.image_shape(space))
        self._frames = np.zeros((batch_size, *shape), np.uint8)
        self.space = spaces.Dict(frames=spaces.Box(0, 255, shape, np.uint8))
        if size := vision.told_size(space):  # SB3 cannot store an empty entry
            self.space["told"] = spaces.Box(-np.inf, np.inf, (size,))

    def preview(self, observations: Tree, rows: Any = slice(None)) -> Tree:
        images, told = vision.split(observations)
        stack = {"frames": np.hstack([self._frames[rows, 1:], images[:, None]])}
        return stack | ({"told": told} if told.size else {})

    def push(self, observations: Tree, starting: Mask) -> Tree:
        stack = self.preview(observations)
        self._frames = stack["frames"]
        self._frames[starting] = self._frames[starting, -1:]
        return stack


class WithFrames(gym.vector.VectorWrapper):
    """Observations become stacks. For environments that autoreset in the same step."""

    def __init__(self, envs: gym.vector.VectorEnv, frames: Frames) -> None:
        super().__init__(envs)
        self._frames, self.single_observation_space = frames, frames.space
        self.observation_space = batch_space(frames.space, self.num_envs)

    def reset(self, **kwargs: Any) -> tuple[Tree, dict[str, Any]]:
        observations, info = self.env.reset(**kwargs)
        return self._frames.push(observations, np.ones(self.num_envs, bool)), info

    def step(self, actions: Array) -> tuple[Tree, Array, Array, Array, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        for row in np.flatnonzero(ended := terminated | truncated):
            last = map_arrays(lambda array: array[None], info["final_obs"][row])
            info["final_obs"][row] = take(self._frames.preview(last, [row]), 0)
        return self._frames.push(observations, ended), rewards, terminated, truncated, info


class Sight(nn.Module):
    """From a stack to features, by the perceptors' own eye."""

    def __init__(self, problem: Problem, history: int) -> None:
        super().__init__()
        on_a_grid = isinstance(problem.action_space, spaces.Discrete)
        shape = vision.image_shape(problem.observation_space)
        self.eye = (vision.Profiles if on_a_grid else vision.Moments)(shape)
        self.motion, self.told = vision.Motion(history), vision.Told(problem.observation_space)
        self.features_dim = history * self.eye.size + self.told.size

    @torch.no_grad()
    def adapt(self, frames: Tensor) -> None:
        self.eye.adapt(frames[:, -1])
        self.motion.adapt(self.eye.look(frames))

    def forward(self, stack: dict[str, Tensor]) -> Tensor:
        seen = self.motion(self.eye.look(stack["frames"].byte()))
        return torch.hstack([seen, self.told(stack["told"])]) if self.told.size else seen


class VisualAgent(Agent):
    """Acts by a network's output, or its likeliest action. Subclasses train it."""

    settings: VisualSettings
    ACTIVATION: ClassVar[type[nn.Module]] = nn.ReLU

    def __init__(self, problem: Problem, settings: VisualSettings | None = None) -> None:
        super().__init__(problem, settings)
        self.discrete = isinstance(problem.action_space, spaces.Discrete)
        with seeded(problem.seed):
            self.sight = Sight(problem, self.settings.history)
            outputs = spaces.flatdim(problem.action_space)
            sizes = [self.sight.features_dim, *self.settings.hidden, outputs]
            self.head = nn.Sequential(*perceptron(sizes, self.ACTIVATION))
        self.network = nn.Sequential(self.sight, self.head)

    def frames(self, batch_size: int) -> Frames:
        return Frames(self.problem, self.settings.history, batch_size)

    def begin(self, batch_size: int) -> None:
        self._frames = self.frames(batch_size)

    def act(self, observations: Tree, starting: Mask) -> Array:
        with torch.no_grad(), one_thread():
            outputs = self.network(
                map_arrays(torch.tensor, self._frames.push(observations, starting))
            )
        return (outputs.argmax(dim=1) if self.discrete else outputs.clamp(-1, 1)).numpy()

    def weights(self) -> dict[str, Array]:
        return arrays_of(self.network)

    def set_weights(self, weights: dict[str, Array]) -> None:
        set_arrays(self.network, weights)

    def explain(self) -> str:
        count = sum(parameter.numel() for parameter in self.network.parameters())
        return (
            f"A convolutional network of {count:,} weights sees the last "
            f"{self.settings.history} image(s).\n"
            "It holds no belief about the hidden structure that could be read out."
        )
