"""The temporal operators on (batch, T) arrays, in time linear in T whatever the window.

Each row has its own length, and its own window of samples from `first` to `last`. Past its length
a row counts as −∞, or as +∞ if it is `open_ended`.
"""

import numpy as np

from guiderail.kernels import compiled
from guiderail.stl.traces import Array


@compiled
def sliding_maximum(
    values: Array, lengths: Array, first: Array, last: Array, open_ended: bool
) -> Array:
    """By van Herk's method: a window is the end of one block as wide as itself, and the start of
    the next."""
    out = np.full(values.shape, -np.inf)
    for row, length in enumerate(lengths):
        samples, maxima = values[row, first[row] : length], out[row]
        count, width = len(samples), last[row] - first[row] + 1
        for start in range(0, count if width > 0 else 0, max(width, 1)):
            stop, best = min(start + width, count), -np.inf
            for t in range(stop - 1, start - 1, -1):
                best = maxima[t] = max(best, samples[t])
            best = -np.inf
            for t in range(start + 1, stop):
                if t + width - 1 < count:
                    best = max(best, samples[t + width - 1])
                maxima[t] = max(maxima[t], best)
        if open_ended:
            maxima[max(length - last[row], 0) : length] = np.inf
    return out


@compiled
def unbounded_until(holding: Array, goal: Array, lengths: Array, open_ended: bool) -> Array:
    """U(t) = min(φ(t), max(ψ(t), U(t + 1)))."""
    out = np.full(holding.shape, -np.inf)
    for row, length in enumerate(lengths):
        later = np.inf if open_ended else -np.inf
        for t in range(length - 1, -1, -1):
            later = out[row, t] = min(holding[row, t], max(goal[row, t], later))
    return out
