"""What the eigenvalues of a scatter matrix say: how many directions are silent, and how surely."""

import numpy as np

from guiderail.arrays import Floats

# Directions are silent if they are quiet and a gap sets them apart. The quieter, the less gap it
# takes. Levels are RMS speeds relative to the mean direction's; a gap is a ratio to the next.
_HUSHED, _QUIET = 0.1, 0.3
_NARROW_GAP, _WIDE_GAP = 2.5, 4.0
_ROUNDING = 1e-7  # speeds below this share of the fastest are lost in the scatter's rounding
_BLOCKS = 20


def speeds(eigenvalues: Floats) -> Floats:
    """RMS speed along each eigenvector, relative to the fastest."""
    return np.sqrt(np.maximum(eigenvalues / eigenvalues[-1], _ROUNDING**2))


def count_silent(spread: Floats, samples: int) -> int:
    """How many of the slowest directions hold nothing but noise; perhaps none.

    A gap alone will not do, because free motion may favour some directions; nor will a level alone,
    because the noise is unknown.
    """
    size = len(spread)
    # With few samples to spare, the smallest eigenvalues are small by chance.
    chance = 1 + 10 / (max(samples - size, 0) + 1)
    levels = (spread[:-1] * (chance / (spread @ spread / size) ** 0.5)).tolist()
    gaps = (spread[1:] / spread[:-1]).tolist()
    # The more directions there are, the closer they lie, and the more a gap means.
    telling = min(_WIDE_GAP, max(_NARROW_GAP, 8 / size**0.5))
    for quiet, wide in ((_HUSHED, _NARROW_GAP), (_QUIET, telling)):
        found = [
            (gap, k) for k, gap in enumerate(gaps) if levels[k] <= quiet and gap >= wide * chance
        ]
        if found:
            return max(found)[1] + 1
    return 0


def block_scatters(samples: Floats) -> Floats:
    """YYᵀ of consecutive blocks of the samples, (blocks, Q, Q). They sum to the whole."""
    count, size = samples.shape
    length = max(1, count // _BLOCKS)
    whole = count - count % length
    blocks = samples[:whole].reshape(-1, length, size)
    scatters = blocks.mT @ blocks
    if whole < count:
        scatters[-1] += samples[whole:].T @ samples[whole:]
    return scatters


def angular_uncertainty(scatters: Floats, eigenvalues: Floats, axes: Floats, rank: int) -> float:
    """A 95% bound, in degrees, on the largest angle by which the first `rank` axes are off.

    To first order each block turns the fit by its own cross terms between silent and free axes,
    over their eigenvalue gaps. Blocks, not samples, are taken to be independent, because the
    samples of a recording are not.
    """
    if rank in (0, len(eigenvalues)):
        return 0.0
    count = len(scatters)
    gaps = eigenvalues[rank:] - eigenvalues[:rank, None]
    if gaps[0, -1] <= 0 or count < 3:
        return 90.0
    turns = (axes[:, :rank].T @ scatters @ axes[:, rank:]) / gaps
    variances = (turns * turns).sum(axis=0) * (count / (count - 1))
    # The largest singular value of a random matrix is about its largest row norm plus its largest
    # column norm, less the entry that they share, and it varies by about that entry.
    entry = variances.max() ** 0.5
    bound = variances.sum(axis=0).max() ** 0.5 + variances.sum(axis=1).max() ** 0.5 + 0.1 * entry
    return min(90.0, float(bound) * 180 / np.pi)
