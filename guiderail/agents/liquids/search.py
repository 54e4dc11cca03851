"""Bayesian optimisation of a costly function on the unit box."""

from collections.abc import Callable

import numpy as np
from bayes_opt import BayesianOptimization, acquisition
from scipy.stats import qmc
from sklearn.gaussian_process.kernels import Matern

from guiderail.arrays import Floats

_EXPLORING = 0.4  # the share of the evaluations that are spread evenly before any is chosen


def minimise(
    loss: Callable[[Floats], float], dimensions: int, evaluations: int, seed: int
) -> tuple[Floats, Floats]:
    """The points that were tried, (evaluations, dimensions), and their losses."""
    optimiser = BayesianOptimization(
        None,
        {f"x{axis}": (0.0, 1.0) for axis in range(dimensions)},
        acquisition.UpperConfidenceBound(kappa=1.5),
        random_state=seed,
        verbose=0,
        allow_duplicate_points=True,
    )
    # Left to itself, the length scale collapses at a kink. The noise is that of a splash.
    smooth = Matern([0.5] * dimensions, (0.15, 3.0), nu=2.5)
    optimiser.set_gp_params(kernel=smooth, alpha=1e-3, n_restarts_optimizer=0)
    design = qmc.LatinHypercube(dimensions, scramble=False, optimization="random-cd", rng=seed)
    points, losses = list(design.random(max(2, round(_EXPLORING * evaluations)))), []
    for trial in range(evaluations):
        if trial == len(points):
            points.append(_suggestion(optimiser, points))
        losses.append(loss(points[trial]))
        optimiser.register(points[trial], -losses[-1])
    return np.array(points), np.array(losses)


def _suggestion(optimiser: BayesianOptimization, tried: list[Floats]) -> Floats:
    """The library's next point, or a random one if that would teach nothing new."""
    point = optimiser.space.params_to_array(optimiser.suggest())
    repeats = np.abs(np.array(tried) - point).max(axis=1).min() < 1e-3
    return optimiser.space.params_to_array(optimiser.random_sample()[0]) if repeats else point
