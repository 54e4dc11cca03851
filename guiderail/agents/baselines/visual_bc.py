"""Behaviour cloning from pixels."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn.functional import cross_entropy, l1_loss

from guiderail.agents import vision
from guiderail.agents.annealing import anneal
from guiderail.agents.baselines.visual import VisualAgent, VisualSettings
from guiderail.agents.torch_settings import seeded
from guiderail.agents.training import Training, Use
from guiderail.arrays import map_arrays, take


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

        loss = cross_entropy if self.discrete else l1_loss

        def epoch(done: float) -> Iterator[torch.Tensor]:
            for rows in torch.randperm(len(ages)).split(settings.batch_size):
                outputs = self.network({"frames": images[stacks[rows]], "told": told[rows]})
                yield loss(outputs, actions[rows])

        optimiser = torch.optim.AdamW(
            self.network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay
        )
        with seeded(self.problem.seed):
            # From early in the episodes, before what moves has settled into the background.
            self.sight.adapt(images[stacks[ages < 20][:1024]])
            anneal(optimiser, settings.epochs, epoch, training.progress)
