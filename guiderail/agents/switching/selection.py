"""The number of modes, by cross-validation."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from guiderail.agents.switching.network import MIN_NOISE
from guiderail.agents.switching.steps import Steps
from guiderail.agents.switching.trainers import Trainer, action_errors

_FOLDS, _MISSES = 3, 2
WORTH = 0.05  # of the error, which a further mode must save


def choose(trainers: Iterator[Trainer], steps: Steps, updates: int) -> list[Trainer]:
    """Add modes while the controller's held-out error falls by more than chance would make it.

    Returns the trainer of that many, and then those of more modes that were tried.
    """
    # Whole episodes test best, but with few of them a rare mode would be in one fold only.
    groups = steps.episode if steps.episode[-1] >= 5 * _FOLDS else torch.arange(len(steps)) // 3
    chosen, least = list[Trainer](), None
    for trainer in trainers:
        errors = torch.zeros(len(steps), dtype=torch.float64)
        for held in (groups % _FOLDS == fold for fold in range(_FOLDS)):
            if held.any():
                errors[held] = action_errors(trainer(steps[~held], updates), steps[held])
        if least is None or _clearly_below(errors, least):
            chosen, least = [], errors
        chosen.append(trainer)
        if len(chosen) > _MISSES:
            break
    return chosen


def _clearly_below(errors: Tensor, others: Tensor) -> bool:
    """By their mean, or by their geometric mean, which a few wrong modes do not drown."""

    def exceeds(gain: Tensor, least: float) -> bool:
        return gain.mean().item() > max(2 * gain.std().item() / math.sqrt(len(gain)), least)

    ratios = ((others + MIN_NOISE) / (errors + MIN_NOISE)).log()
    least = max(WORTH * others.mean().item(), MIN_NOISE / 10)
    return exceeds(others - errors, least) or exceeds(ratios, WORTH)
