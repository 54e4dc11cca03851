"""`bench` as a user starts it: in a process of its own, with an agent from the current folder."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

import guiderail
from guiderail.agents.core.checkpoint import read_checkpoint
from guiderail.bench.running.results import read_results

pytestmark = pytest.mark.slow


AGENTS = """
import os, random, signal, time
from pathlib import Path
import numpy as np, psutil
from guiderail.agents import Agent
from helper import GAIN

def first(name):
    '''Whether no run has asked this before.'''
    mark = Path(os.environ["MARKS"], name)
    return not mark.exists() and not mark.write_text(str(os.getpid())) is None

class Careless(Agent):
    '''Draws from the global generators.'''
    def act(self, observations, starting):
        return GAIN * random.random() * np.random.normal(size=(len(observations), 1))

class Raising(Careless):
    def fit(self, training):
        raise RuntimeError("no luck")

class Dying(Careless):
    def fit(self, training):
        if first("died"):
            os.kill(os.getpid(), signal.SIGKILL)

class Unplugging(Careless):
    def fit(self, training):
        if first("died"):
            assert "worker" in psutil.Process().parent().cmdline()
            psutil.Process().parent().kill()
            time.sleep(600)

class Editing(Careless):
    def explain(self):
        Path("late.py").write_text("GAIN = 5.0\\n")
        import late
        return late.GAIN

class Slow(Careless):
    def fit(self, training):
        if self.problem.seed == 1 and first("asleep"):
            time.sleep(600)
"""
BENCH = [sys.executable, "-m", "guiderail", "bench", "pendulum", "--quick"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    (folder / "mine.py").write_text(AGENTS)
    (folder / "helper.py").write_text("GAIN = 1.0\n")
    monkeypatch.setenv("MARKS", str(tmp_path))
    monkeypatch.chdir(folder)
    return folder


def bench(arguments):
    return subprocess.run(BENCH + arguments.split(), capture_output=True, text=True, timeout=300)


def contents(folder):
    """Everything that is stored, but for timings. Reading it shows that it is whole."""
    results = read_results([folder])
    for checkpoint in folder.rglob("*.npz"):
        read_checkpoint(checkpoint)
    assert len([path for path in folder.rglob("*") if path.is_file()]) == 2 * len(results)
    return {
        p.relative_to(folder): r.model_dump(exclude={"fit_seconds"}) for p, r in results.items()
    }


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def started(command, **options):
    with subprocess.Popen(command, start_new_session=True, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def cluster(folder, **options):
    """A scheduler and two workers on loopback, in a folder that has none of the user's files."""
    folder.mkdir()
    dask, card = [sys.executable, "-m", "dask"], folder / "scheduler.json"
    local = (
        f"--host 127.0.0.1 --dashboard-address 127.0.0.1:0 --no-dashboard --scheduler-file {card}"
    )
    worker = [*dask, "worker", *local.split(), "--nthreads", "2", "--no-nanny"]
    scheduler = [*dask, "scheduler", *local.split(), "--port", "0"]
    with (
        started(scheduler, cwd=folder),
        started(worker, cwd=folder, **options),
        started(worker, cwd=folder, **options),
    ):
        until(lambda: card.exists() and card.read_text().endswith("}"))
        yield json.loads(card.read_text())["address"]


def test_one_worker_two_and_dask_agree_even_when_a_worker_is_lost(home, tmp_path):
    rows = "--agent mine:Careless --agent mine:Unplugging --agent bc"
    with cluster(tmp_path / "elsewhere") as address:
        done = bench(f"{rows} --scheduler {address} --out dask")
        assert done.returncode == 0, done.stderr
        assert (tmp_path / "died").exists()
        assert not list((tmp_path / "elsewhere").rglob("seed-*"))
        for name in ("my_tool.py", "button.xml", "finger.xml"):
            shutil.copy(Path(__file__).parents[2] / "examples" / name, home)
        own = bench(f"my_tool:BUTTON --agent expert --scheduler {address} --out own")
        assert own.returncode == 0, own.stderr
        assert "Kept 2" in bench("my_tool:BUTTON --agent expert --out own").stderr
        for options in ("--out one", "--out two --workers 2"):
            assert bench(f"{rows} {options}").returncode == 0
        assert len(contents(home / "one")) == 3
        assert contents(home / "one") == contents(home / "two") == contents(home / "dask")


def test_a_dask_worker_at_another_commit_is_refused(home, tmp_path):
    other = tmp_path / "other/guiderail"
    shutil.copytree(Path(guiderail.__file__).parent, other, ignore=shutil.ignore_patterns("*.nb?"))
    with (other / "tasks/pendulum.py").open("a") as file:
        file.write("MAX_TORQUE = 1\n")
    with cluster(tmp_path / "elsewhere", env=os.environ | {"PYTHONPATH": str(other.parent)}) as at:
        done = bench(f"--agent expert --scheduler {at}")
    assert (done.returncode, "install the same commit" in done.stderr) == (1, True)
    assert not list(home.rglob("seed-*"))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_file_that_is_saved_during_a_run_changes_neither_it_nor_its_digest(home, workers):
    (home / "late.py").write_text("GAIN = 0.0\n")
    assert bench(f"--agent mine:Editing --seeds 3 --workers {workers}").returncode == 0
    results = contents(home / "runs").values()
    assert {result["explanation"] for result in results} == {"0.0"}
    assert "file changed" in bench("--agent mine:Editing").stderr
    (home / "late.py").write_text("GAIN = 0.0\n")
    assert "Kept 3" in bench("--agent mine:Editing --seeds 3").stderr


def test_a_failure_costs_only_its_own_run_and_is_named(home):
    done = bench("--agent mine:Dying --agent mine:Raising --agent zero --workers 2")
    summary = done.stderr[done.stderr.index("2 of 3 run(s) did not finish") :]
    assert done.returncode == 1
    assert "mine:Raising, seed 0: RuntimeError: no luck" in summary
    assert "mine:Dying, seed 0: its worker died" in summary
    assert [result["agent"] for result in contents(home / "runs").values()] == ["zero"]


@pytest.mark.parametrize(("how", "workers"), [("kill", 2), ("interrupt", 2), ("interrupt", 1)])
def test_after_a_stop_the_same_command_finishes(home, tmp_path, how, workers):
    arguments, first = (
        f"--agent mine:Slow --seeds 2 --workers {workers}",
        home / "runs/pendulum/mine.Slow/seed-0.json",
    )
    # A shell starts background jobs with Ctrl-C ignored.
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    with started(BENCH + arguments.split(), stderr=subprocess.PIPE, **listening) as process:
        until(lambda: first.exists() and (tmp_path / "asleep").exists())
        time.sleep(0.2)
        children = psutil.Process(process.pid).children()
        if how == "kill":
            process.kill()
            first.with_name(f".draft-{process.pid}-seed-1.json").write_text('{"format": 1, "ta')
        else:
            os.killpg(process.pid, signal.SIGINT)
            assert "mine:Slow, seed 1: not finished" in process.communicate(timeout=60)[1]
            assert process.returncode == 130
    until(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))
    written = first.stat().st_mtime_ns
    assert bench(arguments).returncode == 0
    assert len(contents(home / "runs")) == 2
    assert first.stat().st_mtime_ns == written
