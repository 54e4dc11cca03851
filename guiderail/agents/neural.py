"""Perceptrons, and agents that keep all that they learn in one network."""

from abc import abstractmethod
from itertools import pairwise
from typing import Any

from torch import nn

from guiderail.agents.agent import Agent
from guiderail.agents.weights import arrays_of, set_arrays
from guiderail.arrays import Array


def perceptron(sizes: list[int], activation: type[nn.Module]) -> list[Any]:
    return [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), activation())][:-1]


class NeuralAgent(Agent):
    network: nn.Module

    @property
    def weight_count(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())

    def weights(self) -> dict[str, Array]:
        return arrays_of(self.network)

    def set_weights(self, weights: dict[str, Array]) -> None:
        set_arrays(self.network, weights)

    @abstractmethod
    def describe_network(self) -> str: ...

    def explain(self) -> str:
        return (
            f"{self.describe_network()}\n"
            "It holds no belief about the hidden structure that could be read out."
        )
