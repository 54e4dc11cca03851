"""A perceptor with a decoder, ω(s | σ), that draws an image from symbols."""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from guiderail.agents.perceptors.perceptor import Film, Perceptor
from guiderail.agents.perceptors.symbols import Symbols
from guiderail.agents.torch_settings import seeded
from guiderail.arrays import Array

_HIDDEN = 128


class AutoencodingPerceptor(Perceptor):
    """Its symbols must also suffice to redraw the image, with the rest of the observation.

    `reconstruction` weighs that loss, which is the squared error as a share of the background's.
    The decoder learns at any weight; a large one lets looks outvote the reward.
    """

    def __init__(
        self, env: Any, symbols: Symbols, *, reconstruction: float = 0.1, seed: int = 0, **more: Any
    ) -> None:
        super().__init__(env, symbols, seed=seed, **more)
        self.reconstruction = reconstruction
        with seeded(seed):
            self.decoder = nn.Sequential(
                nn.Linear(sum(kind.size for kind in self.kinds()) + self.told.size, _HIDDEN),
                nn.ReLU(),
                nn.Linear(_HIDDEN, _HIDDEN),
                nn.ReLU(),
                last := nn.Linear(_HIDDEN, self.eye.background.numel()),
            )
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)

    def reconstruction_loss(self, film: Film, outputs: Tensor, below: list[Tensor]) -> Tensor:
        known = [kind.encode(values) for kind, values in zip(self.kinds(), below, strict=False)]
        drawn = self._draw(
            torch.cat([*known, self.symbols.relaxed(outputs), self.told(film.told)], dim=-1)
        )
        foreground = film.images[:, self.history - 1 :] / 255 - self.eye.background.sqrt()
        error = nn.functional.mse_loss(drawn, foreground)
        return self.reconstruction * error / foreground.square().mean().clamp(min=1e-6)

    def _draw(self, codes: Tensor) -> Tensor:
        """How the image differs from the background."""
        return 0.1 * self.decoder(codes).unflatten(-1, self.eye.background.shape)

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
        return (255 * (drawn + self.eye.background.sqrt())).round().clamp(0, 255).byte().numpy()
