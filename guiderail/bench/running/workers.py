"""Doing work in this process, or in others."""

import os
import signal
import sys
import traceback
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from multiprocessing import get_context, parent_process
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

from guiderail import sources
from guiderail.envs.core.vector import usable_cores

MOST_PROCESSES = 61 if sys.platform == "win32" else 1024
"""Windows cannot wait for more at once."""

Item = TypeVar("Item")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class RunFailure:
    reason: str
    details: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "RunFailure":
        return cls(f"{type(error).__name__}: {error}", "".join(traceback.format_exception(error)))

    @classmethod
    def died(cls, exit_code: int) -> "RunFailure":
        return cls(f"its worker died, with exit code {exit_code}")


Progress: TypeAlias = Callable[[str, float], None]
"""Is called with the name of a stage, and the share of it that is done."""
Work: TypeAlias = Callable[[Progress], Any]
Outcomes: TypeAlias = Generator[tuple[int, Any], None, None]
"""Each work's index, and its answer or `RunFailure`, in the order in which they end. Closing it
stops whatever still runs."""
Listener: TypeAlias = Callable[[int, str, float], None]
"""`Progress`, after the work's index."""


class _Advance(NamedTuple):
    stage: str
    share: float


def attempt(work: Work, progress: Progress = lambda *_: None) -> Any:
    try:
        return work(progress)
    except (Exception, SystemExit) as error:
        return RunFailure.of(error)


def in_this_process(works: Iterable[Work], listener: Listener) -> Outcomes:
    for index, work in enumerate(works):
        yield index, attempt(work, partial(listener, index))


def in_processes(works: Iterable[Work], listener: Listener, count: int) -> Outcomes:
    """A worker that dies takes only its own work with it, which a process pool cannot promise.

    Each work is taken only when a worker is free for it.
    """
    context, waiting = get_context("spawn"), enumerate(works)
    workers: dict[Any, Any] = {}
    busy: dict[Any, int] = {}
    try:
        while True:
            for index, work in islice(waiting, min(count, MOST_PROCESSES) - len(busy)):
                free = (pipe for pipe in workers if pipe not in busy and workers[pipe].is_alive())
                if (idle := next(free, None)) is None:
                    idle, theirs = context.Pipe()
                    workers[idle] = context.Process(target=_serve, args=(theirs, sources.pins()))
                    workers[idle].start()
                    theirs.close()
                busy[idle] = index
                idle.send(work)
            if not busy:
                return
            for pipe in wait(list(busy)):
                message = _receive(pipe, workers[pipe])
                if isinstance(message, _Advance):
                    listener(busy[pipe], *message)
                else:
                    yield busy.pop(pipe), message
    finally:
        for pipe, worker in workers.items():
            worker.kill()
            worker.join()
            pipe.close()


def in_parallel(
    run: Callable[[Item], Answer],
    items: Sequence[Item],
    progress: Callable[[float], None],
    quick: bool = False,
) -> list[Answer]:
    """`map` on all cores. If `quick` it stays here, as new processes would be as slow to start."""
    works = [partial(_apply, run, item) for item in items]
    count, answers = usable_cores(), dict[int, Answer]()
    outcomes = in_this_process(works, _ignore) if quick else in_processes(works, _ignore, count)
    with closing(outcomes):
        for index, answer in outcomes:
            if isinstance(answer, RunFailure):
                raise RuntimeError(answer.details or answer.reason)
            answers[index] = answer
            progress(len(answers) / len(items))
    return [answers[index] for index in range(len(items))]


def _apply(run: Callable[[Item], Answer], item: Item, _: Progress) -> Answer:
    return run(item)


def _ignore(*_: Any) -> None:
    pass


def _receive(pipe: Any, worker: Any) -> Any:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        worker.join()
        return RunFailure.died(worker.exitcode)


def _serve(pipe: Connection, pins: sources.Pins) -> None:
    sources.pin(pins)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    end_after(cast(BaseProcess, parent_process()).join)
    told: _Advance | None = None

    def tell(stage: str, share: float) -> None:
        nonlocal told
        if told != (told := _Advance(stage, round(share, 2))):
            pipe.send(told)

    while True:
        pipe.send(attempt(pipe.recv(), tell))


def end_after(waiting: Callable[[], Any]) -> None:
    """End this process when `waiting` returns, so that it does not outlive a killed parent."""

    def watch() -> None:
        waiting()
        os._exit(1)

    Thread(target=watch, daemon=True).start()
