"""Spreading a batch over threads, for kernels that release the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def share(work: Callable[[int, int], None], jobs: int, threads: int) -> None:
    """Call `work(job, thread)` for each job, on whichever thread is free.

    The threads end with the call, so that a fork inherits none.
    """
    waiting = iter(range(jobs))

    def drain(thread: int) -> None:
        for job in waiting:
            work(job, thread)

    if threads == 1:
        drain(0)
        return
    with ThreadPoolExecutor(threads - 1) as pool:
        helpers = pool.map(drain, range(1, threads))
        drain(0)
        list(helpers)
