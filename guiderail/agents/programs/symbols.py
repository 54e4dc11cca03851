"""Clustering segments into symbols: as few laws as explain the whole motion."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from guiderail.agents.programs.laws import Law, Motion, Segment
from guiderail.agents.sequences.viterbi import best_path
from guiderail.arrays import Floats, Ids

MAX_SEGMENTS = 1000
_SAME_GOAL = 0.06  # rad, root mean square over the joints
_DETOUR = 2.0  # tolerances by which the way from one goal to the next may be longer than straight
_LAGS = (0.45, 0.6)  # shares of its velocity that a servo keeps over a step
# In tolerances: how near its goal the arm must come, and how near if it came some way for it.
_ARRIVED, _NEAR = 1.5, 2.0


class Symbols(NamedTuple):
    """Numbered in the order of their first use."""

    laws: list[Law]
    sequence: list[int]
    labels: Ids
    """The symbol of each step."""
    doubtful: list[bool]
    """For each of the sequence, whether the arm turned away too early to be sure of the visit."""


class _Run(NamedTuple):
    """Steps in a row under one law, with the distance to its goal at first and at its least."""

    law: int
    steps: slice
    first: float
    nearest: float


def cluster(motion: Motion, segments: Sequence[Segment], tolerance: float = _SAME_GOAL) -> Symbols:
    """Merge segments while one law explains them about as well as two, then label every step.

    Goals within `tolerance` of each other are one symbol, whatever their gains. That is in
    radians, as the root mean square over the joints. A law is a symbol only if it brings the arm
    to its goal, and counts as a visit only where it does. The rest is what speeding up, turning
    and hesitating look like.
    """
    if not 1 <= len(segments) <= MAX_SEGMENTS:
        raise ValueError(f"there must be 1 to {MAX_SEGMENTS:,} segments, got {len(segments):,}")
    sums = _merged(motion, np.array([motion.sums(start, stop) for start, stop, _ in segments]))
    for reach in (_ARRIVED, _NEAR, _NEAR):  # the first round weeds out, and the others refine
        goals, gains, _ = motion.fit(sums)
        labels = _sparing_labels(motion.misfits(goals, gains), motion.penalty)
        near = _apart(goals, goals) <= tolerance
        labels = (near * np.bincount(labels, minlength=len(goals))).argmax(axis=1)[labels]
        runs = _runs(motion, labels, goals)
        arrivals = [run for run in runs if run.nearest <= reach * tolerance]
        # Most of a law's steps must be of runs that cover some way, and arrive.
        led = np.zeros(len(goals))
        for run in arrivals:
            led[run.law] += (run.steps.stop - run.steps.start) * (
                run.first > run.nearest + tolerance
            )
        real = np.flatnonzero(led > np.bincount(labels, minlength=len(goals)) / 3)
        if not len(real):
            raise ValueError("the arm never comes near a goal that it steers for")
        sums = np.zeros((len(goals), *sums.shape[1:]))
        for run in arrivals:
            sums[run.law] += motion.sums(run.steps.start, run.steps.stop)
        sums = sums[real]
    goals, gains, _ = motion.fit(sums)
    labels = best_path(motion.misfits(goals, gains), motion.penalty / 2)[0]
    arrivals = [
        run
        for run in _runs(motion, labels, goals)
        if run.nearest <= tolerance * (_NEAR if run.first > run.nearest + tolerance else _ARRIVED)
    ]
    visits = [
        (law, min(run.nearest for run in own))
        for law, own in groupby(arrivals, lambda run: run.law)
    ]
    if not visits:
        raise ValueError("the arm never comes near a goal that it steers for")
    _refuse_detours(motion, goals, arrivals, _DETOUR * tolerance)
    used = list(dict.fromkeys(law for law, _ in visits))
    # Steps on the way belong to the visit that they lead to.
    ahead = np.searchsorted([run.steps.stop for run in arrivals[:-1]], range(len(motion)), "right")
    return Symbols(
        [Law(goals[law], gains[law].item()) for law in used],
        [used.index(law) for law, _ in visits],
        np.array([used.index(run.law) for run in arrivals])[ahead],
        [nearest > tolerance for _, nearest in visits],
    )


def agreed_symbols(motion: Motion, segment: Callable[[Motion], Sequence[Segment]]) -> Symbols:
    """`cluster`. Velocities that trail their commands are also read with more noise, or less lag.

    A misreading adds goals and visits, so the simplest reading counts, if another bears it out.
    """
    if not motion.trailing:
        return cluster(motion, segment(motion))
    readings = []
    lenient = Motion(motion.angles, motion.velocities, limit=motion.limit, noise=2 * motion.noise)
    for each in (motion, lenient, *map(motion.commanded, _LAGS)):
        with suppress(ValueError):
            readings.append(cluster(each, segment(each)))
    readings.sort(key=lambda each: (len(each.laws), len(each.sequence)))
    if len(readings) < 2 or readings[0].sequence != readings[1].sequence:
        raise ValueError(
            "these velocities trail their commands, and leave the visits in doubt; give the "
            "commanded velocities, or a demonstration that does not hesitate"
        )
    return readings[0]


def _refuse_detours(motion: Motion, goals: Floats, arrivals: list[_Run], most: float) -> None:
    """A law leads straight to its goal. Far off that line, the arm went to one that was missed."""
    distances = _apart(motion.angles, goals)
    there = [run.steps.start + distances[run.steps, run.law].argmin() for run in arrivals]
    for start, stop in pairwise(there):
        ways = _apart(motion.angles[start : stop + 1], motion.angles[[start, stop]]).sum(axis=1)
        if ways.max() - ways[0] > most:
            raise ValueError(
                f"no law explains where the arm goes at step {start + ways.argmax()}; give the "
                f"commanded velocities, or a smaller noise than {motion.noise:.2g}"
            )


def _runs(motion: Motion, labels: Ids, goals: Floats) -> list[_Run]:
    """A rest stays with the law before it."""
    distances, steps = _apart(motion.angles, goals), np.arange(len(labels))
    labels = labels[np.maximum.accumulate(steps * ~motion.resting)]
    edges = [0, *(np.flatnonzero(np.diff(labels)) + 1).tolist(), len(labels)]
    runs = []
    for start, stop in pairwise(edges):
        own = distances[start : stop + 1, labels[start]]  # its last command has yet to act
        runs.append(_Run(labels[start].item(), slice(start, stop), own[0].item(), own.min().item()))
    return runs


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
