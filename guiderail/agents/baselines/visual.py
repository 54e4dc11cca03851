"""What the baselines share on a task from pixels: a network over a stack of frames."""

from typing import ClassVar

import torch
from gymnasium import spaces
from torch import Tensor, nn

from guiderail.agents import vision
from guiderail.agents.agent import Problem
from guiderail.agents.baselines.history import Frames
from guiderail.agents.neural import NeuralAgent, perceptron
from guiderail.agents.settings import Settings
from guiderail.agents.torch_settings import one_thread, seeded
from guiderail.arrays import Array, Mask, Tree, map_arrays


class VisualSettings(Settings):
    history: int = 1
    hidden: tuple[int, ...] = (128, 128)
    learning_rate: float = 1e-3
    batch_size: int = 128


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


class VisualAgent(NeuralAgent):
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
        stack = self._frames.push(observations, None, starting)
        with torch.no_grad(), one_thread():
            outputs = self.network(map_arrays(torch.tensor, stack))
        return (outputs.argmax(dim=1) if self.discrete else outputs.clamp(-1, 1)).numpy()

    def describe_network(self) -> str:
        return (
            f"A convolutional network of {self.weight_count:,} weights sees the last "
            f"{self.settings.history} image(s)."
        )
