"""Bishop's mixture density network: weights, means and spreads are all free functions."""

from dataclasses import dataclass

import torch
from torch.distributions import Normal

from guiderail.agents.baselines.bc import BehaviourCloning, CloningSettings
from guiderail.agents.baselines.encoders import ObservationEncoder
from guiderail.agents.core.search import Log
from guiderail.agents.nn.policy import PolicyNetwork
from guiderail.arrays import Array
from guiderail.tasks.core.registry import TASKS


@dataclass(frozen=True)
class Mixture:
    """Reads a network's outputs, (n, size), as a mixture of Gaussians."""

    components: int
    min_noise: float

    def size(self, actions: int) -> int:
        return self.components * (1 + 2 * actions)

    def _parts(self, outputs: torch.Tensor) -> tuple[torch.Tensor, Normal]:
        """Log-weights, (n, K), and components, (n, K, A)."""
        outputs = outputs.unflatten(1, (self.components, -1))
        means, spreads = outputs[..., 1:].chunk(2, dim=2)
        noise = self.min_noise + torch.nn.functional.softplus(spreads)
        return outputs[..., 0].log_softmax(dim=1), Normal(means, noise, validate_args=False)

    def loss(self, outputs: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        weights, components = self._parts(outputs)
        return -(weights + components.log_prob(actions[:, None]).sum(dim=2)).logsumexp(1).mean()

    def heaviest(self, outputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """That component's mean, and its number."""
        weights, components = self._parts(outputs)
        modes = weights.argmax(dim=1)
        return components.mean[torch.arange(len(outputs)), modes], modes

    def __str__(self) -> str:
        return (
            f"It mixes {self.components} Gaussians, and acts by the heaviest. Each mean is a free "
            "function, so there is no law to read."
        )


class MixtureSettings(CloningSettings):
    components: int = 3
    min_noise: float = 0.01
    """Exact demonstrations would otherwise drive the spreads to zero."""


class MixtureDensity(BehaviourCloning):
    """Acts by the mean of its heaviest component, which is its mode where a task has modes."""

    TUNED_AS = "mdn"
    FORMERLY = ("RecurrentMixture",)
    CONTINUOUS = True
    SEARCH = {**BehaviourCloning.SEARCH, "components": (2, 6), "min_noise": Log(0.01, 0.2)}
    settings: MixtureSettings

    @property
    def _mixture(self) -> Mixture:
        return Mixture(self.settings.components, self.settings.min_noise)

    def _build(self, encoder: ObservationEncoder, outputs: int) -> PolicyNetwork:
        return super()._build(encoder, self._mixture.size(outputs))

    def _loss(self, outputs: torch.Tensor, actions: torch.Tensor) -> torch.Tensor:
        return self._mixture.loss(outputs, actions)

    def _read(self, outputs: torch.Tensor) -> torch.Tensor:
        actions, self._modes = self._mixture.heaviest(outputs)
        return actions

    def estimate(self) -> dict[str, Array]:
        scores = TASKS[self.problem.task].structure.values()
        return {"mode": self._modes.numpy()} if any("mode" in s.keys for s in scores) else {}

    def explain(self) -> str:
        return f"{self.describe_network()}\n{self._mixture}"
