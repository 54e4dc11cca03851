"""Cutting a sequence where its model changes, by PELT (Killick, Fearnhead and Eckley, 2012)."""

from collections.abc import Callable

import numpy as np


def pelt(
    cost: Callable[[int, int], float], length: int, penalty: float, shortest: int
) -> list[int]:
    """The edges, 0 and `length` included, of the segments with the least Σ (cost + penalty).

    It is exact if cutting a segment never adds to its cost. No segment is under `shortest` long.
    """
    if length < 2 * shortest:
        return [0, length]
    best, previous = np.full(length + 1, np.inf), np.zeros(length + 1, int)
    best[0] = 0
    starts, beaten_at = np.zeros(0, int), np.full(length + 1, length)
    for stop in range(shortest, length + 1):
        if np.isfinite(best[stop - shortest]):
            starts = np.append(starts, stop - shortest)
        # A start is out once a cut that beat it is far enough back to begin a segment.
        starts = starts[beaten_at[starts] > stop - shortest]
        totals = best[starts] + [cost(start, stop) for start in starts.tolist()]
        best[stop], previous[stop] = totals.min() + penalty, starts[totals.argmin()]
        np.minimum.at(beaten_at, starts[totals > best[stop]], stop)
    edges = [length]
    while edges[-1]:
        edges.append(int(previous[edges[-1]]))
    return edges[::-1]
