"""Behaviour cloning: regress the expert's actions on the states or the pixels that it saw."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, ClassVar

from pydantic import PositiveInt, model_validator
from torch import Tensor

from guiderail.agents.baselines.encoders import FOR_STATES, Examples
from guiderail.agents.baselines.imitation import ImitationSettings, Imitator
from guiderail.agents.core.search import Log
from guiderail.agents.core.training import Demonstration, Training, Use
from guiderail.agents.nn.loop import train
from guiderail.agents.nn.torch_settings import seeded


class CloningSettings(ImitationSettings):
    epochs: PositiveInt = 100
    first_steps: PositiveInt | None = None
    """Of each demonstration, if not all. Once the expert has settled, the rest teaches little."""

    @model_validator(mode="before")
    @classmethod
    def _from_release_0_1(cls, stored: Any) -> Any:
        """Its recurrent cloning had one shape. An update for each demonstration made an epoch."""
        if not ("updates" in stored and isinstance(units := stored.get("hidden"), int)):
            return stored
        network = {"encoder": "keypoints", "memory": units, "cell": "gru", "hidden": (units,)}
        training = {"epochs": stored["updates"], "batch_size": 384, "huber": 0.1}
        kept = {name: value for name, value in stored.items() if name != "updates"}
        return kept | network | training | {"action_gain": 1 / 1.5}  # its outputs were in rad/s


class BehaviourCloning(Imitator):
    uses = frozenset({Use.DEMONSTRATIONS})
    TUNED_AS = "bc"
    FORMERLY: ClassVar[tuple[str, ...]] = ("VisualCloning", "RecurrentCloning", "ObjectCloning")
    STATES_ONLY = (*FOR_STATES, "input_noise")
    SEARCH = {
        "learning_rate": Log(1e-3, 2e-2),
        "weight_decay": Log(1e-3, 1.0),
        "input_noise": Log(1e-3, 0.2),
        "history": (1, 4),
        "past_actions": [False, True],
        "changes": [False, True],
        "clock": [False, True],
    }
    settings: CloningSettings

    def fit(self, training: Training) -> None:
        settings = self.settings
        episodes = self._examples(training.demonstrations(training.budget.demonstrations))
        per_epoch = math.ceil(sum(len(targets) for _, targets in episodes) / settings.batch_size)
        losses, clip = self._losses(episodes), 1.0 if self.network.state_size else None

        def epoch(done: float) -> Iterator[Tensor]:
            return islice(losses, per_epoch)

        with seeded(self.problem.seed):
            self._adapt(episodes)
            train(self._optimiser(), settings.epochs, epoch, training.progress, clip)
            self._finish(episodes)

    def _examples(self, shown: list[Demonstration]) -> list[Examples]:
        episodes = (self.encoder.examples(e.first(self.settings.first_steps)) for e in shown)
        return [(inputs, self._targets(actions)) for inputs, actions in episodes]

    def _finish(self, episodes: list[Examples]) -> None:
        """Whatever else is learned once the network has been."""
