"""A torch module's weights as plain arrays, and in a checkpoint."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import nn

from guiderail.agents.core.checkpoint import read_checkpoint, write_checkpoint
from guiderail.arrays import Array


def arrays_of(module: nn.Module) -> dict[str, Array]:
    return {name: tensor.numpy() for name, tensor in module.state_dict().items()}


def set_arrays(module: nn.Module, arrays: Mapping[str, Array]) -> None:
    """Take back what `arrays_of` returned, whole or not at all."""
    arrays = _migrated(module, arrays)
    wanted = {name: tuple(tensor.shape) for name, tensor in module.state_dict().items()}
    given = {name: array.shape for name, array in arrays.items()}
    if differing := sorted(name for name in wanted | given if wanted.get(name) != given.get(name)):
        name = differing[0]
        raise ValueError(
            f"the weights are of another network: {name!r} is {given.get(name, 'missing')} there, "
            f"and {wanted.get(name, 'missing')} here"
        )
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})


def _migrated(module: nn.Module, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Under today's names. A module's `RENAMED` has those of its parts in release 0.1.0."""
    migrated, wanted = dict(arrays), module.state_dict()
    for path, part in module.named_modules():
        for names in getattr(part, "RENAMED", {}).items():
            old, new = (f"{path}.{name}".removeprefix(".") for name in names)
            for key in [key for key in migrated if f"{key}.".startswith(f"{old}.")]:
                array, name = migrated.pop(key), new + key.removeprefix(old)
                # One spread for all entries was stored as a single number.
                migrated[name] = np.full(wanted[name].shape, array) if array.ndim == 0 else array
    return migrated


def save_weights(module: nn.Module, path: Path) -> None:
    write_checkpoint(path, {}, arrays_of(module))


def load_weights(module: nn.Module, path: Path) -> None:
    set_arrays(module, read_checkpoint(path)[1])
