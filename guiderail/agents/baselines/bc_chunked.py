"""Cloning of action chunks (Chi et al., 2023) by flow matching (Lipman et al., 2023).

For a chunk a of the expert's next actions, noise ε and a time τ from 0 to 1, an MLP at
x = (1 − τ)·ε + τ·a learns the velocity a − ε. Following that from noise draws a chunk, so two ways
to do a thing are not averaged into a third.
"""

from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn.functional import mse_loss, smooth_l1_loss
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from guiderail.agents.baselines.encoders import FOR_STATES, ObservationEncoder, joined
from guiderail.agents.baselines.network import NetworkAgent, NetworkSettings
from guiderail.agents.core.search import Log
from guiderail.agents.core.training import Training, Use
from guiderail.agents.nn.loop import train
from guiderail.agents.nn.mlp import mlp
from guiderail.agents.nn.normaliser import Normaliser
from guiderail.agents.nn.policy import PolicyNetwork
from guiderail.agents.nn.torch_settings import seeded
from guiderail.arrays import Array, Mask, Tree, map_arrays, take

_ROUND = 10  # updates between two changes of the rate and of the averaged weights
_LEAST_SPREAD = 0.02  # of an action's entry, so that one which hardly varies is not all noise


class ChunkedSettings(NetworkSettings):
    history: PositiveInt = 2
    hidden: tuple[PositiveInt, ...] = (256, 256)
    learning_rate: float = 3e-3
    batch_size: PositiveInt = 128
    horizon: PositiveInt = 8
    """Actions in a chunk."""
    execute: PositiveInt = 4
    """Of those, before the next chunk is drawn."""
    epochs: PositiveInt = 200
    first_steps: PositiveInt | None = None
    """Of each demonstration, if not all."""
    weight_decay: NonNegativeFloat = 0.05
    input_noise: NonNegativeFloat = 0.02
    huber: NonNegativeFloat | None = None
    """The error above which the loss is its size, if any. That favours the commonest way."""
    flow_steps: PositiveInt = 4
    temperature: NonNegativeFloat = 0.0
    """The spread of the noise that a chunk starts from when it acts. Training has 1."""

    @model_validator(mode="after")
    def _executes_what_it_has(self) -> Self:
        if self.execute > self.horizon:
            raise ValueError(f"it cannot execute {self.execute} of {self.horizon} actions")
        return self


class Flow(PolicyNetwork):
    """Chunks are flat, (n, horizon · actions), and standardised by `chunks`."""

    def __init__(self, encoder: ObservationEncoder, size: int, hidden: tuple[int, ...]) -> None:
        super().__init__(encoder, size, ())
        self.head = nn.Sequential(*mlp([encoder.features_dim + size + 1, *hidden, size], nn.SiLU))
        self.chunks = Normaliser((size,))

    def end(self, features: Tensor, chunks: Tensor, time: Tensor) -> Tensor:
        """Where the flow leads, from which its velocity is (end − x) / (1 − τ). To predict this
        spares a small network from passing all of the noise through (Li and He, 2025)."""
        return self.head(torch.hstack([features, chunks * time, 4 * time - 2]))

    def loss(self, inputs: Tree, chunks: Tensor, huber: float | None) -> Tensor:
        wanted, time = self.chunks(chunks), torch.rand(len(chunks), 1)
        between = torch.lerp(torch.randn_like(wanted), wanted, time)
        end = self.end(self.encoder(inputs), between, time)
        return mse_loss(end, wanted) if huber is None else smooth_l1_loss(end, wanted, beta=huber)

    def draw(self, inputs: Tree, noise: Tensor, steps: int) -> Tensor:
        """By Euler's method."""
        features, chunks = self.encoder(inputs), noise
        for step in range(steps):
            time = torch.full((len(chunks), 1), step / steps)
            chunks = torch.lerp(chunks, self.end(features, chunks, time), 1 / (steps - step))
        return self.chunks.mean + self.chunks.spread * chunks


class ChunkedCloning(NetworkAgent):
    uses = frozenset({Use.DEMONSTRATIONS})
    TUNED_AS = "bc-chunked"
    CONTINUOUS = True
    STATES_ONLY = (*FOR_STATES, "input_noise")
    SEARCH = {
        "learning_rate": Log(1e-3, 1e-2),
        "weight_decay": Log(1e-3, 1.0),
        "input_noise": Log(1e-3, 0.2),
        "horizon": [4, 8, 16],
        "execute": (1, 4),
        "huber": [None, 0.1],
        "flow_steps": [1, 4],
        "history": (1, 4),
        "changes": [False, True],
        "clock": [False, True],
    }
    settings: ChunkedSettings
    network: Flow

    def _build(self, encoder: ObservationEncoder, outputs: int) -> Flow:
        return Flow(encoder, self.settings.horizon * outputs, self.settings.hidden)

    def fit(self, training: Training) -> None:
        settings, network = self.settings, self.network
        shown = training.demonstrations(training.budget.demonstrations)
        episodes = [self.encoder.examples(each.first(settings.first_steps)) for each in shown]
        inputs = map_arrays(torch.from_numpy, joined([inputs for inputs, _ in episodes]))
        chunks = torch.tensor(joined([self._chunks(actions) for _, actions in episodes]))
        network.chunks.set(chunks.mean(dim=0), chunks.std(0, correction=0).clamp(_LEAST_SPREAD))
        self.encoder.adapt(map_arrays(torch.from_numpy, self.encoder.sample(episodes)))
        rounds = max(settings.epochs * len(chunks) // (_ROUND * settings.batch_size), 1)
        # Weights are averaged over about the last twentieth of training.
        average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(max(1 - 20 / rounds, 0)))

        def losses(done: float) -> Iterator[Tensor]:
            for rows in torch.randint(len(chunks), (_ROUND, settings.batch_size)):
                seen = self.encoder.jitter(take(inputs, rows), settings.input_noise)
                yield network.loss(seen, chunks[rows], settings.huber)
            average.update_parameters(network)

        optimiser = torch.optim.AdamW(
            network.parameters(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        with seeded(self.problem.seed):
            train(optimiser, rounds, losses, training.progress)
        network.load_state_dict(average.module.state_dict())

    def _chunks(self, actions: Array) -> Array:
        """The actions from each step on. The last is repeated past the episode's end."""
        ahead = np.arange(len(actions))[:, None] + np.arange(self.settings.horizon)
        chunks = (actions / self.gain)[ahead.clip(max=len(actions) - 1)]
        return chunks.reshape(len(actions), -1).astype(np.float32)

    def begin(self, batch_size: int) -> None:
        super().begin(batch_size)
        self._plans = np.zeros((batch_size, self.settings.horizon, *self._actions.shape[1:]))
        self._done = np.zeros(batch_size, int)
        self._noise = torch.Generator().manual_seed(self.problem.seed)

    def choose(self, inputs: Tree, starting: Mask) -> Array:
        settings = self.settings
        self._done[starting | (self._done == settings.execute)] = 0
        if len(due := np.flatnonzero(self._done == 0)):
            noise = torch.randn(len(due), self._plans[0].size, generator=self._noise)
            seen = take(inputs, torch.from_numpy(due))
            chunks = self.network.draw(seen, settings.temperature * noise, settings.flow_steps)
            self._plans[due] = chunks.numpy().reshape(self._plans[due].shape)
        self._done += 1
        return self.scaled(self._plans[np.arange(len(starting)), self._done - 1])

    def describe_network(self) -> str:
        return (
            f"{super().describe_network()}\nIt draws {self.settings.horizon} actions at a time by "
            f"a flow, and carries out the first {self.settings.execute}."
        )
