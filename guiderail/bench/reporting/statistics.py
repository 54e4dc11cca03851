"""Estimates with 95% intervals: over one task's episodes, and across tasks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from guiderail.arrays import Floats

_CONFIDENCE = 0.95
_RESAMPLES = 2000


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


def interquartile_mean(tasks: Sequence[ArrayLike]) -> Interval:
    """The mean of the middle half of all runs' scores. Every task weighs the same."""

    def middle(strata: list[Floats]) -> Floats:
        scores = np.hstack(strata)
        weights = np.hstack([np.full(s.shape[1], 1 / s.shape[1] / len(strata)) for s in strata])
        order = scores.argsort(axis=1)
        kept = np.diff(weights[order].cumsum(axis=1).clip(0.25, 0.75), axis=1, prepend=0.25)
        return 2 * np.vecdot(kept, np.take_along_axis(scores, order, axis=1))

    return _bootstrap(middle, tasks)


def improvement(first: Sequence[ArrayLike], second: Sequence[ArrayLike]) -> Interval:
    """The chance that a run of the first beats one of the second, on a task drawn at random.

    A tie counts half.
    """

    def chance(strata: list[Floats]) -> Floats:
        pairs = zip(strata[: len(first)], strata[len(first) :], strict=True)
        leads = [np.sign(x[:, :, None] - y[:, None]).mean(axis=(1, 2)) for x, y in pairs]
        return (1 + np.mean(leads, axis=0)) / 2

    return _bootstrap(chance, [*first, *second])


def _bootstrap(
    statistic: Callable[[list[Floats]], Floats], strata: Sequence[ArrayLike]
) -> Interval:
    """Percentiles, when the runs of each stratum are redrawn from its own. One run gives none.

    Each draws one run fewer than it has, which makes up for how little a few runs spread.
    """
    runs, rng = [np.asarray(each, float) for each in strata], np.random.default_rng(0)
    estimate = statistic([each[None] for each in runs]).item()
    if min(map(len, runs)) < 2:
        return Interval(estimate, -np.inf, np.inf)
    redrawn = statistic([rng.choice(each, (_RESAMPLES, len(each) - 1)) for each in runs])
    return Interval(estimate, *np.quantile(redrawn, (0.5 - _CONFIDENCE / 2, 0.5 + _CONFIDENCE / 2)))
