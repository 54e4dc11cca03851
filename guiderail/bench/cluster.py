"""Computing jobs on a Dask cluster that shares no disk with us."""

import os
import pickle
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

from guiderail.bench.jobs import Finished, Job
from guiderail.bench.workers import Failure, Outcomes, attempt, end_after

_JOB, _OUTCOME = "job.pickle", "outcome.pickle"


def on_cluster(jobs: Sequence[Job], address: str) -> Outcomes:
    """Dask gives a lost worker's job to another, and waits for workers if there are none."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise ValueError('--scheduler needs Dask: pip install ".[cluster]" in a clone') from None

    code = _own_code()
    with Client(address, set_as_default=False) as client:
        futures = {client.submit(_attempt_with, code, job, pure=False): job for job in jobs}
        for future in as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:  # its workers kept dying, or lack a package
                outcome = Failure.of(error)
            future.release()
            yield futures[future], outcome


def _own_code() -> dict[str, bytes]:
    """By relative path, the modules and packages that were imported from the current folder."""
    here, files = Path.cwd(), []
    for name, module in list(sys.modules.items()):
        if "." in name or name == "guiderail" or not (spec := getattr(module, "__spec__", None)):
            continue
        if spec.origin == str(here / f"{name}.py"):
            files.append(Path(spec.origin))
        elif str(here / name) in (spec.submodule_search_locations or ()):
            files += (here / name).rglob("*.py")
    return {path.relative_to(here).as_posix(): path.read_bytes() for path in files}


def _attempt_with(code: dict[str, bytes], job: Job) -> Finished | Failure:
    """In a process of its own: Dask's threads draw from the global generators, and a worker would
    keep a module that its user has since edited. Its workers may not use `multiprocessing`.
    """
    with TemporaryDirectory() as folder:
        for name, text in (code | {_JOB: pickle.dumps(job)}).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(text)
        with Popen([sys.executable, "-P", "-m", __name__], stdin=PIPE, cwd=folder) as process:
            if process.wait():
                return Failure.died(process.returncode)
        return pickle.loads(Path(folder, _OUTCOME).read_bytes())


if __name__ == "__main__":
    end_after(partial(os.read, 0, 1))  # which returns when the worker is gone
    Path(_OUTCOME).write_bytes(pickle.dumps(attempt(pickle.loads(Path(_JOB).read_bytes()))))
