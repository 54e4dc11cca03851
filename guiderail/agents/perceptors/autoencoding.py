"""A perceptor with a decoder, ω(s | σ), that draws an image from symbols."""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from guiderail.agents.nn.torch_settings import seeded
from guiderail.agents.perceptors.perceptor import FrameSequence, Perceptor
from guiderail.agents.perceptors.symbols import SymbolSpace
from guiderail.arrays import Array

_HIDDEN = 128


class AutoencodingPerceptor(Perceptor):
    """Its symbols must also suffice to redraw the image, with the rest of the observation.

    `reconstruction` weighs that loss, which is the squared error as a share of the background's.
    The decoder learns at any weight; a large one lets looks outvote the reward.
    """

    def __init__(
        self,
        env: Any,
        symbols: SymbolSpace,
        *,
        reconstruction: float = 0.1,
        seed: int = 0,
        **more: Any,
    ) -> None:
        super().__init__(env, symbols, seed=seed, **more)
        self.reconstruction = reconstruction
        with seeded(seed):
            self.decoder = nn.Sequential(
                nn.Linear(sum(kind.size for kind in self.kinds()) + self.told.size, _HIDDEN),
                nn.ReLU(),
                nn.Linear(_HIDDEN, _HIDDEN),
                nn.ReLU(),
                last := nn.Linear(_HIDDEN, self.encoder.background.numel()),
            )
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)

    def reconstruction_loss(
        self, sequence: FrameSequence, outputs: Tensor, below: list[Tensor]
    ) -> Tensor:
        known = [kind.encode(values) for kind, values in zip(self.kinds(), below, strict=False)]
        drawn = self._draw(
            torch.cat([*known, self.symbols.relaxed(outputs), self.told(sequence.told)], dim=-1)
        )
        foreground = sequence.images[:, self.history - 1 :] / 255 - self.encoder.background.sqrt()
        error = nn.functional.mse_loss(drawn, foreground)
        return self.reconstruction * error / foreground.square().mean().clamp(min=1e-6)

    def _draw(self, codes: Tensor) -> Tensor:
        """How the image differs from the background."""
        return 0.1 * self.decoder(codes).unflatten(-1, self.encoder.background.shape)

    @torch.no_grad()
    def imagine(self, symbols: ArrayLike, told: ArrayLike = ()) -> Array:
        """The uint8 image for symbols, (..., symbols), and the rest of the observation if any."""
        values, rest = (torch.tensor(np.array(each, np.float32)) for each in (symbols, told))
        if values.shape[-1:] != (len(self.names),) or rest.shape[-1:] != (self.told_size,):
            raise ValueError(
                f"it needs the symbols {', '.join(self.names)}, and {self.told_size} number(s) "
                f"that it is told; got shapes {tuple(values.shape)} and {tuple(rest.shape)}"
            )
        parts = values.split([len(kind.names) for kind in self.kinds()], dim=-1)
        codes = [kind.encode(part) for kind, part in zip(self.kinds(), parts, strict=True)]
        drawn = self._draw(
            torch.cat([*codes, self.told(rest).expand(*values.shape[:-1], -1)], dim=-1)
        )
        return (255 * (drawn + self.encoder.background.sqrt())).round().clamp(0, 255).byte().numpy()
