"""The multilayer perceptron."""

from itertools import pairwise
from typing import Any

from torch import nn


def mlp(sizes: list[int], activation: type[nn.Module]) -> list[Any]:
    """Its layers, with no activation after the last."""
    return [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), activation())][:-1]
