"""Gradient descent at a rate that falls to zero along half a cosine."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor


def train(
    optimiser: torch.optim.Optimizer,
    rounds: int,
    losses: Callable[[float], Iterable[Tensor]],
    progress: Callable[[float], None] = lambda _: None,
    clip: float | None = None,
) -> None:
    """Take a step on each of a round's `losses(done)`, where `done` is the share of rounds so far.

    A gradient that is longer than `clip` is shortened to it.
    """
    parameters = [each for group in optimiser.param_groups for each in group["params"]]
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, rounds)
    for done in range(rounds):
        for loss in losses(done / rounds):
            optimiser.zero_grad()
            loss.backward()
            if clip:
                torch.nn.utils.clip_grad_norm_(parameters, clip)
            optimiser.step()
        schedule.step()
        progress((done + 1) / rounds)
