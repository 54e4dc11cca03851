"""`check_task` finds each fault that is planted in a sound task, and no other."""

import importlib
import random
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.tasks import TASKS
from guiderail.tasks.core.conformance import CHECKS


@pytest.fixture(scope="module")
def example():
    """The example's module, registered for these tests alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "examples")
        yield importlib.import_module("my_environment")
    del sys.modules["my_environment"], TASKS["puck"], gym.registry["mine/Puck-v0"]


def after(name, change):
    """A fault: the method `name` runs, and `change(self, its answer, *arguments)` answers."""

    def plant(patch, kind):
        sound = getattr(kind, name)
        patch.setattr(kind, name, lambda self, *given: change(self, sound(self, *given), *given))

    return plant


def nudge(self, ids, by):
    self.physics.qpos[ids, 0] += by


def drift(self, _, actions):
    self.age = getattr(self, "age", 0) + 1
    self.physics.qvel[:] += 1e-6 * self.age


def delay(self, readings):
    return readings | {"speed": self._speeds[:, :1]}


FAULTS = {
    "the seed decides": after(
        "_start", lambda self, _, ids: nudge(self, ids, 0.01 * random.random())
    ),
    "a used environment equals a new one": after("_advance", drift),
    "copies continue identically": after("_advance", drift),
    "an episode does not depend on its batch": after(
        "_start", lambda self, _, ids: nudge(self, slice(None), 1e-3)
    ),
    "observations stay in their space": after(
        "_readings", lambda _, seen: seen | {"speed": np.nan * seen["speed"]}
    ),
    "every reading varies": after(
        "_readings", lambda _, seen: seen | {"position": 9 + seen["position"]}
    ),
    "no reading lags the physics": after("_readings", delay),
    "nothing returned is later overwritten": after("truth", lambda self, _: self.parameters),
    "a reset is safe and no success": after(
        "margins", lambda _, margins: {"max_speed": margins["max_speed"] - 1}
    ),
    "doing nothing fails": after("success", lambda self, _: self.steps > 9),
    "reward follows the action": after(
        "reward_terms", lambda self, _: {"time": -np.ones(self.size)}
    ),
    "finishing is paid once": after("first_success", lambda self, _: self.success()),
    "the expert succeeds safely": after("_start", lambda self, _, ids: nudge(self, ids, 1.0)),
    "the specification has every limit": after(
        "margins", lambda self, margins: margins | {"edge": 1 - self.physics.qpos[:, 0]}
    ),
}


def test_the_example_passes_every_check(example):
    assert guiderail.check_task("puck") == dict.fromkeys(CHECKS, "passed")


@pytest.mark.parametrize("check", FAULTS)
@pytest.mark.filterwarnings("ignore::UserWarning")  # Gymnasium's own checker sees some too
def test_a_planted_fault_is_found_unless_it_is_declared(example, check, monkeypatch):
    FAULTS[check](monkeypatch, example.Puck)
    with pytest.raises(guiderail.ConformanceError, match=f"1 check.*\n- {check}: "):
        guiderail.check_task(example.PUCK, [check])
    monkeypatch.setattr(example.Puck, "DEPARTURES", {check: "on purpose"})
    assert guiderail.check_task(example.PUCK, [check]) == {check: "skipped: on purpose"}


def test_a_task_of_four_fields_skips_what_it_lacks(example):
    bare = guiderail.Task(
        name="bare", summary="", env_id="mine/Puck-v0", budget=example.PUCK.budget
    )
    skipped = {name for name, verdict in guiderail.check_task(bare).items() if verdict != "passed"}
    assert skipped == {
        "finishing is paid once",
        "the expert succeeds safely",
        "the specification has every limit",
    }


def test_the_manual_names_every_check():
    page = (Path(__file__).parents[2] / "docs/your-task.md").read_text("utf-8")
    assert all(f"`{name}`" in page for name in CHECKS)
