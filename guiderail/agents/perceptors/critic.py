"""b(s): the return that is usual from a state, against which each sample of symbols is judged."""

import torch
from torch import Tensor, nn

from guiderail.agents.nn.mlp import mlp
from guiderail.agents.perceptors.collecting import Rollout
from guiderail.agents.perceptors.perceptor import Perceptor

_HIDDEN = (64, 64)
_LEARNING_RATE = 3e-3
# On the whole rollout each time. Fitted to a few episodes at once it is too noisy to see a distant
# failure coming, and the perceptor then learns to put that failure off instead of avoiding it.
_UPDATES = 20


class Critic:
    """It reads the perceptor's features without changing them, and is told everything."""

    def __init__(self, perceptor: Perceptor, discount: float, decay: float) -> None:
        self._told, self._discount, self._decay = perceptor.told, discount, decay
        sizes = [perceptor.input_size + perceptor.told.size, *_HIDDEN, 1]
        self._network = nn.Sequential(*mlp(sizes, nn.Tanh), nn.Flatten(-2))
        self._optimiser = torch.optim.Adam(self._network.parameters(), _LEARNING_RATE, fused=True)
        self._reward_scale = 0.0

    def advantages(self, inputs: Tensor, rollout: Rollout) -> Tensor:
        """Standardised advantages, (n, T). It then learns from the rollout."""
        # From the first rewards that are not zero, so that returns are a few units at most.
        horizon = 1 / max(1 - self._discount, 0.01)
        self._reward_scale = (
            self._reward_scale or 0.3 * horizon * rollout.rewards.abs().max().item()
        )
        seen = torch.cat([inputs, self._told(rollout.sequence.told)], dim=2)
        with torch.no_grad():
            values, rewards = self._network(seen), rollout.rewards / (self._reward_scale or 1)
            advantages = estimate_advantages(rewards, values, rollout, self._discount, self._decay)
        for _ in range(_UPDATES):
            self._optimiser.zero_grad()
            ((self._network(seen) - values - advantages) * rollout.real).square().mean().backward()
            self._optimiser.step()
        real = advantages[rollout.real]
        return (advantages - real.mean()) / (real.std(correction=0) + 1e-8) * rollout.real


def estimate_advantages(
    rewards: Tensor, values: Tensor, rollout: Rollout, discount: float, decay: float
) -> Tensor:
    """Rₜ − b(sₜ), (n, T), for a `decay` of one; with less, the generalised estimate.

    Where a time limit or the rollout's end cuts a return, the last state's baseline completes it.
    """
    following = torch.where(rollout.ended, values, torch.hstack([values[:, 1:], values[:, -1:]]))
    advantages = rewards + discount * following * ~rollout.terminated - values
    for step in reversed(range(advantages.shape[1] - 1)):
        advantages[:, step] += discount * decay * advantages[:, step + 1] * ~rollout.ended[:, step]
    return advantages
