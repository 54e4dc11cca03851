"""Checking a user's arrays."""

import numpy as np
from numpy.typing import ArrayLike

from guiderail.arrays import Floats

MAX_DIMENSIONS = 2_000


def as_samples(name: str, given: ArrayLike, count: int | None = None) -> Floats:
    """An (n, Q) array of finite floats. `count` is the n that another argument has set."""
    try:
        samples = np.asarray(given)
        if samples.dtype.kind != "f" or samples.itemsize < 4:
            samples = samples.astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be real numbers, in rows of equal length") from None
    if samples.size == 0:
        raise ValueError(f"{name} is empty")
    if samples.ndim != 2:
        raise ValueError(f"{name} must have one row per sample, (n, Q), got shape {samples.shape}")
    if samples.shape[1] > MAX_DIMENSIONS:
        raise ValueError(
            f"{name} has {samples.shape[1]:,} columns, and the limit is {MAX_DIMENSIONS:,}; "
            "samples go in rows"
        )
    if count not in (None, len(samples)):
        raise ValueError(f"{name} has {len(samples)} samples, but should have {count}")
    if not np.isfinite(samples).all():
        row, column = np.argwhere(~np.isfinite(samples))[0]
        raise ValueError(
            f"{name} has a non-finite value: {samples[row, column]} at [{row}, {column}]"
        )
    return samples


def rescaled(name: str, samples: Floats) -> Floats:
    """A float64 copy whose largest entry is ±1, so that no square overflows or underflows."""
    largest = max(samples.max(), -samples.min())
    if largest == 0:
        raise ValueError(f"{name} is all zero: there is no motion to learn from")
    return np.divide(samples, largest, dtype=float)


def lengths(samples: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", samples, samples))


def capped(samples: Floats) -> Floats:
    """Samples, none of them zero, scaled so that those above the median length have length one."""
    length = lengths(samples)
    return samples / np.maximum(length, np.median(length))[:, None]
