"""b(s): the return that is usual from a state, against which each sample of symbols is judged."""

import torch
from torch import Tensor, nn

from guiderail.agents.neural import perceptron
from guiderail.agents.perceptors.experience import Stretch
from guiderail.agents.perceptors.perceptor import Perceptor

_HIDDEN = (64, 64)
_LEARNING_RATE = 3e-3
# On the whole stretch each time. Fitted to a few episodes at once it is too noisy to see a distant
# failure coming, and the perceptor then learns to put that failure off instead of avoiding it.
_UPDATES = 20


class Baseline:
    """It reads the perceptor's features without changing them, and is told everything."""

    def __init__(self, perceptor: Perceptor, discount: float, decay: float) -> None:
        self._told, self._discount, self._decay = perceptor.told, discount, decay
        sizes = [perceptor.input_size + perceptor.told.size, *_HIDDEN, 1]
        self._network = nn.Sequential(*perceptron(sizes, nn.Tanh), nn.Flatten(-2))
        self._optimiser = torch.optim.Adam(self._network.parameters(), _LEARNING_RATE, fused=True)
        self._reward_scale = 0.0

    def judge(self, inputs: Tensor, stretch: Stretch) -> Tensor:
        """Standardised advantages, (n, T). It then learns from the stretch."""
        # From the first rewards that are not zero, so that returns are a few units at most.
        horizon = 1 / max(1 - self._discount, 0.01)
        self._reward_scale = (
            self._reward_scale or 0.3 * horizon * stretch.rewards.abs().max().item()
        )
        seen = torch.cat([inputs, self._told(stretch.film.told)], dim=2)
        with torch.no_grad():
            values, rewards = self._network(seen), stretch.rewards / (self._reward_scale or 1)
            gains = advantages(rewards, values, stretch, self._discount, self._decay)
        for _ in range(_UPDATES):
            self._optimiser.zero_grad()
            ((self._network(seen) - values - gains) * stretch.real).square().mean().backward()
            self._optimiser.step()
        real = gains[stretch.real]
        return (gains - real.mean()) / (real.std(correction=0) + 1e-8) * stretch.real


def advantages(
    rewards: Tensor, values: Tensor, stretch: Stretch, discount: float, decay: float
) -> Tensor:
    """Rₜ − b(sₜ), (n, T), for a `decay` of one; with less, the generalised estimate.

    Where a time limit or the stretch's end cuts a return, the last state's baseline completes it.
    """
    following = torch.where(stretch.ended, values, torch.hstack([values[:, 1:], values[:, -1:]]))
    gains = rewards + discount * following * ~stretch.terminated - values
    for step in reversed(range(gains.shape[1] - 1)):
        gains[:, step] += discount * decay * gains[:, step + 1] * ~stretch.ended[:, step]
    return gains
