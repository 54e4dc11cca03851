"""Where the particle filter looks for the next goal."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from guiderail.agents.programs.laws import Motion
from guiderail.agents.programs.rig import Rig
from guiderail.arrays import Floats

Prior: TypeAlias = Callable[[int, int, np.random.Generator], Floats]
"""From a step, a count and a generator, to so many goals, (count, joints)."""

_BEYOND = 0.1  # rad


def flat_prior(motion: Motion) -> Prior:
    """Anywhere within the range that each joint covered."""
    low, high = motion.angles.min(axis=0), motion.angles.max(axis=0)
    return lambda step, count, generator: generator.uniform(low, high, (count, len(low)))


def upcoming_prior(motion: Motion, horizon: int = 15) -> Prior:
    """The poses of the next `horizon` steps. It needs no pictures."""
    return lambda step, count, generator: generator.choice(
        motion.angles[step : step + horizon + 1], count
    )


def saliency_prior(motion: Motion, saliency: Floats, rig: Rig) -> Prior:
    """Poses above what a network attends to, by its `saliency`, (steps, height, width).

    The arm draws most of that attention, but it moves: a pixel counts by the square of its median
    over the steps. Poses are near the range that each joint covered, and as high as the tool was
    in the slower half of the motion.
    """
    if saliency.ndim != 3 or len(saliency) != len(motion):
        raise ValueError(f"saliency must be ({len(motion)}, height, width), got {saliency.shape}")
    speeds, size = np.linalg.norm(motion.velocities, axis=1), saliency.shape[1:]
    height = np.median(rig.tool_position(motion.angles[speeds <= np.median(speeds)])[:, 2]).item()
    pixels = np.indices(size, float).reshape(2, -1).T
    poses = rig.pose(rig.on_table(pixels, size), height)
    low, high = motion.angles.min(axis=0) - _BEYOND, motion.angles.max(axis=0) + _BEYOND
    near = np.all((low <= poses) & (poses <= high), axis=1)
    if not near.any():
        raise ValueError("the arm was never over what the camera sees; check the rig")
    shares = saliency.reshape(len(motion), -1)[:, near] + 1e-30
    shares /= shares.sum(axis=1, keepdims=True)
    weights = np.median(shares, axis=0).astype(float) ** 2
    candidates, chances = pixels[near], weights / weights.sum()

    def draw(step: int, count: int, generator: np.random.Generator) -> Floats:
        chosen = generator.choice(candidates, count, p=chances)
        places = rig.on_table(chosen + generator.uniform(-0.5, 0.5, chosen.shape), size)
        return rig.pose(places, height)

    return draw
