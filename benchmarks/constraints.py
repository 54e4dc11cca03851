"""Constraint learning's speed and memory, as ratios within one run. Exits non-zero on a miss."""

import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from timeit import repeat

import numpy as np

from guiderail.agents.constraints import learn_constraint, null_space_projection
from guiderail.arrays import Floats


def motion(count: int, size: int, rank: int, *, faults: bool) -> Floats:
    rng = np.random.default_rng(0)
    velocities = rng.normal(size=(count, size)) @ null_space_projection(
        rng.normal(size=(rank, size))
    )
    if faults:
        velocities += 0.05 * rng.normal(size=velocities.shape)
        velocities[::5] = 10 * rng.normal(size=velocities[::5].shape)
    return velocities


def ratio(first: Callable[[], object], second: Callable[[], object], calls: int) -> float:
    """The best time of `first` over that of `second`, measured in turns."""
    turns = [
        [repeat(each, number=calls, repeat=1)[0] for each in (first, second)] for _ in range(5)
    ]
    best = np.min(turns, axis=0)
    return best[0] / best[1]


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    small = motion(50, 9, 1, faults=False)
    exact = partial(learn_constraint, small, method="eigen")
    rows = [
        (
            "eigen at Q = 9, n = 50, over a bare eigh",
            ratio(exact, lambda: np.linalg.eigh(small.T @ small), 2000),
            10,
        )
    ]
    large = motion(1_000_000, 30, 3, faults=True)
    for method in ("robust", "eigen", "descent"):
        whole, quarter = (
            partial(learn_constraint, part, method=method) for part in (large, large[:250_000])
        )
        rows.append(
            (
                f"{method}: peak memory at n = 1,000,000, over the input's",
                1 + peak_bytes(whole) / large.nbytes,
                4,
            )
        )
        rows.append(
            (f"{method}: time at n = 1,000,000, over that at 250,000", ratio(whole, quarter, 1), 6)
        )
    for label, measured, most in rows:
        print(f"{label}: {measured:.2f} (target: at most {most})")
    sys.exit(any(measured > most for _, measured, most in rows))


if __name__ == "__main__":
    main()
