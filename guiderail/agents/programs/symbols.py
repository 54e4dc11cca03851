"""Clustering segments into symbols: as few laws as explain the whole motion."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from guiderail.agents.programs.laws import Law, Motion, Segment
from guiderail.agents.sequences.viterbi import best_path
from guiderail.arrays import Floats, Ids

MAX_SEGMENTS = 1000
_SAME_GOAL = 0.06  # rad, root mean square over the joints
_ROUNDS = 2


class Symbols(NamedTuple):
    """Numbered in the order of their first use."""

    laws: list[Law]
    sequence: list[int]
    labels: Ids
    """The symbol of each step."""


def cluster(motion: Motion, segments: Sequence[Segment], tolerance: float = _SAME_GOAL) -> Symbols:
    """Merge segments while one law explains them about as well as two, then label every step.

    Goals within `tolerance` of each other are one symbol, whatever their gains. That is in
    radians, as the root mean square over the joints. A goal that the arm never comes within twice
    that of is none: it is what speeding up looks like.
    """
    if not 1 <= len(segments) <= MAX_SEGMENTS:
        raise ValueError(f"there must be 1 to {MAX_SEGMENTS:,} segments, got {len(segments):,}")
    sums = _merged(motion, np.array([motion.sums(start, stop) for start, stop, _ in segments]))
    for _ in range(_ROUNDS):
        goals, gains, _ = motion.fit(sums)
        reached = _apart(goals, motion.angles).min(axis=1) <= 2 * tolerance
        if not reached.any():
            raise ValueError("the arm never comes near a goal that it steers for")
        goals, gains = goals[reached], gains[reached]
        labels = _sparing_labels(motion.misfits(goals, gains), motion.penalty)
        near = _apart(goals, goals) <= tolerance
        labels = (near * np.bincount(labels, minlength=len(goals))).argmax(axis=1)[labels]
        used = list(dict.fromkeys(labels.tolist()))
        labels = np.array([used.index(label) for label in labels])
        sums = np.zeros((len(used), *sums.shape[1:]))
        for step, label in enumerate(labels):
            sums[label] += motion.sums(step, step + 1)
    goals, gains, _ = motion.fit(sums)
    sequence = [label for label, _ in groupby(labels.tolist())]
    return Symbols(list(map(Law, goals, gains.tolist())), sequence, labels)


def _apart(first: Floats, second: Floats) -> Floats:
    return cdist(first, second) / np.sqrt(first.shape[1])


def _merged(motion: Motion, sums: Floats) -> Floats:
    """Agglomerate by the χ² that a shared law adds, until that outweighs a law's penalty."""
    alone, alive = motion.fit(sums)[2], np.ones(len(sums), bool)

    def added(i: int) -> Floats:
        others = alive & (np.arange(len(sums)) != i)
        return np.where(others, motion.fit(sums + sums[i])[2] - alone - alone[i], np.inf)

    costs = np.array([added(i) for i in range(len(sums))])
    while costs.min() < motion.penalty:
        i, j = divmod(int(costs.argmin()), len(sums))
        sums[i] += sums[j]
        alone[i], alive[j] = motion.fit(sums[i])[2], False
        costs[j] = costs[:, j] = np.inf
        costs[i] = costs[:, i] = added(i)
    return sums[alive]


def _sparing_labels(misfits: Floats, penalty: float) -> Ids:
    """The best labels, without any law that saves less than `penalty`. The rarest go first."""
    switch = penalty / 2  # a known law is cheaper to name than a new one
    labels, total = best_path(misfits, switch)
    kept = np.unique(labels)
    for law in kept[np.bincount(labels)[kept].argsort()][:-1]:
        others = kept[kept != law]
        without, cost = best_path(misfits[:, others], switch)
        if cost < total + penalty:
            kept, labels, total = others, others[without], cost
    return labels
