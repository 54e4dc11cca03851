"""What the gate and the goals make of an observation. Each encoder has `size` features."""

from itertools import combinations_with_replacement

import torch
from torch import Tensor, nn

from guiderail.agents.nn.mlp import mlp
from guiderail.agents.nn.normaliser import Normaliser
from guiderail.agents.nn.vision import spatial_softmax

_HIDDEN = 64
_CHANNELS = 16
_CURVATURE = 0.1  # each degree is scaled by this, so that few demonstrations give straight goals


class Encoder(nn.Module):
    size: int

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.standardise = Normaliser(shape, torch.float64)

    def adapt(self, samples: Tensor) -> None:
        self.standardise.adapt(samples)


class MLPEncoder(Encoder):
    size = _HIDDEN

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(shape)
        self.layers = nn.Sequential(*mlp([shape[0], _HIDDEN, _HIDDEN], nn.SiLU), nn.SiLU())

    def forward(self, samples: Tensor) -> Tensor:
        return self.layers(self.standardise(samples).float())


class Polynomial(Encoder):
    """Monomials, without the constant. It has no weights, so goals on it have a closed form."""

    def __init__(self, shape: tuple[int, ...], degree: int) -> None:
        super().__init__(shape)
        # Column 0 is a one, so every choice of `degree` columns is a monomial up to that degree.
        choices = list(combinations_with_replacement(range(shape[0] + 1), degree))[1:]
        self.size = len(choices)
        self._factors = torch.tensor(choices, dtype=torch.long).reshape(-1, degree)
        self._scales = _CURVATURE ** ((self._factors > 0).sum(dim=1) - 1)

    def forward(self, samples: Tensor) -> Tensor:
        padded = nn.functional.pad(self.standardise(samples), (1, 0), value=1.0)
        return padded[:, self._factors].prod(dim=2) * self._scales


class Keypoints(Encoder):
    """Where each feature of an image, (height, width, channels), is, and how strong it is there."""

    size = 3 * _CHANNELS

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(shape)
        self.layers = nn.Sequential(
            nn.Conv2d(shape[2], _CHANNELS, 5, stride=2, padding=2),
            nn.SiLU(),
            nn.Conv2d(_CHANNELS, _CHANNELS, 3, stride=2, padding=1),
            nn.SiLU(),
            nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=1),
        )

    def adapt(self, samples: Tensor) -> None:
        self.standardise.adapt(samples[:: len(samples) // 500 + 1], alike=True)

    def forward(self, images: Tensor) -> Tensor:
        maps = self.layers(self.standardise(images).float().permute(0, 3, 1, 2))
        return torch.cat([spatial_softmax(maps), maps.flatten(2).amax(dim=2)], dim=1)
