"""Behaviour cloning: regress the expert's actions on what it observed."""

from collections.abc import Iterator

import numpy as np
import torch

from guiderail.agents.annealing import anneal
from guiderail.agents.baselines.network import NetworkAgent, NetworkSettings
from guiderail.agents.torch_settings import seeded
from guiderail.agents.training import Demonstration, Training, Use
from guiderail.arrays import Floats


class CloningSettings(NetworkSettings):
    epochs: int = 100
    batch_size: int = 256
    weight_decay: float = 0.0
    input_noise: float = 0.0
    """Standard deviations of noise on each feature, against drifting off the expert's states."""


class BehaviourCloning(NetworkAgent):
    uses = frozenset({Use.DEMONSTRATIONS})
    TUNED_AS = "bc"
    settings: CloningSettings
    ACTIVATION = torch.nn.SiLU

    def fit(self, training: Training) -> None:
        settings, network = self.settings, self.network
        episodes = training.demonstrations(training.budget.demonstrations)
        features = np.concatenate([self._features(episode) for episode in episodes])
        network.normalise_by(features.mean(axis=0), features.var(axis=0))
        inputs = torch.from_numpy(features)
        targets = torch.from_numpy(np.concatenate([episode.actions for episode in episodes]))

        def epoch(done: float) -> Iterator[torch.Tensor]:
            noisy = inputs + settings.input_noise * (torch.randn(inputs.shape) * network.deviation)
            for rows in torch.randperm(len(inputs)).split(settings.batch_size):
                yield self._loss(network(noisy[rows]), targets[rows])

        optimiser = torch.optim.AdamW(
            network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay
        )
        with seeded(self.problem.seed):
            anneal(optimiser, settings.epochs, epoch, training.progress)

    def _loss(self, outputs: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.l1_loss(outputs, actions)

    def _features(self, episode: Demonstration) -> Floats:
        """What `act` would have seen before each of the episode's actions, (T, size)."""
        history, before = self.history(1), np.roll(episode.actions, 1, axis=0)
        return np.concatenate(
            [
                history.push(episode.observations[None, t], before[None, t], np.array([t == 0]))
                for t in range(len(episode.actions))
            ]
        )
