"""Shaking an environment as hard as its actions allow, and watching every substep for a leak."""

from contextlib import closing
from typing import Any, NamedTuple, cast

import gymnasium as gym
import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs import Env
from guiderail.envs.liquid import Cup, in_frame
from guiderail.envs.liquid.simulation import LiquidSimulation

_BELOW_THE_RIM = 0.01  # m; any higher, and a particle could go over it within a substep


class Leaks(NamedTuple):
    """Counts of particles, summed over an episode's substeps."""

    through: int
    """From inside a cup to outside it, or back, well below its rim."""
    within: int
    """In a cup's glass, or under the floor."""
    non_finite: int
    spilled: float
    """The share that left over a rim, which shows how hard it was shaken."""


def _side(cup: Cup, points: Floats) -> Array:
    """1 inside, −1 outside, and 0 near the rim or above it."""
    return np.where(cup.holds(points), 1, -1) * (points[:, 2] < cup.height - _BELOW_THE_RIM)


def shake(env_id: str, seed: int, **options: Any) -> Leaks:
    """One episode of saturated random actions, each held for one to eight steps."""
    with closing(gym.make(env_id, **options)) as env:
        env.reset(seed=seed)
        simulation = cast(LiquidSimulation, cast(Env, env.unwrapped).simulation)
        fluid, advance, counts = simulation.fluid, simulation.fluid.advance, np.zeros(3, int)

        def local() -> list[Floats]:
            return [in_frame(simulation.pose(site), fluid.positions)[0] for site in simulation.CUPS]

        def watched(period: float, poses: Any = None) -> None:
            before = local()
            advance(period, poses)
            for cup, old, new in zip(simulation.CUPS.values(), before, local(), strict=True):
                counts[0] += np.count_nonzero(_side(cup, old) * _side(cup, new) < 0)
                counts[1] += sum(np.count_nonzero(solid.distance(new) < 0) for solid in cup.solids)
            counts[1] += np.count_nonzero(fluid.positions[..., 2] < 0)
            counts[2] += np.count_nonzero(~np.isfinite(fluid.positions + fluid.velocities).all(2))

        fluid.advance = watched  # type: ignore[method-assign]
        rng, ended = np.random.default_rng(seed), False
        while not ended:
            action = rng.choice([-1.0, 1.0], env.action_space.shape)
            ended = any(any(env.step(action)[2:4]) for _ in range(rng.integers(1, 9)))
        through, within, non_finite = counts.tolist()
        return Leaks(through, within, non_finite, simulation.signals()["spilled"].item())
