"""From a tracker's positions to velocities that a constraint can be learned from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import median_filter

from guiderail.agents.constraints.samples import as_samples, lengths, rescaled
from guiderail.arrays import Floats, Ids

_GAP = 3.0  # times the usual interval between samples
_JUMP = 6.0  # times the steps around it
_NOISE_SHARE = 0.02  # of a displacement, that the stride aims for


@dataclass(frozen=True, kw_only=True, eq=False)
class Differences:
    velocities: Floats
    """(m, Q), per unit of the times, or per sample without them."""
    samples: Ids
    """The row of the positions at which each velocity begins."""
    stride: int
    """How many steps each velocity spans."""
    repeats: int
    """Samples dropped for repeating a timestamp."""
    gaps: int
    """Steps dropped for spanning missing samples."""
    jumps: int
    """Steps dropped for being far longer than those around them."""


def differentiate(positions: ArrayLike, times: ArrayLike | None = None) -> Differences:
    """Velocities from positions, (n, Q), that may jump, drop out and repeat their timestamps.

    Differences of neighbouring samples from a fast tracker are mostly noise. A constant constraint
    holds for any chord of the path, so each velocity spans as many steps as its noise calls for.
    """
    points = as_samples("positions", positions)
    count, size = points.shape
    clock = np.arange(count) if times is None else as_samples("times", np.c_[times], count)[:, 0]
    order = np.argsort(clock, kind="stable")
    kept = order[np.diff(clock[order], prepend=-np.inf) > 0]
    if len(kept) < size + 2:
        distinct = "" if len(kept) == count else " at distinct times"
        raise ValueError(f"too few samples: {len(kept)}{distinct}, where {size + 2} are needed")
    steps, intervals = np.diff(points[kept], axis=0), np.diff(clock[kept]).astype(float)
    if not steps.any():
        raise ValueError("the positions are all the same: there is no motion to learn from")

    unit = rescaled("positions", steps)
    length = lengths(unit)
    gaps = intervals > _GAP * np.quantile(intervals, 0.75)
    jumps = ~gaps & (
        length > _JUMP * np.maximum(median_filter(length, 11), np.median(length[length > 0]))
    )
    good = ~(gaps | jumps)
    steps, intervals = steps[good], intervals[good]

    stride = _stride(np.cumsum(unit[good], axis=0))
    path, elapsed = (
        np.cumsum(np.insert(each, 0, 0, axis=0), axis=0) for each in (steps, intervals)
    )
    return Differences(
        velocities=(path[stride:] - path[:-stride])
        / (elapsed[stride:] - elapsed[:-stride])[:, None],
        samples=kept[:-1][good][: len(path) - stride],
        stride=stride,
        repeats=count - len(kept),
        gaps=int(gaps.sum()),
        jumps=int(jumps.sum()),
    )


def _stride(path: Floats) -> int:
    count, size = path.shape
    longest = count // (10 * size)
    if longest < 2:
        return 1
    # Smooth motion hardly shows in third differences, where white noise has 20 times its variance.
    noise = np.median(lengths(np.diff(path, 3, axis=0))) * np.sqrt(2 / 20)
    stride, reach = 1, np.quantile(lengths(np.diff(path, axis=0)), 0.75)
    if np.quantile(lengths(path[longest:] - path[:-longest]), 0.75) < 1.3 * reach:
        return 1  # the points are in no order
    while noise > _NOISE_SHARE * reach and 2 * stride <= longest:
        further = np.quantile(lengths(path[2 * stride :] - path[: -2 * stride]), 0.75)
        if further < 1.2 * reach and noise < 0.2 * reach:  # the path has begun to turn back
            break
        stride, reach = 2 * stride, further
    return stride
