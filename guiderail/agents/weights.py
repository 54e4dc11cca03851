"""A torch module's weights as plain arrays, and in a checkpoint."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import nn

from guiderail.agents.checkpoint import read_checkpoint, write_checkpoint
from guiderail.arrays import Array


def arrays_of(module: nn.Module) -> dict[str, Array]:
    return {name: tensor.numpy() for name, tensor in module.state_dict().items()}


def set_arrays(module: nn.Module, arrays: Mapping[str, Array]) -> None:
    """Take back what `arrays_of` returned, whole or not at all."""
    wanted = {name: tuple(tensor.shape) for name, tensor in module.state_dict().items()}
    given = {name: array.shape for name, array in arrays.items()}
    if differing := sorted(name for name in wanted | given if wanted.get(name) != given.get(name)):
        name = differing[0]
        raise ValueError(
            f"the weights are of another network: {name!r} is {given.get(name, 'missing')} there, "
            f"and {wanted.get(name, 'missing')} here"
        )
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})


def save_weights(module: nn.Module, path: Path) -> None:
    write_checkpoint(path, {}, arrays_of(module))


def load_weights(module: nn.Module, path: Path) -> None:
    set_arrays(module, read_checkpoint(path)[1])
