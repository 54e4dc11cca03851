"""An accuracy that neither a constant nor a clock can earn.

Demonstrations keep to much the same timetable, so the time alone tells much about their state.
Here a step counts only as far as the episodes differ at that time.
"""

from collections.abc import Sequence

import numpy as np

from guiderail.arrays import Array, Floats, Mask

CHANCE = 0.5
"""The most that an answer earns which is the same in every episode."""


def balanced_weights(episodes: Sequence[Array]) -> Floats:
    """From each episode's true class at each step, a weight for each step of their concatenation.

    Among the episodes at one time, no class weighs more than the others together.
    """
    classes = np.concatenate(episodes).astype(np.int64)
    times = np.concatenate([np.arange(len(each)) for each in episodes])
    cells = times * (classes.max(initial=0) + 1) + classes
    alike, present = np.bincount(cells)[cells], np.bincount(times)[times]
    return np.minimum(alike, present - alike) / alike


def weighted_accuracy(right: Mask, weights: Floats) -> float:
    """`CHANCE` if the episodes never differ, as when there is only one."""
    total = weights.sum()
    return round(float((weights * right).sum() / total), 12) if total else CHANCE
