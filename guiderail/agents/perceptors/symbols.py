"""The two kinds of symbols. Each turns a network's outputs into a distribution over them."""

import math
from abc import ABC, abstractmethod
from numbers import Integral, Real

import torch
from torch import Tensor, distributions, nn

MAX_CATEGORIES = 1000


class SymbolSpace(nn.Module, ABC):
    names: tuple[str, ...]
    size: int
    """How many outputs it takes, and how wide `encode` is."""

    def __init__(self, names: tuple[str, ...]) -> None:
        super().__init__()
        if not names:
            raise ValueError(f"name at least one symbol, as in {type(self).__name__}(x=5)")
        self.names = names

    @abstractmethod
    def forward(self, outputs: Tensor) -> distributions.Distribution:
        """A batch of (..., symbols) distributions."""

    @abstractmethod
    def encode(self, values: Tensor) -> Tensor:
        """Symbols, (..., symbols), as a network's input, (..., size)."""

    @abstractmethod
    def relaxed(self, outputs: Tensor) -> Tensor:
        """An encoded sample through which gradients flow."""


class Gaussian(SymbolSpace):
    """Real symbols, each named with its usual size: `Gaussian(position=1.0, angle=0.1)`.

    Training explores with noise, which starts at 0.3 of that size and is learned.
    """

    def __init__(self, **scales: float) -> None:
        super().__init__(tuple(scales))
        for name, scale in scales.items():
            if not (isinstance(scale, Real) and 0 < scale < math.inf):
                raise ValueError(f"the scale of {name!r} must be a positive number, got {scale!r}")
        self.size = len(scales)
        self.scales = torch.tensor(list(scales.values()), dtype=torch.float32)
        self.log_noise = nn.Parameter(torch.full((self.size,), math.log(0.3)))

    def forward(self, outputs: Tensor) -> distributions.Normal:
        noise = self.log_noise.exp() * self.scales
        return distributions.Normal(outputs * self.scales, noise, validate_args=False)

    def encode(self, values: Tensor) -> Tensor:
        return (values / self.scales).float()

    def relaxed(self, outputs: Tensor) -> Tensor:
        return outputs + self.log_noise.detach().exp() * torch.randn_like(outputs)


class Categorical(SymbolSpace):
    """Whole symbols from zero, each named with its number of values: `Categorical(x=5, y=5)`."""

    def __init__(self, **counts: int) -> None:
        super().__init__(tuple(counts))
        for name, count in counts.items():
            if not (isinstance(count, Integral) and 2 <= count <= MAX_CATEGORIES):
                raise ValueError(
                    f"{name!r} must have from 2 to {MAX_CATEGORIES:,} values, got {count!r}"
                )
        self.counts = torch.tensor(list(counts.values()))
        # Every symbol gets as many outputs as the largest, and the spare ones are ruled out.
        spare = torch.arange(max(counts.values())) >= self.counts[:, None]
        self._ruled_out, self.size = -1e9 * spare, spare.numel()

    def _logits(self, outputs: Tensor) -> Tensor:
        return outputs.unflatten(-1, self._ruled_out.shape) + self._ruled_out

    def forward(self, outputs: Tensor) -> distributions.Categorical:
        return distributions.Categorical(logits=self._logits(outputs), validate_args=False)

    def encode(self, values: Tensor) -> Tensor:
        if ((values < 0) | (values >= self.counts) | (values % 1 != 0)).any():
            ranges = ", ".join(
                f"{n} 0 to {c - 1}" for n, c in zip(self.names, self.counts, strict=True)
            )
            raise ValueError(f"the symbols must be whole numbers: {ranges}")
        return nn.functional.one_hot(values.long(), self._ruled_out.shape[1]).flatten(-2).float()

    def relaxed(self, outputs: Tensor) -> Tensor:
        return nn.functional.gumbel_softmax(self._logits(outputs), hard=True).flatten(-2)
