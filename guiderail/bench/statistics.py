"""Means with 95% intervals, over episodes that are grouped by training seed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

_CONFIDENCE = 0.95


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def rate(runs: Sequence[ArrayLike]) -> Interval:
    """The share of true episodes: Wilson's interval, widened to cover the spread between seeds."""
    episodes = np.concatenate(runs).astype(bool)
    wilson = stats.binomtest(episodes.sum(), episodes.size).proportion_ci(_CONFIDENCE, "wilson")
    mean, low, high = _widened(runs, wilson.low, wilson.high)
    return Interval(mean, max(low, 0.0), min(high, 1.0))


def mean(runs: Sequence[ArrayLike]) -> Interval:
    """The mean over episodes: Student's interval, widened to cover the spread between seeds."""
    return _widened(runs, *_student(np.concatenate(runs).astype(float)))


def _widened(runs: Sequence[ArrayLike], low: float, high: float) -> Interval:
    # Episodes of one run share its policy, so treating them as independent is overconfident when
    # training varies. Seeds alone are overconfident when every run happens to score the same.
    if len(runs) > 1:
        seed_low, seed_high = _student([np.mean(np.asarray(run, float)) for run in runs])
        low, high = min(low, seed_low), max(high, seed_high)
    return Interval(float(np.concatenate(runs).mean()), float(low), float(high))


def _student(values: ArrayLike) -> tuple[float, float]:
    values = np.asarray(values)
    if values.size < 2:
        return -np.inf, np.inf
    half = stats.t.ppf((1 + _CONFIDENCE) / 2, values.size - 1) * values.std(ddof=1)
    half /= np.sqrt(values.size)
    return values.mean() - half, values.mean() + half
