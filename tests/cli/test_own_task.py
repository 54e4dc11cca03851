"""A user's task under every command, and one line when it lacks something."""

import json
import re
import shutil
import sys
from pathlib import Path

import imageio.v3 as iio
import pytest
from pytest import approx

import guiderail

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
PUCK, WEIGHER = "my_environment:PUCK", "--agent my_environment:Weigher"
VARIANTS = """
from dataclasses import replace
import numpy as np
from gymnasium.spaces import Discrete
from guiderail import Budget, Expert, Gauge, Simulation, Task, register_task
from guiderail.envs import register
from my_environment import PUCK, Puck, knowing_the_mass

class Plain(Puck):
    '''No limit, and keys in its truth that our own tasks' overlays read.'''
    def margins(self): return {}
    def truth(self): return dict.fromkeys(["plan", "mode", "viscosity", "in_peel"], self.steps / 2)

class Stepped(Puck):
    def __init__(self, **options):
        super().__init__(**options)
        self.action_space = Discrete(3)
    def _advance(self, actions): super()._advance(actions[:, None] - 1.0)

register("mine/Plain-v0", "variants:Plain", max_episode_steps=10)
register("mine/Stepped-v0", "variants:Stepped", max_episode_steps=40)
BARE = Task(name="bare", summary="", env_id="mine/Plain-v0", budget=Budget(steps=100))
STEPPED = Task(
    name="stepped", summary="", env_id="mine/Stepped-v0", budget=PUCK.budget,
    expert=Expert(lambda env: np.digitize(knowing_the_mass(env)[:, 0], [-0.1, 0.1])),
)
PIXELS = {"obs_mode": "pixels", "image_size": (16, 24), "max_episode_steps": 20}
SEEN = replace(PUCK, name="seen", env_options=PIXELS)
UNSHOWN = replace(PUCK, name="unshown", budget=Budget(steps=5000))
TAKEN = replace(PUCK, name="Wipe")
MISSPELT = replace(PUCK, name="misspelt", specification="always(sped <= 1)")
FOREIGN = replace(PUCK, name="foreign", env_id="CartPole-v1")
JOINTS = replace(BARE, name="joints", env_id="guiderail/Wipe-v0", env_options={"control": "joint"})
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in ("my_environment.py", "puck.xml"):
        shutil.copy(EXAMPLES / name, tmp_path)
    (tmp_path / "variants.py").write_text(VARIANTS)


def result(path):
    return json.loads(Path("runs", path, "seed-0.json").read_bytes())


def test_the_tasks_plot_and_the_agents_are_drawn_together(cli, saved):
    assert "mass_error: 0.000" in cli(f"explain {PUCK} {WEIGHER} --plot both.png")
    plot = saved("both.png")
    assert plot["Five episodes"].line(4)[1, -1] < 0.01
    believed, true = (plot.panels[1].line(name)[1, -1] for name in ("its estimate", "true"))
    assert believed == approx(true, rel=1e-4)
    cli(f"explain {PUCK} --agent zero --plot one.png")
    assert len(saved("one.png").panels) == 1


def test_the_tasks_overlay_and_the_agents_are_shown_together(cli, monkeypatch):
    from guiderail.bench.video import recording

    shown, annotate = [], recording.annotate
    monkeypatch.setattr(
        recording, "annotate", lambda **scene: shown.append(scene) or annotate(**scene)
    )
    cli(f"video {PUCK} {WEIGHER} --out a.gif --width 160")
    true, found = shown[-1]["notes"]
    assert (true.label, found.label, found.value) == ("true mass", "its mass", true.value)


def test_four_fields_are_enough_and_no_key_of_the_truth_is_special(cli):
    assert "random" in cli("bench variants:BARE --quick")
    assert sorted(path.name for path in Path("runs/bare").iterdir()) == ["random", "zero"]
    assert "plan: 5" in cli("explain variants:BARE --agent zero")
    cli("video variants:BARE --agent zero --out a.gif --width 160")
    assert iio.imread("a.gif").shape[1:3] == (120, 160)
    cli("falsify variants:BARE --agent random --episodes 2 --formula always(speed<=9)")


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("demos variants:BARE", "needs the task's expert, and bare has none"),
        ("mine variants:BARE", "needs the task's expert"),
        ("video variants:BARE --agent expert --out a.gif", "needs the task's expert"),
        ("bench variants:BARE --agent bc", "needs the task's expert"),
        ("falsify variants:BARE --agent zero", "needs the task's specification"),
        ("explain variants:BARE --agent zero --plot a.png", "neither bare nor zero has one"),
        ("bench variants:BARE --agent ppo", "at least 256 steps, and bare has 100"),
        ("bench variants:BARE --agent sac", "at least 4,000 steps"),
        ("bench variants:UNSHOWN --agent bc", "has no demonstrations"),
        ("bench variants:STEPPED --agent sac", "needs continuous actions"),
        ("bench variants:TAKEN", "'Wipe' is taken"),
        ("bench variants:MISSPELT", "'sped'; choose from speed, distance"),
        ("bench variants:FOREIGN", "needs an environment from guiderail.envs.register"),
        ("bench my_environment:Puck", "no Task in .*which has PUCK"),
        ("bench puck", "unknown task 'puck'.*module:NAME"),
    ],
)
def test_what_a_task_lacks_takes_one_line(cli, command, line):
    assert re.search(line, cli(command, fails=True))
    assert not list(Path().rglob("seed-*"))


def test_the_baselines_choose_their_networks_from_the_spaces(cli):
    cli("bench variants:STEPPED variants:SEEN --agent bc --agent ppo --agent sac --quick")
    for row in ("stepped/bc", "stepped/ppo", "seen/bc", "seen/ppo", "seen/sac"):
        assert ("convolutions" in result(row)["explanation"]) == ("stepped" not in row)
    assert {type(action) for action in result("stepped/ppo")["episode"]["actions"]} == {int}


def test_a_task_on_one_of_our_environments_keeps_to_itself(cli):
    cli("bench variants:JOINTS wipe --agent zero --quick")
    ours, theirs = result("wipe/zero"), result("joints/zero")
    assert (theirs["options"], len(theirs["episode"]["actions"][0])) == ({"control": "joint"}, 7)
    assert "satisfied" in ours["splits"]["standard"].keys() - theirs["splits"]["standard"].keys()


@pytest.mark.parametrize("edited", ["my_environment.py", "puck.xml"])
def test_an_edited_task_is_not_taken_for_the_one_that_ran(cli, edited):
    cli(f"bench {PUCK} --agent zero --quick")
    Path(edited).write_text(Path(edited).read_text().replace("0.05", "0.04"))
    assert "task's files changed" in cli(f"bench {PUCK} --agent zero --quick", fails=True)


def test_a_stored_file_never_imports_a_task(cli):
    cli(f"bench {PUCK} --agent zero --quick")
    path = Path("runs/puck/zero/seed-0.json")
    assert "--task module:NAME" in cli(f"verify {path}", fails=True)
    path.write_text(json.dumps(result("puck/zero") | {"task": "planted:TASK"}))
    Path("planted.py").write_text("open('ran', 'w')")
    cli(f"verify {path}", fails=True)
    cli("report runs --html site")
    assert not Path("ran").exists()


def test_an_agent_comes_back_in_python(cli):
    cli("bench pendulum --agent bc --quick --seeds 2")
    stored = json.loads((path := Path("runs/pendulum/bc/seed-1.json")).read_bytes())
    moved = shutil.copy(path.with_suffix(".checkpoint.npz"), "moved.npz")
    for each in (path, str(path.with_suffix(".checkpoint.npz")), moved):
        scores = guiderail.evaluate(guiderail.load_agent(each), "pendulum", 10, seed=1)
        assert scores["return"] == approx(stored["splits"]["standard"]["return"], abs=1e-5)


def test_a_users_agent_comes_back_only_if_it_is_named(cli, python):
    cli(f"bench {PUCK} {WEIGHER} --quick")
    path = "runs/puck/my_environment.Weigher/seed-0.json"
    with pytest.raises(ValueError, match="may not choose what code runs"):
        guiderail.load_agent(path)
    loading = f"print(guiderail.load_agent({path!r}, Weigher).problem.control_period)"
    assert (
        python("-c", f"import guiderail; from my_environment import Weigher; {loading}") == "0.05\n"
    )
