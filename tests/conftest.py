import gc
import os
import subprocess
import sys

import gymnasium as gym
import pytest

from guiderail.agents.core.problem import problem_for
from guiderail.bench.running.results import Result
from guiderail.tasks import task_named


def pytest_collection_modifyitems(items):
    """The longest test goes first, so that no process is left to run it alone at the end."""
    items.sort(key=lambda item: item.path.name != "test_install.py")
    gc.freeze()  # or every full collection walks all that the tests imported


@pytest.fixture
def python(tmp_path):
    """Runs a new interpreter in an empty folder, with no display and no choice of OpenGL."""

    def run(*arguments, **variables):
        hidden = ("DISPLAY", "WAYLAND_DISPLAY", "MUJOCO_GL")
        environment = {k: v for k, v in os.environ.items() if k not in hidden} | variables
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def small_worlds(monkeypatch):
    """A fifth of the particles and of the visits, for checks that do not depend on their number."""
    for name in ("Inspect", "InspectHard"):
        monkeypatch.setitem(gym.spec(f"guiderail/{name}-v0").kwargs, "program", 1)
        monkeypatch.setattr(gym.spec(f"guiderail/{name}-v0"), "max_episode_steps", 200)
    for name in ("Stir", "Pour", "StirHard", "PourHard"):
        monkeypatch.setitem(gym.spec(f"guiderail/{name}-v0").kwargs, "particles", 300)


@pytest.fixture(scope="session")
def wipe():
    return task_named("wipe")


@pytest.fixture(scope="session")
def problem(wipe):
    return problem_for(wipe, seed=0)


@pytest.fixture
def make_result():
    def make(agent="a", seed=0, safe=(True, False), **changes):
        lists = {
            "return": [float(flag) for flag in safe],
            "cost": [float(not flag) for flag in safe],
            "success": [True] * len(safe),
            "safe_success": list(safe),
        }
        fields = {
            "task": "wipe",
            "env_id": "guiderail/Wipe-v0",
            "agent": agent,
            "seed": seed,
            "uses": [],
            "quick": False,
            "env_steps": 0,
            "demonstrations": 0,
            "fit_seconds": 0.0,
            "budget": {"steps": 10, "demonstrations": 1},
            "settings": {},
            "versions": {},
            "curve": [],
            "explanation": "",
            "splits": {"standard": lists, "shifted": lists},
            "structure": {},
        }
        return Result(**fields | changes)

    return make
