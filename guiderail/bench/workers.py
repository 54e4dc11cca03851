"""Computing jobs in this process, or in others. None of them writes a file."""

import os
import signal
import traceback
from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context, parent_process
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, TypeAlias, cast

from guiderail import sources
from guiderail.bench.jobs import Finished, Job
from guiderail.bench.pool import MOST_PROCESSES
from guiderail.bench.run import Progress


@dataclass(frozen=True)
class Failure:
    reason: str
    details: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))

    @classmethod
    def died(cls, exit_code: int) -> "Failure":
        return cls(f"its worker died, with exit code {exit_code}")


Outcomes: TypeAlias = Generator[tuple[Job, Finished | Failure], None, None]
"""In the order in which they end. Closing it stops whatever still runs."""
Listener: TypeAlias = Callable[[Job, str, float], None]
"""Hears a job's `Progress`."""


def attempt(job: Job, progress: Progress = lambda *_: None) -> Finished | Failure:
    try:
        return job.compute(progress)
    except (Exception, SystemExit) as error:
        return Failure.of(error)


def in_this_process(jobs: Sequence[Job], listener: Listener) -> Outcomes:
    for job in jobs:
        yield job, attempt(job, partial(listener, job))


def in_processes(jobs: Sequence[Job], listener: Listener, count: int) -> Outcomes:
    """A worker that dies takes only its own job with it, which a process pool cannot promise."""
    context, waiting = get_context("spawn"), deque(jobs)
    workers: dict[Any, Any] = {}
    busy: dict[Any, Job] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < min(count, MOST_PROCESSES):
                free = (pipe for pipe in workers if pipe not in busy and workers[pipe].is_alive())
                if (idle := next(free, None)) is None:
                    idle, theirs = context.Pipe()
                    workers[idle] = context.Process(target=_serve, args=(theirs, sources.pins()))
                    workers[idle].start()
                    theirs.close()
                busy[idle] = waiting.popleft()
                idle.send(busy[idle])
            for pipe in wait(list(busy)):
                message = _receive(pipe, workers[pipe])
                if isinstance(message, Finished | Failure):
                    yield busy.pop(pipe), message
                else:
                    listener(busy[pipe], *message)
    finally:
        for pipe, worker in workers.items():
            worker.kill()
            worker.join()
            pipe.close()


def _receive(pipe: Any, worker: Any) -> Any:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        worker.join()
        return Failure.died(worker.exitcode)


def _serve(pipe: Connection, pins: sources.Pins) -> None:
    sources.pin(pins)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    end_after(cast(BaseProcess, parent_process()).join)
    told: tuple[str, float] | None = None

    def tell(stage: str, share: float) -> None:
        nonlocal told
        if told != (told := (stage, round(share, 2))):
            pipe.send(told)

    while True:
        pipe.send(attempt(pipe.recv(), tell))


def end_after(waiting: Callable[[], Any]) -> None:
    """End this process when `waiting` returns, so that it does not outlive a killed parent."""

    def watch() -> None:
        waiting()
        os._exit(1)

    Thread(target=watch, daemon=True).start()
