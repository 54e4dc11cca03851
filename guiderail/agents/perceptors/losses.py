"""Losses that say what the symbols mean. Reward alone only fixes what the program makes of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import torch
from torch import Tensor

from guiderail.agents.perceptors.collecting import Rollout
from guiderail.agents.perceptors.perceptor import Perceptor
from guiderail.agents.perceptors.symbols import Gaussian

Loss: TypeAlias = Callable[[Perceptor, Rollout, Tensor], Tensor]
"""From a perceptor, some experience, and its outputs there, (n, T, size)."""


@dataclass(frozen=True)
class Dynamics:
    """Asks real symbols to follow the program's own model, σ' = model(σ, action), in torch.

    One step's change is lost in the noise of reading, so residuals are summed over `horizons`.
    """

    model: Callable[[Tensor, Tensor], Tensor]
    horizons: Sequence[int] = (1, 4, 16, 28)
    weight: float = 1.0

    def __call__(self, perceptor: Perceptor, rollout: Rollout, outputs: Tensor) -> Tensor:
        scales, ages = _scales(perceptor, "Dynamics"), rollout.sequence.ages
        symbols = outputs * scales
        residuals = symbols[:, 1:] - self.model(symbols[:, :-1], rollout.actions[:, :-1])
        totals = torch.nn.functional.pad((residuals / scales).cumsum(dim=1), (0, 0, 1, 0))
        loss = outputs.new_zeros(())
        for steps in self.horizons:
            # Within one episode, and not from its first frame, which cannot show motion.
            whole = (ages[:, steps:] > steps) & rollout.real[:, steps:]
            errors = (totals[:, steps:] - totals[:, :-steps])[whole]
            loss = loss + errors.abs().sum() / max(1, errors.numel())
        return self.weight * loss / len(self.horizons)


@dataclass(frozen=True)
class Mirror:
    """Asks that images flipped left to right, with negated actions, give `signs` times the symbols.

    It fixes where zero is, which dynamics that are the same everywhere cannot.
    """

    signs: Sequence[float] | float = -1.0
    weight: float = 1.0

    def __call__(self, perceptor: Perceptor, rollout: Rollout, outputs: Tensor) -> Tensor:
        _scales(perceptor, "Mirror")
        sequence = rollout.rows(torch.arange(1)).sequence  # one environment's is enough, and cheap
        flipped = sequence._replace(
            images=sequence.images.flip(3), past_actions=-sequence.past_actions
        )
        errors = perceptor(perceptor.inputs(flipped)) - torch.tensor(self.signs) * outputs[:1]
        return self.weight * errors.abs().mean()


def supervised(perceptor: Perceptor, rollout: Rollout, outputs: Tensor) -> Tensor:
    """The distance from the true symbols: a ceiling, for an agent that is allowed them."""
    if isinstance(symbols := perceptor.symbols, Gaussian):
        return (outputs - symbols.encode(rollout.true_symbols)).abs().mean()
    return -symbols(outputs).log_prob(rollout.true_symbols).mean()


def _scales(perceptor: Perceptor, loss: str) -> Tensor:
    if not isinstance(perceptor.symbols, Gaussian):
        raise ValueError(f"{loss} needs Gaussian symbols")
    return perceptor.symbols.scales
