"""The β-VAE with one classifier on each of its first axes, after Hristov et al. (CoRL 2018).

loss = β·KL + α·R + γ·Σᵢ cross-entropy(linearᵢ(zᵢ), labelᵢ)
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from pydantic import BaseModel, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from guiderail.agents.nn.mlp import mlp
from guiderail.agents.relations.views import SIDE

UNLABELLED, WITHHELD = -1, -2
"""Nobody gave a word; or one was given, and is kept back to set thresholds by."""
FEATURES = 128
_PIXELS = 100 * 100  # the paper sums R over so many, and its weights assume it
_SHARPNESS = 8.0


class Recipe(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    alpha: NonNegativeFloat = 1.0
    """The weight of reconstruction. With 0, it is the paper's classifier alone."""
    beta: NonNegativeFloat = 30.0
    gamma: NonNegativeFloat = 1000.0
    """The weight of the objects' labels. With 0, it is a plain β-VAE."""
    latents: PositiveInt = 8
    updates: PositiveInt = 4000
    learning_rate: PositiveFloat = 3e-3


class Code(NamedTuple):
    """A Gaussian over latents, (..., latents)."""

    mean: Tensor
    log_deviation: Tensor

    @classmethod
    def of(cls, outputs: Tensor) -> "Code":
        mean, raw = outputs.chunk(2, dim=-1)
        return cls(mean, (raw - 4).clamp(max=1))  # it starts sharp, or noise drowns the signal

    def sample(self) -> Tensor:
        return self.mean + self.log_deviation.exp() * torch.randn_like(self.mean)

    def divergence(self) -> Tensor:
        """KL from N(0, I), (...)."""
        variance = (2 * self.log_deviation).exp()
        return ((self.mean**2 + variance - 1) / 2 - self.log_deviation).sum(dim=-1)


def anchors(count: int) -> Tensor:
    return torch.arange(count) - (count - 1) / 2


def _logits(values: Tensor, count: int) -> Tensor:
    """Of a classifier that sees one scalar: −s·(z − aₖ)²/2, linear in z but for a shared term.

    The anchors aₖ are fixed, since a gradient cannot move one word past another along a line.
    """
    return -_SHARPNESS / 2 * (values[..., None] - anchors(count)).square()


def axis_entropy(values: Tensor, labels: Tensor, count: int) -> Tensor:
    """The cross-entropy of each label, (n,)."""
    return cross_entropy(_logits(values, count), labels, reduction="none")


class Autoencoder(nn.Module):
    """For images from 0 to 255, (n, SIDE, SIDE, channels), and concepts of `counts` words."""

    def __init__(self, channels: int, latents: int, counts: Sequence[int]) -> None:
        super().__init__()
        self.channels, self.latents, self.counts = channels, latents, counts
        self.trunk = nn.Sequential(
            nn.Conv2d(channels, 16, 4, stride=2, padding=1),
            nn.SiLU(),
            nn.Conv2d(16, 32, 4, stride=2, padding=1),
            nn.SiLU(),
            nn.Conv2d(32, 48, 4, stride=2, padding=1),
            nn.SiLU(),
            nn.Flatten(),
            nn.Linear(48 * (SIDE // 8) ** 2, FEATURES),
            nn.SiLU(),
        )
        for layer in self.trunk:
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight)
        self.head = nn.Linear(FEATURES, 2 * latents)
        self.named = nn.Linear(FEATURES, len(counts))
        """For each concept, the log odds that such an image is given a word."""
        layers = mlp([latents + sum(counts), 96, 96, SIDE**2 * channels], nn.SiLU)
        layers[-1].weight.data *= 0.1
        self.decoder = nn.Sequential(*layers)

    def features(self, images: Tensor) -> Tensor:
        return self.trunk((images / 128).permute(0, 3, 1, 2))

    def decode(self, latents: Tensor) -> Tensor:
        """It is also told what each classifier says. A bare axis is too hard to read, and the
        concept would then be copied into the free latents.
        """
        said = [4 * _logits(latents[..., i], n).softmax(dim=-1) for i, n in enumerate(self.counts)]
        pixels = self.decoder(torch.cat([latents, *said], dim=-1))
        return 255 * pixels.unflatten(-1, (SIDE, SIDE, self.channels))

    def loss(
        self, images: Tensor, features: Tensor, labels: Tensor, recipe: Recipe
    ) -> tuple[Tensor, Tensor]:
        """The batch's mean, and the latents that were drawn."""
        code = Code.of(self.head(features))
        latents = code.sample()
        total = recipe.beta * code.divergence().sum()
        if recipe.alpha:
            errors = (self.decode(latents) - images) / (255 * SIDE)
            total += recipe.alpha * _PIXELS * errors.square().sum()
        for axis, count in enumerate(self.counts if recipe.gamma else ()):
            known = labels[:, axis] >= 0
            values, words = latents[known, axis], labels[known, axis]
            # The distance keeps each word narrow, which leaves room between them for "unknown".
            misses = axis_entropy(values, words, count) + (values - anchors(count)[words]).abs()
            total += recipe.gamma * misses.sum()
        # Without γ no label may shape the encoder, so this head then only reads it.
        odds, told = self.named(features if recipe.gamma else features.detach()), labels != WITHHELD
        naming = binary_cross_entropy_with_logits(
            odds, (labels >= 0).float(), told, reduction="sum"
        )
        return (total + (recipe.gamma or 1.0) * naming) / len(images), latents


def descend(
    network: nn.Module,
    loss: Callable[[], Tensor],
    updates: int,
    learning_rate: float,
    progress: Callable[[float], None] = lambda _: None,
) -> None:
    """Adam, at a rate that rises and falls, on the batches that `loss` draws."""
    optimiser = torch.optim.AdamW(
        network.parameters(), learning_rate, weight_decay=0.05, fused=True
    )
    for update in range(updates):
        share = (update + 0.5) / updates
        optimiser.param_groups[0]["lr"] = learning_rate * min(20 * share, 1 - share)
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        progress(share)
