"""Cutting a recording where its constraint changes."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from guiderail.agents.constraints.constraint import Constraint
from guiderail.agents.constraints.linear import learn_constraint
from guiderail.agents.constraints.metrics import principal_angles
from guiderail.agents.constraints.samples import as_samples, capped, rescaled
from guiderail.agents.sequences.change_points import pelt
from guiderail.arrays import Floats

_CANDIDATES = 200  # places where a cut is tried, before it is refined to the sample
_FLOOR = 1e-4  # variance added to each direction, so that exact zeros do not dominate
_EVIDENCE = 5.0  # the most that one sample, which may be an outlier, says for either side of a cut
_TURNS = 12
_SAME_DEG = 5.0  # constraints closer than this, or than their uncertainty, are one


@dataclass(frozen=True, eq=False)
class Phase:
    start: int
    stop: int
    """Exclusive."""
    constraint: Constraint


def find_phases(velocities: ArrayLike, *, min_length: int | None = None) -> list[Phase]:
    """Consecutive stretches of the velocities, (n, Q), each under one constant constraint.

    `min_length`, in samples, has to be long enough for the motion to use every free direction, or
    each straight stroke looks like a rail. By default it spans a dozen of the motion's turns, and
    at least a twentieth of the recording.
    """
    samples = as_samples("velocities", velocities)
    count, size = samples.shape
    scaled = rescaled("velocities", samples)
    # Rest says nothing of any constraint, so it joins the phase that it follows.
    moving = np.flatnonzero(samples.any(axis=1))
    bounded = capped(scaled[moving])
    shortest = min_length or max(10 * size, len(moving) // 20, _TURNS * _turning_time(bounded))
    if shortest <= size:
        raise ValueError(f"min_length must be more than the {size} dimensions, got {min_length}")
    cuts = [0, *_cuts(bounded, shortest), len(moving)]
    edges = [0, *moving[cuts[1:-1]].tolist(), count]

    phases: list[Phase] = []
    for start, stop in pairwise(edges):
        constraint = learn_constraint(samples[start:stop])
        # The cuts follow any change in the motion; only those in the constraint are wanted.
        if phases and _same(phases[-1].constraint, constraint):
            start = phases.pop().start
            constraint = learn_constraint(samples[start:stop])
        phases.append(Phase(start, stop, constraint))
    return phases


def _turning_time(samples: Floats) -> int:
    """The number of samples after which the velocity has mostly forgotten its direction."""
    centred = samples - samples.mean(axis=0)
    lag = 1
    while lag < len(samples) and np.vdot(centred[lag:], centred[:-lag]) > 0.2 * np.vdot(
        centred, centred
    ):
        lag = int(np.ceil(1.2 * lag))
    return lag


def _same(first: Constraint, second: Constraint) -> bool:
    tolerance = max(_SAME_DEG, first.uncertainty_deg + second.uncertainty_deg)
    angles = np.degrees(principal_angles(first.rows, second.rows))
    return first.rank == second.rank and angles.max(initial=0) <= tolerance


def _covariance(scatter: Floats, count: int) -> Floats:
    return scatter / count + _FLOOR * np.eye(len(scatter))


def _cuts(samples: Floats, shortest: int) -> list[int]:
    count, size = samples.shape
    if count < 2 * shortest:
        return []
    blocks = np.array_split(samples, min(count, _CANDIDATES))
    block, bounds = count / len(blocks), np.cumsum([0, *map(len, blocks)])
    sums = np.cumsum([np.zeros((size, size)), *(each.T @ each for each in blocks)], axis=0)

    def cost(start: int, stop: int) -> float:
        """−2·log-likelihood of some blocks under a zero-mean Gaussian of their own."""
        length = bounds[stop] - bounds[start]
        return length * np.linalg.slogdet(_covariance(sums[stop] - sums[start], length))[1]

    penalty = size * (size + 1) * np.log(count)  # twice the Bayesian information criterion's
    edges = bounds[pelt(cost, len(blocks), penalty, max(1, int(shortest / block)))].tolist()

    reach = min(int(np.ceil(4 * block)), (shortest - size - 1) // 3)
    cuts = []
    for start, cut, stop in zip(edges, edges[1:], edges[2:], strict=False):
        near = samples[cut - reach : cut + reach]
        gain = _surprise(near, samples[start : cut - reach]) - _surprise(
            near, samples[cut + reach : stop]
        )
        cuts.append(cut - reach + int(np.cumsum([0, *gain.clip(-_EVIDENCE, _EVIDENCE)]).argmin()))
    return cuts


def _surprise(samples: Floats, model: Floats) -> Floats:
    """−2·log-likelihood of each sample under the Gaussian fitted to `model`."""
    covariance = _covariance(model.T @ model, len(model))
    distance = np.vecdot(samples @ np.linalg.inv(covariance), samples)
    return distance + np.linalg.slogdet(covariance)[1]
