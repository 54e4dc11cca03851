"""What the baselines share on a task from pixels: a network over a stack of frames."""

from typing import ClassVar

import torch
from gymnasium import spaces
from torch import Tensor, nn

from guiderail.agents.baselines.history import ImageHistory
from guiderail.agents.baselines.network import best_actions
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.settings import Settings
from guiderail.agents.nn import vision
from guiderail.agents.nn.agent import NeuralAgent
from guiderail.agents.nn.mlp import mlp
from guiderail.agents.nn.torch_settings import one_thread, seeded
from guiderail.arrays import Array, Mask, Tree, map_arrays


class VisualSettings(Settings):
    history: int = 1
    hidden: tuple[int, ...] = (128, 128)
    learning_rate: float = 1e-3
    batch_size: int = 128


class FeatureExtractor(nn.Module):
    """From a stack to features, by the perceptors' own encoder."""

    RENAMED = {"eye": "encoder"}

    def __init__(self, problem: Problem, history: int) -> None:
        super().__init__()
        on_a_grid = isinstance(problem.action_space, spaces.Discrete)
        shape = vision.image_shape(problem.observation_space)
        self.encoder = (vision.Profiles if on_a_grid else vision.Moments)(shape)
        self.motion, self.told = (
            vision.FrameChanges(history),
            vision.Told(problem.observation_space),
        )
        self.features_dim = history * self.encoder.size + self.told.size

    @torch.no_grad()
    def adapt(self, frames: Tensor) -> None:
        self.encoder.adapt(frames[:, -1])
        self.motion.adapt(self.encoder.look(frames))

    def forward(self, stack: dict[str, Tensor]) -> Tensor:
        seen = self.motion(self.encoder.look(stack["frames"].byte()))
        return torch.hstack([seen, self.told(stack["told"])]) if self.told.size else seen


class VisualAgent(NeuralAgent):
    """Acts by a network's output, or its likeliest action. Subclasses train it."""

    settings: VisualSettings
    ACTIVATION: ClassVar[type[nn.Module]] = nn.ReLU
    OUTPUT: ClassVar[type[nn.Module]] = nn.Identity

    def __init__(self, problem: Problem, settings: VisualSettings | None = None) -> None:
        super().__init__(problem, settings)
        with seeded(problem.seed):
            self.extractor = FeatureExtractor(problem, self.settings.history)
            outputs = spaces.flatdim(problem.action_space)
            sizes = [self.extractor.features_dim, *self.settings.hidden, outputs]
            self.head = nn.Sequential(*mlp(sizes, self.ACTIVATION))
        self.network = nn.Sequential(self.extractor, self.head, self.OUTPUT())

    def frames(self, batch_size: int) -> ImageHistory:
        return ImageHistory(self.problem, self.settings.history, batch_size)

    def begin(self, batch_size: int) -> None:
        self._frames = self.frames(batch_size)

    def act(self, observations: Tree, starting: Mask) -> Array:
        stack = self._frames.push(observations, None, starting)
        with torch.no_grad(), one_thread():
            outputs = self.network(map_arrays(torch.tensor, stack))
        return best_actions(outputs, self.problem.action_space)

    def describe_network(self) -> str:
        return (
            f"A convolutional network of {self.weight_count:,} weights sees the last "
            f"{self.settings.history} image(s)."
        )
