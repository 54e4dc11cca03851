"""Running an experiment's trials, or a site's clips, on all cores."""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

from guiderail.envs.core.vector import usable_cores

MOST_PROCESSES = 61 if sys.platform == "win32" else 1024
"""Windows cannot wait for more at once."""

Trial = TypeVar("Trial")
Outcome = TypeVar("Outcome")


def in_parallel(
    run: Callable[[Trial], Outcome],
    trials: Sequence[Trial],
    progress: Callable[[float], None],
    quick: bool = False,
) -> list[Outcome]:
    """`quick` trials stay in this process, since new ones would spend as long on their imports."""
    outcomes = []
    with ProcessPoolExecutor(min(usable_cores(), MOST_PROCESSES), get_context("spawn")) as pool:
        for outcome in map(run, trials) if quick else pool.map(run, trials):
            outcomes.append(outcome)
            progress(len(outcomes) / len(trials))
    return outcomes
