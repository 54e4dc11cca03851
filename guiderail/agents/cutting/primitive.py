"""A discrete dynamic movement primitive: a spring to the goal, and a learned force that fades.

τ²·y″ = K·(g − y) − D·τ·y′ − K·(g − y₀)·s + K·f(s),    τ·s′ = −α·s

In this form (Hoffmann et al., 2009) f does not scale with g − y₀, so a scoop that ends at the depth
where it began keeps its shape when the goal moves.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from guiderail.arrays import Floats

_STIFFNESS, _DAMPING, _DECAY = 100.0, 20.0, 3.0  # critically damped; s ends at 0.05


def _activations(times: Floats, count: int) -> Floats:
    """ψ(s)·s, normalised, for times from 0 to 1. The bases are evenly spread in time."""
    bumps = np.exp(-(((times[:, None] - np.linspace(0, 1, count)) * count) ** 2))
    return bumps / bumps.sum(axis=1, keepdims=True) * np.exp(-_DECAY * times)[:, None]


@dataclass(frozen=True, kw_only=True)
class MovementPrimitive:
    start: Floats
    """(D,); so are `velocity`, the first one per whole duration, and `goal`."""
    velocity: Floats
    goal: Floats
    weights: Floats
    """(bases, D)."""

    @classmethod
    def fit(cls, path: ArrayLike, bases: int = 20) -> "MovementPrimitive":
        """From one demonstration, (T, D), sampled evenly in time."""
        points = np.asarray(path, float)
        if points.ndim != 2 or not 2 <= bases < len(points) - 1 or not np.isfinite(points).all():
            raise ValueError(
                f"the path must be finite, (T, D), and have more than bases + 1 = {bases + 1} "
                f"samples, with two bases or more; got {points.shape}"
            )

        # The path is linear in the first velocity and the weights. So fit it, and not its noisy
        # derivatives.
        def through(ends: Floats, unknowns: Floats) -> "MovementPrimitive":
            return cls(start=ends[0], goal=ends[-1], velocity=unknowns[0], weights=unknowns[1:])

        unforced = through(points, np.zeros((bases + 1, points.shape[1]))).rollout(len(points))
        responses = through(np.zeros((2, bases + 1)), np.eye(bases + 1)).rollout(len(points))
        return through(points, np.linalg.lstsq(responses, points - unforced)[0])

    def rollout(
        self, samples: int, start: ArrayLike | None = None, goal: ArrayLike | None = None
    ) -> Floats:
        """(samples, D), over the whole movement, between its own ends or others."""
        origin = self.start if start is None else np.asarray(start, float)
        target = self.goal if goal is None else np.asarray(goal, float)
        times = np.linspace(0, 1, 1001)
        fading = np.outer(np.exp(-_DECAY * times), target - origin)
        pulls = target - fading + _activations(times, len(self.weights)) @ self.weights
        path, velocity = [origin], self.velocity
        for pull in pulls[:-1]:
            velocity = velocity + times[1] * (_STIFFNESS * (pull - path[-1]) - _DAMPING * velocity)
            path.append(path[-1] + times[1] * velocity)
        wanted = np.linspace(0, 1, samples)
        return np.column_stack([np.interp(wanted, times, each) for each in np.transpose(path)])
