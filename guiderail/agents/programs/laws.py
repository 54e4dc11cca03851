"""Explaining a motion as a sequence of proportional laws, θ' = k·(goal − θ).

A law is linear in k and k·goal, so six sums for each joint say how well any law fits a stretch.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import median_abs_deviation

from guiderail.agents.sequences.change_points import pelt
from guiderail.arrays import Floats

MAX_STEPS = 20_000
SHORTEST = 3
"""Steps in a segment."""
_SLOWEST = 0.05  # 1/s; a fit that does not converge gets this gain, and a goal far away
_LEAST_NOISE = 0.05  # of the root-mean-square velocity, since no real law is exact
_RESTING = 0.4  # of the roughness: a step with less velocity steers for nothing
_RISING = 1.0  # of the noise, by which the speed grows in a step
_SETTLING = 2  # steps after the speed last grew, in which it still trails its law
_TRAILING = 0.12  # of the steps: commands speed up in under 0.03, and measured velocities in 0.25
_STILL = 1.2  # of the noise, under which what is left of a measured velocity is a rest
_TINY = 1e-12


class Law(NamedTuple):
    goal: Floats
    gain: float


class Segment(NamedTuple):
    """The steps from `start` up to `stop` follow one law."""

    start: int
    stop: int
    law: Law


class Motion:
    """Joint angles, and the velocities commanded at them, each (steps, joints).

    A velocity at ±`limit` was clipped. `noise` is the standard deviation of the velocities about
    their law; by default it is taken from how rough they are.
    """

    def __init__(
        self,
        angles: ArrayLike,
        velocities: ArrayLike,
        *,
        limit: float = np.inf,
        noise: float | None = None,
    ) -> None:
        self.angles, self.velocities = np.array(angles, float), np.array(velocities, float)
        if self.angles.ndim != 2 or self.angles.shape != self.velocities.shape:
            raise ValueError(
                f"angles and velocities must both be (steps, joints), got {self.angles.shape} and "
                f"{self.velocities.shape}; leave out a last pose that no velocity follows"
            )
        if not SHORTEST <= len(self) <= MAX_STEPS:
            raise ValueError(f"a motion needs {SHORTEST} to {MAX_STEPS:,} steps, got {len(self):,}")
        for name, values in (("angles", self.angles), ("velocities", self.velocities)):
            if not (finite := np.isfinite(values).all(axis=1)).all():
                raise ValueError(f"the {name} are not finite at step {finite.argmin()}")
        if not (np.ptp(self.angles, axis=0).any() and self.velocities.any()):
            raise ValueError("the arm never moves, so there is nothing to explain")
        if not (limit > 0 and (noise is None or noise > 0)):
            raise ValueError(f"limit and noise must be positive, got {limit} and {noise}")

        roughness = self._roughness()
        self.limit, self.noise = limit, noise or roughness
        speeds = np.sqrt(np.mean(self.velocities**2, axis=1))
        # A law only ever slows. A rise that lasts is a servo or a filter catching up with a switch.
        rises = np.diff(speeds, prepend=speeds[0], append=0)
        lagging = np.minimum(rises[:-1], rises[1:]) > np.maximum(
            _RISING * self.noise, rises[1:] / 5
        )
        for step in np.flatnonzero(lagging):
            lagging[step + 1 : step + 1 + _SETTLING] = True
        self.trailing = bool(lagging.mean() > _TRAILING)
        """Whether the velocities were measured or smoothed, and are not the commands themselves."""
        self.resting = speeds < _RESTING * min(roughness, self.noise)
        self.lawless = self.resting | lagging
        """The steps at rest, and those of speeding up. They fit any law."""
        self.free = (np.abs(self.velocities) < limit * (1 - 1e-6)) & ~self.lawless[:, None]
        x, u = self.angles, self.velocities
        terms = np.stack([x**0, x, u, x * x, x * u, u * u], axis=1) * self.free[:, None]
        self._sums = np.cumulative_sum(terms, axis=0, include_initial=True)
        self.penalty = (x.shape[1] + 2) * np.log(len(self))
        """The χ² that one more segment must save: the Bayesian information criterion's."""

    def __len__(self) -> int:
        return len(self.angles)

    def commanded(self, lag: float) -> "Motion":
        """With the commands of a servo that keeps the share `lag` of its velocity over a step."""
        following = np.r_[self.velocities[1:], self.velocities[-1:]]
        commands = ((following - lag * self.velocities) / (1 - lag)).clip(-self.limit, self.limit)
        noise = Motion(self.angles, commands).noise
        commands[np.sqrt(np.mean(commands**2, axis=1)) < _STILL * noise] = 0
        return Motion(self.angles, commands, limit=self.limit)

    def _roughness(self) -> float:
        # A second difference has six times the variance, and little of a smooth signal.
        speeds = np.sqrt(np.mean(self.velocities**2, axis=1))
        moving = self.velocities[speeds > _LEAST_NOISE * np.quantile(speeds, 0.9) / 2]
        moving = moving if len(moving) >= SHORTEST else self.velocities
        spreads = median_abs_deviation(np.diff(moving, 2, axis=0), scale="normal")
        least = _LEAST_NOISE * np.sqrt(np.mean(moving**2))
        return float(max(np.sqrt(np.mean(spreads**2) / 6), least))

    def sums(self, start: int, stop: int) -> Floats:
        """Σ of 1, θ, u, θ², θu and u², (6, joints). Those of several stretches add up."""
        return self._sums[stop] - self._sums[start]

    def fit(self, sums: Floats, goal: Floats | None = None) -> tuple[Floats, Floats, Floats]:
        """The least-squares goal, unless it is given, the gain and χ², for (..., 6, joints)."""
        n, x, u, xx, xu, uu = np.moveaxis(sums, -2, 0)
        if goal is None:
            mean_x, mean_u = x / (n + _TINY), u / (n + _TINY)
            gain = _ratio(x * mean_u - xu, xx - x * mean_x)
            goal = mean_x + mean_u / gain
        along, squared = goal * u - xu, n * goal**2 - 2 * goal * x + xx
        gain = _ratio(along, squared)
        misfit = np.sum(uu - 2 * gain * along + gain**2 * squared, axis=-1)
        return goal, gain[..., 0], misfit / self.noise**2

    def misfits(self, goals: Floats, gains: Floats, steps: int | slice = slice(None)) -> Floats:
        """χ² of each step under each of K laws, (steps, K)."""
        wanted = gains[:, None] * (goals - self.angles[steps, None])
        errors = wanted.clip(-self.limit, self.limit) - self.velocities[steps, None]
        return np.vecdot(errors, errors) / self.noise**2 * ~self.lawless[steps, None]


def _ratio(numerators: Floats, denominators: Floats) -> Floats:
    total = numerators.sum(axis=-1, keepdims=True)
    return np.maximum(total / (denominators.sum(axis=-1, keepdims=True) + _TINY), _SLOWEST)


def change_points(motion: Motion, goals: Floats | None = None) -> list[Segment]:
    """The segments of the least χ² plus a penalty for each.

    Each has its least-squares goal. Or, given a belief about the goal after every step,
    (steps, joints), it has that of its own last step.
    """

    def fit(start: int, stop: int) -> tuple[Floats, Floats, Floats]:
        return motion.fit(motion.sums(start, stop), None if goals is None else goals[stop - 1])

    edges = pelt(lambda *ends: float(fit(*ends)[2]), len(motion), motion.penalty, SHORTEST)
    segments = []
    for start, stop in pairwise(edges):
        goal, gain, _ = fit(start, stop)
        segments.append(Segment(start, stop, Law(goal, float(gain))))
    return segments
