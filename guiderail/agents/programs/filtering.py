"""A particle filter over switching proportional laws. Each particle is a goal and a gain."""

import numpy as np
from scipy.special import softmax

from guiderail.agents.programs.laws import Motion, Segment, change_points
from guiderail.agents.programs.priors import Prior

MAX_PARTICLES = 100_000
_SWITCH = 0.1  # the chance that the law changes, at each step
_GOAL_JITTER, _GAIN_JITTER = 0.01, 0.05  # rad, and relative


def filter_laws(
    motion: Motion,
    prior: Prior,
    *,
    particles: int = 50,
    gains: tuple[float, float] = (0.5, 5.0),
    seed: int = 0,
) -> list[Segment]:
    """Follow the law by sequential importance resampling, and cut the motion where it changes.

    At each step half of the particles are jittered. The rest are drawn anew, the goal from `prior`
    and the gain log-uniformly from `gains`, in 1/s. A segment's goal is the posterior mean at its
    last step, when the filter has seen all of it.
    """
    if not 2 <= particles <= MAX_PARTICLES:
        raise ValueError(f"particles must be from 2 to {MAX_PARTICLES:,}, got {particles}")
    if not 0 < gains[0] <= gains[1] < np.inf:
        raise ValueError(f"gains must be a positive (low, high), got {gains}")
    generator, kept = np.random.default_rng(seed), particles // 2
    fresh, (low, high) = particles - kept, np.log(gains)
    log_prior = np.log(np.repeat([(1 - _SWITCH) / kept, _SWITCH / fresh], [kept, fresh]))
    goals, log_gains = prior(0, kept, generator), generator.uniform(low, high, kept)
    beliefs = np.empty_like(motion.angles)
    for step in range(len(motion)):
        goals = np.vstack([generator.normal(goals, _GOAL_JITTER), prior(step, fresh, generator)])
        log_gains = np.r_[
            generator.normal(log_gains, _GAIN_JITTER), generator.uniform(low, high, fresh)
        ]
        weights = softmax(log_prior - motion.misfits(goals, np.exp(log_gains), step) / 2)
        beliefs[step] = weights @ goals
        survivors = generator.choice(particles, kept, p=weights)
        goals, log_gains = goals[survivors], log_gains[survivors]
    return change_points(motion, beliefs)
