"""Searching a box for the point at which some clause is least robust.

Clauses have different units, and the least of them hides the slope of the others. So each gets a
search of its own: a trust region with a Gaussian process, after TuRBO (Eriksson et al., 2019). A
quarter of the points are evenly spread, and more as regions come to nothing, because a fault that
no slope leads to is found only by chance.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from guiderail.stl.traces import Array

ROUND = 8
"""Points that are tried together."""
_SPREAD = 2  # of each round's points
_CANDIDATES, _NEIGHBOURS = 200, 64
_FIRST_RADIUS, _LAST_RADIUS = 0.4, 0.08
_PROGRESS = 0.02  # of a clause's standard deviation: a round that gains less shrinks the region
_APART = 0.3  # a new region starts this far from any that is exhausted
_PATIENCE = 8  # exhausted regions, by which half as many points go to regions
_CELLS = 4


@dataclass
class _Region:
    centre: int | None = None
    radius: float = _FIRST_RADIUS
    exhausted: list[int] = field(default_factory=list)


class Search:
    """`ask` for points of the unit box, and `tell` each clause's robustness at them."""

    def __init__(
        self,
        dimensions: int,
        seed: int = 0,
        admissible: Callable[[Array], Array] = lambda points: np.ones(len(points), bool),
    ) -> None:
        self.points = np.empty((0, dimensions))
        self._rng, self._admissible = np.random.default_rng(seed), admissible
        self._halton = qmc.Halton(dimensions, rng=self._rng)
        self._values, self._owners = np.empty((0, 0)), np.empty(0, int)
        self._regions: list[_Region] = []

    @property
    def spread(self) -> Array:
        """Which points were evenly spread, and not chosen for being promising."""
        return self._owners[: len(self.points)] < 0

    def ask(self, count: int = ROUND) -> Array:
        owners = np.full(count, -1)
        if len(self.points) >= max(2 * self.points.shape[1], 2 * ROUND):
            # A clause deserves more where zero is few standard deviations below its least value.
            scatter, least = self._values.std(axis=0), self._values.min(axis=0).clip(min=0)
            promise = np.where(scatter > 1e-9, scatter / (scatter + least + 1e-9), 0) ** 2
            if promise.any():
                chances = promise / promise.sum()
                owners[_SPREAD:] = self._rng.choice(len(promise), len(owners[_SPREAD:]), p=chances)
            if least.all():
                fruitless = sum(len(region.exhausted) for region in self._regions) / _PATIENCE
                owners[self._rng.random(count) * (1 + fruitless**2) > 1] = -1
        self._owners = np.r_[self._owners[: len(self.points)], owners]
        return np.array([self._evenly() if each < 0 else self._promising(each) for each in owners])

    def tell(self, points: Array, robustness: Array) -> None:
        """`robustness` is (points, clauses)."""
        first, self.points = len(self.points), np.vstack([self.points, points])
        self._values = np.vstack([self._values.reshape(first, robustness.shape[1]), robustness])
        self._regions = self._regions or [_Region() for _ in robustness.T]
        for clause, (region, values) in enumerate(zip(self._regions, self._values.T, strict=True)):
            if not (finite := np.isfinite(values)).all():  # a window past the end of an episode
                values[:] = values.clip(*np.quantile(values[finite] if finite.any() else 0, (0, 1)))
            own = self._owners[first:] == clause
            if region.centre is None or not own.any():
                continue
            best = first + np.flatnonzero(own)[values[first:][own].argmin()]
            if values[best] > values[region.centre] - _PROGRESS * values.std():
                region.radius /= 2 ** min(own.sum() / 3, 2)
            if values[best] < values[region.centre]:
                region.centre = best
            if region.radius < _LAST_RADIUS:
                region.exhausted.append(region.centre)
                region.centre, region.radius = None, _FIRST_RADIUS

    def _evenly(self) -> Array:
        while not self._admissible(point := self._halton.random())[0]:
            pass
        return point[0]

    def _promising(self, clause: int) -> Array:
        region, values, rng = self._regions[clause], self._values[:, clause], self._rng
        if region.centre is None:
            gaps = cdist(self.points, self.points[region.exhausted], "chebyshev")
            region.centre = int(np.lexsort((values, (gaps < _APART).sum(axis=1)))[0])
        centre = self.points[region.centre]
        steps = region.radius * rng.uniform(-1, 1, (_CANDIDATES, len(centre)))
        candidates = (centre + steps).clip(1e-9, 1 - 1e-9)
        candidates = candidates[self._admissible(candidates)]
        if not len(candidates):
            return centre
        near = np.linalg.norm(self.points - centre, axis=1).argsort()[:_NEIGHBOURS]
        seen, asked = ((each - centre) / region.radius for each in (self.points[near], candidates))
        return candidates[_optimistic(seen, values[near], asked).argmin()]


def _optimistic(seen: Array, values: Array, asked: Array) -> Array:
    """A Gaussian process's mean less a little of its deviation. Its kernel has a linear part."""
    size = seen.shape[1]

    def kernel(first: Array, second: Array) -> Array:
        return np.exp(-cdist(first, second, "sqeuclidean") / size) + first @ second.T / size

    targets, between = (values - values.mean()) / (values.std() + 1e-12), kernel(seen, asked)
    weights = np.linalg.solve(kernel(seen, seen) + 1e-2 * np.eye(len(seen)), between)
    variance = 1 + np.vecdot(asked, asked) / size - np.sum(between * weights, axis=0)
    return targets @ weights - 0.5 * np.sqrt(variance.clip(min=0))


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """How much of the box has been tried."""

    dimensions: int
    pairs: float
    """With each range cut into quarters, the share of all pairs of quarters that have been met."""
    halves: int
    """With each range cut into halves, how many of the 2^dimensions cells have been met."""

    @classmethod
    def of(cls, points: Array) -> "Coverage":
        quarters, size = (points * _CELLS).astype(int), points.shape[1]
        groups = list(combinations(range(size), min(size, 2)))
        met = [
            len(np.unique(quarters[:, group], axis=0)) / _CELLS ** len(group) for group in groups
        ]
        halves = len(np.unique(points < 0.5, axis=0))
        return cls(dimensions=size, pairs=float(np.mean(met)), halves=halves)

    def __str__(self) -> str:
        return (
            f"{self.pairs:.0%} of all pairs of quarter-ranges, and {self.halves:,} of the "
            f"{2**self.dimensions:,} cells that halving all {self.dimensions} ranges makes"
        )
