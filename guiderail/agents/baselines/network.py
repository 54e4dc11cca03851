"""What the neural baselines share once trained: a history, a normaliser and an MLP."""

from typing import ClassVar

import numpy as np
import torch
from gymnasium import Space
from gymnasium.spaces import Discrete, flatdim
from torch import nn

from guiderail.agents.baselines.history import History, HistorySettings
from guiderail.agents.core.problem import Problem
from guiderail.agents.nn.agent import NeuralAgent
from guiderail.agents.nn.mlp import mlp
from guiderail.agents.nn.normaliser import Normaliser
from guiderail.agents.nn.torch_settings import one_thread, seeded
from guiderail.arrays import Array, Floats, Mask

FEATURE_LIMIT = 10.0
"""Standard deviations at which normalised features are clipped, as in SB3's VecNormalize."""


class NetworkSettings(HistorySettings):
    hidden: tuple[int, ...] = (64, 64)
    learning_rate: float = 3e-4


class Network(nn.Module):
    """From raw features to actions. Its `state_dict` includes the normalisation."""

    RENAMED = {"mean": "normaliser.mean", "deviation": "normaliser.spread"}

    def __init__(self, sizes: list[int], activation: type[nn.Module], output: nn.Module) -> None:
        super().__init__()
        self.normaliser = Normaliser((sizes[0],), limit=FEATURE_LIMIT)
        self.layers = nn.Sequential(*mlp(sizes, activation), output)

    def normalise_by(self, mean: Floats, variance: Floats) -> None:
        self.normaliser.set(torch.as_tensor(mean), torch.as_tensor(np.sqrt(variance + 1e-8)))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.layers(self.normaliser(features))


def best_actions(outputs: torch.Tensor, space: Space) -> Array:
    """The likeliest of discrete ones, or else the outputs within their bounds."""
    return (outputs.argmax(dim=1) if isinstance(space, Discrete) else outputs.clamp(-1, 1)).numpy()


class NetworkAgent(NeuralAgent):
    """Acts by a network's output, without exploration noise. Subclasses train it."""

    settings: NetworkSettings
    network: Network
    ACTIVATION: ClassVar[type[nn.Module]] = nn.ReLU
    OUTPUT: ClassVar[type[nn.Module]] = nn.Identity

    def __init__(self, problem: Problem, settings: NetworkSettings | None = None) -> None:
        super().__init__(problem, settings)
        with seeded(problem.seed):
            sizes = [self.history(0).size, *self.settings.hidden, self._output_size()]
            self.network = Network(sizes, self.ACTIVATION, self.OUTPUT())

    def _output_size(self) -> int:
        return flatdim(self.problem.action_space)

    def _action_from(self, outputs: torch.Tensor) -> torch.Tensor:
        return outputs

    def history(self, batch_size: int) -> History:
        return History(self.problem, self.settings, batch_size)

    def begin(self, batch_size: int) -> None:
        self._history = self.history(batch_size)
        self._actions = np.zeros((batch_size, *(self.problem.action_space.shape or ())), np.float32)

    def act(self, observations: Floats, starting: Mask) -> Array:
        features = self._history.push(observations, self._actions, starting)
        with torch.no_grad(), one_thread():
            actions = self._action_from(self.network(torch.from_numpy(features)))
        self._actions = best_actions(actions, self.problem.action_space)
        return self._actions.copy()

    def describe_network(self) -> str:
        settings = self.settings
        seen = [*(settings.inputs or ["observation"]), *["action"] * settings.past_actions]
        return (
            f"An MLP of {self.weight_count:,} weights, with hidden layers of "
            f"{' and '.join(map(str, settings.hidden))} units.\n"
            f"It sees the last {settings.history} of: {', '.join(seen)}."
        )
