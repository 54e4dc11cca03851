"""Agents that keep all that they learn in one network."""

from abc import abstractmethod

from torch import nn

from guiderail.agents.core.agent import Agent
from guiderail.agents.weights import arrays_of, set_arrays
from guiderail.arrays import Array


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
