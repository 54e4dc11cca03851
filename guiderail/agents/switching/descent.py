"""Training by gradient: the gate alone, or a whole network on either of two losses."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from guiderail.agents.nn.loop import train
from guiderail.agents.switching.clipping import clipped_side, log_density
from guiderail.agents.switching.network import SwitchingDensityNetwork
from guiderail.agents.switching.steps import Steps

_RATE, _GUMBEL_RATE = 0.01, 0.04  # Adam's; an image encoder stands only the first
_DECAY = 0.01
_COOLING = 0.1  # the Gumbel-softmax's last temperature; its first is 1
_BALANCE = 0.01  # weight of the paper's regulariser

Loss = Callable[[Tensor, float], Tensor]
"""From the rows of a batch, and the share of training that is done."""


def train_gate(
    network: SwitchingDensityNetwork, steps: Steps, densities: Tensor, updates: int
) -> None:
    """The exact likelihood with the laws held, whose log-densities, (n, K), are given."""
    observations = steps.observations

    def loss(rows: Tensor, done: float) -> Tensor:
        return -(network.gate(observations[rows]) + densities[rows]).logsumexp(dim=1).mean()

    _descend(network, steps, loss, updates)


def train_exactly(network: SwitchingDensityNetwork, steps: Steps, updates: int) -> None:
    """The exact likelihood, summed over the modes.

    The paper's regulariser acts at first, or one law would take every step before the rest had
    learned any. It is gone by halfway, since modes are seldom equally common.
    """

    def loss(rows: Tensor, done: float) -> Tensor:
        batch = steps[rows]
        gate, means = network(*batch.inputs)
        likelihood = (gate + network.log_density(means, batch.actions)).logsumexp(dim=1)
        return -likelihood.mean() + max(0, 1 - 2 * done) * _imbalance(gate)

    _descend(network, steps, loss, updates)


def train_gumbel(network: SwitchingDensityNetwork, steps: Steps, updates: int) -> None:
    """The paper's way: a relaxed sample of the gate blends the laws into a single Gaussian.

    A falling floor under σ is our addition. Without it, σ collapses on the commonest steps first.
    """

    def loss(rows: Tensor, done: float) -> Tensor:
        batch, temperature = steps[rows], _COOLING**done
        gate, means = network(*batch.inputs)
        switch = nn.functional.gumbel_softmax(gate, tau=temperature)[:, None]
        noise = (switch @ network.noise).clamp(min=temperature * network.action_spread)
        side = clipped_side(batch.actions, network.limits)
        density = log_density(switch @ means, noise, batch.actions, side)
        return -density.mean() + _BALANCE * _imbalance(gate)

    _descend(network, steps, loss, updates, _GUMBEL_RATE)


def _imbalance(gate: Tensor) -> Tensor:
    """The cross-entropy between the uniform distribution and a batch's mean gate."""
    return math.log(len(gate)) - gate.logsumexp(dim=0).mean()


def _descend(
    network: SwitchingDensityNetwork, steps: Steps, loss: Loss, updates: int, rate: float = _RATE
) -> None:
    images = max(steps.observations.ndim, steps.context.ndim) > 2
    laws = [network.weights, network.log_noise]
    encoders = [each for each in network.parameters() if all(each is not law for law in laws)]
    groups = [{"params": encoders, "weight_decay": _DECAY}, {"params": laws, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, _RATE if images else rate, fused=True)
    batch = (32 if images else 512,)
    train(optimiser, updates, lambda done: [loss(torch.randint(len(steps), batch), done)])
