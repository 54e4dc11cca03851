"""Standardising a network's inputs."""

import torch
from torch import Tensor, nn


class Normaliser(nn.Module):
    """(x − mean) / spread, cut off at ±`limit`. Its `state_dict` holds the statistics."""

    mean: Tensor
    spread: Tensor

    def __init__(
        self, shape: tuple[int, ...], dtype: torch.dtype = torch.float32, limit: float | None = None
    ) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(shape, dtype=dtype))
        self.register_buffer("spread", torch.ones(shape, dtype=dtype))
        self._limit = limit

    def set(self, mean: Tensor, spread: Tensor) -> None:
        self.mean[...], self.spread[...] = mean, spread

    def adapt(self, samples: Tensor, *, alike: bool = False) -> None:
        """Measure `samples`. Entries that are `alike`, such as pixels, share one spread.

        An entry that never varied stays zero, whatever it is later.
        """
        spread, mean = torch.std_mean(samples.double(), dim=0, correction=0)
        self.set(mean, spread.square().mean().sqrt() if alike else spread)
        self.spread[self.spread <= 1e-12 * self.mean.abs()] = torch.inf

    def forward(self, samples: Tensor) -> Tensor:
        scaled = (samples - self.mean) / self.spread
        return scaled if self._limit is None else scaled.clamp(-self._limit, self._limit)
