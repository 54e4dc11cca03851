"""Choosing a pour in the internal model."""

from collections.abc import Callable, Sequence

import numpy as np

from guiderail.agents.liquids.calibration import COARSE_PARTICLES
from guiderail.agents.liquids.inference import MOST_SIMULATIONS
from guiderail.agents.liquids.pouring import Outcome, Pour, simulate_pour
from guiderail.agents.liquids.search import minimise
from guiderail.arrays import Floats
from guiderail.envs.liquid import Liquid
from guiderail.envs.pour.environment import DOSE, FINISHING, PER_SHARE

GENTLEST, BOLDEST = Pour(speed=0.6, distance=0.005), Pour(speed=1.4, distance=0.035)
_AIM = 0.5  # of the liquid: halfway from enough to overflowing, since the model may err either way


def off_the_aim(outcome: Outcome) -> float:
    return abs(outcome.poured - _AIM) + 2 * outcome.spill


def lost_return(outcome: Outcome) -> float:
    """What Pour-v0's return falls short of a perfect pour's by."""
    short = max(DOSE - outcome.poured, 0.0)
    return PER_SHARE * (short + outcome.spill) + FINISHING * (short > 0)


def best_pour(
    liquids: Sequence[Liquid],
    loss: Callable[[Outcome], float] = off_the_aim,
    *,
    trials: int = 20,
    particles: int = COARSE_PARTICLES,
    seed: int = 0,
) -> tuple[Pour, list[Outcome]]:
    """The pour of least mean `loss` over some liquids, and what the model expects of it in each."""
    if not liquids or not 2 <= trials <= MOST_SIMULATIONS:
        raise ValueError(f"it takes a liquid, and from 2 to {MOST_SIMULATIONS} trials")
    tried: list[tuple[Pour, list[Outcome]]] = []

    def mean_loss(point: Floats) -> float:
        pour = Pour(*(np.array(GENTLEST) + point * np.subtract(BOLDEST, GENTLEST)).tolist())
        tried.append((pour, [simulate_pour(liquid, pour, particles) for liquid in liquids]))
        return float(np.mean([loss(outcome) for outcome in tried[-1][1]]))

    return tried[minimise(mean_loss, 2, trials, seed)[1].argmin()]
