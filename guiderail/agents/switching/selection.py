"""The number of modes, by cross-validation."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from guiderail.agents.switching.network import MIN_NOISE
from guiderail.agents.switching.steps import Steps
from guiderail.agents.switching.trainers import Trainer, action_errors

_FOLDS = 3


def choose(trainers: Iterator[Trainer], steps: Steps, updates: int) -> Trainer:
    """Add modes while the controller's held-out error falls by more than chance would make it."""
    # Whole episodes test best, but with few of them a rare mode would be in one fold only.
    groups = steps.episode if steps.episode[-1] >= 5 * _FOLDS else torch.arange(len(steps)) // 3
    chosen, least, misses = None, None, 0
    for trainer in trainers:
        errors = torch.zeros(len(steps), dtype=torch.float64)
        for held in (groups % _FOLDS == fold for fold in range(_FOLDS)):
            if held.any():
                errors[held] = action_errors(trainer(steps[~held], updates), steps[held])
        if least is None or _clearly_below(errors, least):
            chosen, least, misses = trainer, errors, 0
        elif (misses := misses + 1) == 2:
            break
    assert chosen
    return chosen


def _clearly_below(errors: Tensor, others: Tensor) -> bool:
    gain = others - errors
    chance = 2 * gain.std().item() / math.sqrt(len(gain))
    return gain.mean().item() > max(chance, 0.05 * others.mean().item(), MIN_NOISE / 10)
