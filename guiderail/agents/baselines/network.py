"""What the neural baselines share once trained: an encoder, perhaps a memory, and an MLP."""

from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import Discrete, flatdim
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from guiderail.agents.baselines.encoders import (
    FOR_STATES,
    EncoderSettings,
    ObservationEncoder,
    StateEncoder,
    encoder_for,
)
from guiderail.agents.core.agent import Agent
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.search import Space
from guiderail.agents.nn.policy import PolicyNetwork
from guiderail.agents.nn.torch_settings import one_thread, seeded
from guiderail.agents.weights import arrays_of, set_arrays
from guiderail.arrays import Array, Mask, Tree, map_arrays


class NetworkSettings(EncoderSettings):
    hidden: tuple[PositiveInt, ...] = (64, 64)
    learning_rate: PositiveFloat = 1e-3
    batch_size: PositiveInt = 256
    action_gain: PositiveFloat | tuple[PositiveFloat, ...] = 1.0
    """The continuous action that an output of 1 sends: one number, or one for each entry."""


class NetworkAgent(Agent):
    """Acts by a network's output, without exploration noise. Subclasses train it."""

    settings: NetworkSettings
    ACTIVATION: ClassVar[type[nn.Module]] = nn.SiLU
    STATES_ONLY: ClassVar[tuple[str, ...]] = FOR_STATES
    CONTINUOUS_ONLY: ClassVar[tuple[str, ...]] = ()
    """Settings that do nothing with images, and with discrete actions."""

    def __init__(self, problem: Problem, settings: Any = None) -> None:
        super().__init__(problem, settings)
        with seeded(problem.seed):
            encoder = encoder_for(problem, self.settings)
            self.action_space = encoder.stacker(0).action_space
            self.discrete = isinstance(self.action_space, Discrete)
            self.gain = np.array(self.settings.action_gain, np.float32)
            if self.gain.shape not in ((), self.action_space.shape) or (
                self.discrete and self.gain != 1
            ):
                raise ValueError(f"action_gain does not fit the actions, {self.action_space}")
            self.network = self._build(encoder, flatdim(self.action_space))

    @classmethod
    def search_space(cls, problem: Problem) -> Space:
        """Without the settings that its encoder or the task's actions have no use for."""
        agent = cls(problem)
        unused = cls.STATES_ONLY * (not isinstance(agent.encoder, StateEncoder))
        unused += cls.CONTINUOUS_ONLY * agent.discrete
        return {name: span for name, span in cls.SEARCH.items() if name not in unused}

    @property
    def encoder(self) -> ObservationEncoder:
        return self.network.encoder

    def _build(self, encoder: ObservationEncoder, outputs: int) -> PolicyNetwork:
        return PolicyNetwork(encoder, outputs, self.settings.hidden, self.ACTIVATION)

    def begin(self, batch_size: int) -> None:
        self._stacker, self._state = (
            self.encoder.stacker(batch_size),
            self.network.blank(batch_size),
        )
        self._actions = np.zeros((batch_size, *(self.action_space.shape or ())), np.float32)

    def act(self, observations: Tree, starting: Mask) -> Array:
        inputs = self._stacker.push(observations, self._actions, starting)
        with torch.no_grad(), one_thread():
            self._actions = self.choose(map_arrays(torch.from_numpy, inputs), starting)
        return self._stacker.decode(self._actions.copy())

    def choose(self, inputs: Tree, starting: Mask) -> Array:
        """The likeliest of discrete actions, or else the outputs within the actions' bounds."""
        self._state[torch.from_numpy(starting)] = 0
        outputs, self._state = self.network(inputs, self._state)
        chosen = self._read(outputs).numpy()
        return chosen.argmax(axis=1) if self.discrete else self.scaled(chosen)

    def _read(self, outputs: Tensor) -> Tensor:
        return outputs

    def scaled(self, outputs: Array) -> Array:
        return (self.gain * outputs).clip(-1, 1).astype(np.float32)

    def weights(self) -> dict[str, Array]:
        return arrays_of(self.network)

    def set_weights(self, weights: dict[str, Array]) -> None:
        set_arrays(self.network, weights)

    def describe_network(self) -> str:
        count = sum(parameter.numel() for parameter in self.network.parameters())
        layers = [str(units) for units in self.settings.hidden]
        shape = f"hidden layers of {' and '.join(layers)} units" if layers else "no hidden layer"
        if self.network.state_size:
            memory = self.network.memory
            shape = f"{memory.hidden_size} {type(memory).__name__} units and {shape}"
        return f"A network of {count:,} weights, with {shape}.\nIt sees {self.encoder.describe()}."

    def explain(self) -> str:
        return (
            f"{self.describe_network()}\n"
            "It holds no belief about the hidden structure that could be read out."
        )
