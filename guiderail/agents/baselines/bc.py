"""Behaviour cloning: regress the expert's actions on the states or the pixels that it saw."""

from collections.abc import Iterator

import numpy as np
import torch
from gymnasium import Space
from gymnasium.spaces import Discrete
from torch.nn.functional import cross_entropy, l1_loss

from guiderail.agents.baselines.network import NetworkAgent, NetworkSettings
from guiderail.agents.baselines.visual import VisualAgent, VisualSettings
from guiderail.agents.core.training import Demonstration, Training, Use
from guiderail.agents.nn import vision
from guiderail.agents.nn.loop import train
from guiderail.agents.nn.torch_settings import seeded
from guiderail.arrays import Floats, map_arrays, take


def cloning_loss(outputs: torch.Tensor, actions: torch.Tensor, space: Space) -> torch.Tensor:
    return (cross_entropy if isinstance(space, Discrete) else l1_loss)(outputs, actions)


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
            noisy = inputs + settings.input_noise * (
                torch.randn(inputs.shape) * network.normaliser.spread
            )
            for rows in torch.randperm(len(inputs)).split(settings.batch_size):
                yield self._loss(network(noisy[rows]), targets[rows])

        optimiser = torch.optim.AdamW(
            network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay
        )
        with seeded(self.problem.seed):
            train(optimiser, settings.epochs, epoch, training.progress)

    def _loss(self, outputs: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        return cloning_loss(outputs, actions, self.problem.action_space)

    def _features(self, episode: Demonstration) -> Floats:
        """What `act` would have seen before each of the episode's actions, (T, size)."""
        history, before = self.history(1), np.roll(episode.actions, 1, axis=0)
        return np.concatenate(
            [
                history.push(episode.observations[None, t], before[None, t], np.array([t == 0]))
                for t in range(len(episode.actions))
            ]
        )


class VisualCloningSettings(VisualSettings):
    epochs: int = 20
    weight_decay: float = 0.0
    first_steps: int = 500
    """Of each demonstration. Once the expert has settled, the rest teaches little."""


class VisualCloning(VisualAgent):
    uses = frozenset({Use.DEMONSTRATIONS})
    TUNED_AS = "bc"
    settings: VisualCloningSettings
    ACTIVATION = torch.nn.SiLU

    def fit(self, training: Training) -> None:
        settings, episodes = self.settings, training.demonstrations(training.budget.demonstrations)
        done = [episode.actions[: settings.first_steps] for episode in episodes]
        seen = [take(e.observations, np.s_[: len(a)]) for e, a in zip(episodes, done, strict=True)]
        images, told = map(torch.tensor, vision.split(map_arrays(lambda *a: np.vstack(a), *seen)))
        actions = torch.tensor(np.concatenate(done))
        ages = torch.cat([torch.arange(len(each)) for each in done])
        lags = torch.arange(settings.history - 1, -1, -1).minimum(ages[:, None])
        stacks = torch.arange(len(ages))[:, None] - lags

        def epoch(done: float) -> Iterator[torch.Tensor]:
            for rows in torch.randperm(len(ages)).split(settings.batch_size):
                outputs = self.network({"frames": images[stacks[rows]], "told": told[rows]})
                yield cloning_loss(outputs, actions[rows], self.problem.action_space)

        optimiser = torch.optim.AdamW(
            self.network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay
        )
        with seeded(self.problem.seed):
            # From early in the episodes, before what moves has settled into the background.
            self.extractor.adapt(images[stacks[ages < 20][:1024]])
            train(optimiser, settings.epochs, epoch, training.progress)
