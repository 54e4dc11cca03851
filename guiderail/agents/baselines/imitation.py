"""What the baselines share that regress an expert's actions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor
from torch.nn.functional import cross_entropy, smooth_l1_loss

from guiderail.agents.baselines.encoders import Examples, ObservationEncoder, joined
from guiderail.agents.baselines.network import NetworkAgent, NetworkSettings
from guiderail.agents.nn.policy import Cell, PolicyNetwork, truncated_losses
from guiderail.arrays import Array, Tree, map_arrays, take

_LONG_MEMORY = 128  # units, where the task needs some and the settings do not say


class ImitationSettings(NetworkSettings):
    learning_rate: float = 3e-3
    weight_decay: NonNegativeFloat = 0.0
    input_noise: NonNegativeFloat = 0.0
    """Standard deviations of noise on each state input, against drifting off the expert's path."""
    huber: NonNegativeFloat = 0.0
    """The error below which the loss is its square, and not its size."""
    memory: NonNegativeInt | None = None
    """Recurrent units. By default there are some only if the task has a `long_memory`."""
    cell: Cell = "lstm"
    stretch: PositiveInt = 48
    """Steps through which a memory's gradient reaches."""


class Imitator(NetworkAgent):
    settings: ImitationSettings

    def _build(self, encoder: ObservationEncoder, outputs: int) -> PolicyNetwork:
        settings, usual = self.settings, _LONG_MEMORY * self.problem.long_memory
        memory = usual if settings.memory is None else settings.memory
        return PolicyNetwork(encoder, outputs, settings.hidden, memory=memory, cell=settings.cell)

    def _targets(self, actions: Array) -> Array:
        return actions if self.discrete else (actions / self.gain).astype(np.float32)

    def _loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        if self.discrete:
            return cross_entropy(outputs, targets)
        return smooth_l1_loss(outputs, targets, beta=self.settings.huber)

    def _adapt(self, episodes: list[Examples]) -> None:
        self.encoder.adapt(_tensors(self.encoder.sample(episodes)))

    def _optimiser(self, **options: Any) -> torch.optim.Optimizer:
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        return torch.optim.AdamW(self.network.parameters(), rate, weight_decay=decay, **options)

    def _losses(self, episodes: list[Examples]) -> Iterator[Tensor]:
        """One for each minibatch of inputs and targets, without end."""
        settings, jitter = self.settings, self.encoder.jitter
        if self.network.state_size:
            whole = [(_tensors(inputs), _tensors(targets)) for inputs, targets in episodes]
            noisy = (lambda x: jitter(x, settings.input_noise)) if settings.input_noise else None
            yield from truncated_losses(
                self.network, whole, self._loss, settings.batch_size, settings.stretch, noisy
            )
        inputs, targets = (_tensors(joined(list(each))) for each in zip(*episodes, strict=True))
        while True:
            noisy = jitter(inputs, settings.input_noise)
            for rows in torch.randperm(len(targets)).split(settings.batch_size):
                yield self._loss(self.network(take(noisy, rows))[0], targets[rows])


def _tensors(arrays: Tree) -> Tree:
    return map_arrays(torch.from_numpy, arrays)
