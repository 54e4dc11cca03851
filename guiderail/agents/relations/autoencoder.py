"""The β-VAE, with one classifier on each of its first axes.

    loss = β·KL + α·R + γ·Σᵢ cross-entropy(linearᵢ(zᵢ), labelᵢ)
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from guiderail.agents.relations.views import SIDE

UNLABELLED = -1
FEATURES = 128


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


class Autoencoder(nn.Module):
    """For uint8 images, (n, SIDE, SIDE, channels)."""

    def __init__(self, channels: int, latents: int) -> None:
        super().__init__()
        self.channels, self.latents = channels, latents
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
        self.decoder = nn.Sequential(
            nn.Linear(latents, 96),
            nn.SiLU(),
            nn.Linear(96, 96),
            nn.SiLU(),
            nn.Linear(96, SIDE * SIDE * channels),
        )
        self.decoder[-1].weight.data *= 0.1

    def features(self, images: Tensor) -> Tensor:
        return self.trunk((images / 128).permute(0, 3, 1, 2))

    def encode(self, images: Tensor) -> Code:
        return Code.of(self.head(self.features(images)))

    def decode(self, latents: Tensor) -> Tensor:
        """Brightness from 0 to 1, more or less."""
        return self.decoder(latents).unflatten(-1, (SIDE, SIDE, self.channels))

    def error(self, latents: Tensor, images: Tensor) -> Tensor:
        """The squared error of each image, summed over the channels and averaged over pixels."""
        return (self.decode(latents) - images / 255).square().sum(dim=(1, 2, 3)) / SIDE**2


class Classifiers(nn.Module):
    """Classifier i sees only the scalar zᵢ.

    Its logits are −s·(zᵢ − aₖ)²/2 up to a constant, which is linear in zᵢ. The anchors aₖ are evenly
    spaced in the order of the words, since gradients cannot move one word past another.
    """

    def __init__(self, counts: Sequence[int]) -> None:
        super().__init__()
        self.anchors = [torch.arange(count) - (count - 1) / 2 for count in counts]

    def loss(self, latents: Tensor, labels: Tensor, sharpness: float, pull: float) -> Tensor:
        total = torch.zeros(())
        for axis, anchors in enumerate(self.anchors):
            logits = -sharpness / 2 * (latents[:, axis, None] - anchors).square()
            total += cross_entropy(logits, labels[:, axis], ignore_index=UNLABELLED, reduction="sum")
            known = labels[:, axis] >= 0
            total += pull * (latents[known, axis] - anchors[labels[known, axis]]).abs().sum()
        return total / len(latents)


def descend(
    parameters: Iterable[nn.Parameter],
    loss: Callable[[], Tensor],
    updates: int,
    learning_rate: float,
    progress: Callable[[float], None] = lambda _: None,
) -> None:
    """Adam, at a rate that rises and falls, on the batches that `loss` draws."""
    optimiser = torch.optim.AdamW(parameters, learning_rate, weight_decay=0.05, fused=True)
    for update in range(updates):
        share = (update + 0.5) / updates
        optimiser.param_groups[0]["lr"] = learning_rate * min(20 * share, 1 - share)
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        progress(share)
