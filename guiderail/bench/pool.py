"""Running an experiment's trials, or a site's clips, on all cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

from guiderail.envs.core.vector import usable_cores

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
    with ProcessPoolExecutor(usable_cores(), get_context("spawn")) as pool:
        for outcome in map(run, trials) if quick else pool.map(run, trials):
            outcomes.append(outcome)
            progress(len(outcomes) / len(trials))
    return outcomes
