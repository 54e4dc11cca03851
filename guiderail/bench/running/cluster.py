"""Computing jobs on a Dask cluster that shares no disk with us."""

import os
import pickle
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from guiderail import sources
from guiderail.bench.running.workers import Outcomes, RunFailure, Work, attempt, end_after

_JOB, _OUTCOME = "job.pickle", "outcome.pickle"


def on_cluster(works: Sequence[Work], address: str, data: Sequence[Path]) -> Outcomes:
    """Dask gives a lost worker's job to another, and waits for workers if there are none.

    The user's code goes with each, and those of the `data` files that are under the current folder.
    """
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise ValueError('--scheduler needs Dask: pip install ".[cluster]" in a clone') from None

    code = _own_files(data)
    with Client(address, set_as_default=False) as client:
        futures = {
            client.submit(_attempt_with, code, sources.pins(), work, pure=False): index
            for index, work in enumerate(works)
        }
        for future in as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:  # its workers kept dying, or lack a package
                outcome = RunFailure.of(error)
            future.release()
            yield futures[future], outcome


def _own_files(data: Sequence[Path]) -> dict[str, bytes]:
    """By relative path, with the modules and packages that came from the current folder."""
    here = Path.cwd()
    files = [path for path in data if path.is_relative_to(here)]
    # The pinned ones include those that only a function imports.
    for name in {module.split(".")[0] for module in [*sys.modules, *sources.pins()[0]]}:
        spec = (
            getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
        )
        if name == "guiderail" or not spec:
            continue
        if spec.origin == str(here / f"{name}.py"):
            files.append(Path(spec.origin))
        elif str(here / name) in (spec.submodule_search_locations or ()):
            files += (here / name).rglob("*.py")
    return {path.relative_to(here).as_posix(): path.read_bytes() for path in files}


def _attempt_with(code: dict[str, bytes], pins: sources.Pins, work: Work) -> Any:
    """In a process of its own: Dask's threads draw from the global generators, and a worker would
    keep a module that its user has since edited. Its workers may not use `multiprocessing`.
    """
    with TemporaryDirectory() as folder:
        for name, text in (code | {_JOB: pickle.dumps((pins, work))}).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(text)
        command = [sys.executable, "-P", "-m", __name__, str(os.getpid())]
        with Popen(command, stdin=DEVNULL, cwd=folder) as process:
            if process.wait():
                return RunFailure.died(process.returncode)
        return pickle.loads(Path(folder, _OUTCOME).read_bytes())


def _main(worker: psutil.Process) -> None:
    def outlive() -> None:
        # On Windows a thread that waits on standard input would block the loading of libraries.
        with suppress(psutil.NoSuchProcess):
            while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)

    end_after(outlive)
    pins, work = pickle.loads(Path(_JOB).read_bytes())
    sources.pin(pins)
    Path(_OUTCOME).write_bytes(pickle.dumps(attempt(work)))


if __name__ == "__main__":
    _main(psutil.Process(int(sys.argv[1])))
