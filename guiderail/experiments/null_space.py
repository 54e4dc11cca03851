"""The experiment of Manavalan and Howard, "Learning Null Space Projections Fast" (ESANN 2017).

One random constraint in Q = 2 to 9 dimensions is learned from 50 noise-free velocities, with its
rank given, and scored on 50 more states.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from guiderail.agents.constraints import (
    METHODS,
    learn_constraint,
    nppe,
    null_space_projection,
    principal_angles,
)
from guiderail.agents.constraints.solvers import check_grid, unit_vectors
from guiderail.arrays import Floats
from guiderail.bench.reporting.tables import Table

SIZES = range(2, 10)
TRIALS = 50
_SAMPLES = 50
_STYLES = {
    "descent": {"color": "#1f6fb2", "marker": "o"},
    "grid": {"color": "#e07b1a", "marker": "s"},
    "eigen": {"color": "#2a9d5c", "marker": "D"},
    "robust": {"color": "#8a4fbf", "marker": "x", "linestyle": "--"},
}

Scores = dict[tuple[str, str], dict[int, Floats]]
"""By policy and method, then Q: (trials, 3) of NPPE, degrees from the true row, and seconds."""


def linear_policy(states: Floats, rng: np.random.Generator) -> Floats:
    """π = −L·(x − x*). The paper leaves L and x* open: here L = I + MMᵀ/Q, M Gaussian."""
    size = states.shape[1]
    mix = rng.normal(size=(size, size))
    return -(states - rng.uniform(-1, 1, size)) @ (np.eye(size) + mix @ mix.T / size)


def sinusoidal_policy(states: Floats, rng: np.random.Generator) -> Floats:
    """πᵢ = π·i·∏ sin xⱼ for odd i, and π·i·∏ cos xⱼ for even i, over j < Q."""
    index = np.arange(1, states.shape[1] + 1)
    sines, cosines = (wave(states[:, :-1]).prod(axis=1, keepdims=True) for wave in (np.sin, np.cos))
    return np.pi * index * np.where(index % 2, sines, cosines)


POLICIES = {"linear": linear_policy, "sinusoidal": sinusoidal_policy}


def trial(policy: str, method: str, size: int, seed: int) -> tuple[float, float, float]:
    """NPPE, degrees from the true row, and seconds. Every method gets the same data for a seed."""
    rng = np.random.default_rng([seed, size])
    row = unit_vectors(rng.uniform(0, np.pi, (1, size - 1)))
    projection = null_space_projection(row)
    training, test = np.split(POLICIES[policy](rng.uniform(-2, 2, (2 * _SAMPLES, size)), rng), 2)
    started = time.perf_counter()
    learned = learn_constraint(training @ projection, method=method, rank=1)
    seconds = time.perf_counter() - started
    angle = np.degrees(principal_angles(row, learned.rows)[0])
    return nppe(test, projection, learned.projection), angle, seconds


def experiment(trials: int, progress: Callable[[float], None]) -> Scores:
    scores: Scores = defaultdict(dict)
    cases = list(product(POLICIES, METHODS, SIZES))
    for done, (policy, method, size) in enumerate(cases, start=1):
        if method != "grid" or _grid_fits(size):
            results = [trial(policy, method, size, seed) for seed in range(trials)]
            scores[policy, method][size] = np.array(results)
        progress(done / len(cases))
    return scores


def _grid_fits(size: int) -> bool:
    try:
        check_grid(size)
    except ValueError:
        return False
    return True


def reproduce(quick: bool, progress: Callable[[float], None]) -> tuple[list[Table], Figure]:
    scores = experiment(2 if quick else TRIALS, progress)

    def table(title: str, policy: str, cell: Callable[[Floats], str]) -> Table:
        columns = [scores[policy, method] for method in _STYLES]
        rows = [
            [str(size), *(cell(each[size]) if size in each else "too large" for each in columns)]
            for size in SIZES
        ]
        return Table(title, ["Q", *_STYLES], rows)

    def error(results: Floats) -> str:
        return "{:.0e} / {:.1f}°".format(*results.mean(axis=0))

    tables = [table(f"{p.capitalize()} policy: mean NPPE / angle", p, error) for p in POLICIES]
    tables.append(
        table(
            "Median milliseconds, linear policy",
            "linear",
            lambda results: f"{1000 * np.median(results[:, 2]):.2f}",
        )
    )
    return tables, _figure(scores)


def _figure(scores: Scores) -> Figure:
    figure = Figure((11, 6.6), layout="constrained")
    grid = figure.subplots(2, 3, sharex=True, sharey="col")
    for (error, angle, duration), policy in zip(grid, POLICIES, strict=True):
        for method, style in _STYLES.items():
            by_size = scores[policy, method]
            results = np.array(list(by_size.values()))
            series = (
                results[..., 0].mean(1),
                results[..., 1].mean(1),
                np.median(results[..., 2], 1),
            )
            for axes, values in zip((error, angle, duration), series, strict=True):
                axes.plot(list(by_size), values, label=method, markersize=4, **style)
        reported = (5e-4, 2e-3) if policy == "linear" else (0.01, 0.08)
        error.axhspan(*reported, color="0.5", alpha=0.35, linewidth=0, label="the paper's descent")
        duration.plot(9, 5, "*", color="0.4", markersize=10)
        error.set(yscale="log", title=f"Error, {policy} policy", ylabel="mean NPPE")
        angle.set(title="Angle to the true constraint", ylabel="mean degrees")
        duration.set(yscale="log", title="Time (★: the paper's longest)", ylabel="median seconds")
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    for axes in grid[-1]:
        axes.set(xlabel="dimensions Q", xticks=SIZES)
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False
    )
    return figure
