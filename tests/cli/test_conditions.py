"""`--set`, groups of tasks, and the quality of demonstrations, on the command line."""

import json

import minari
import numpy as np
import pytest

import guiderail
from guiderail.tasks.core.registry import tasks_named

pytestmark = pytest.mark.slow

LATE = "--set action_delay=1 --set limits.max_speed=7.0"


def test_runs_under_conditions_have_their_own_folder_and_board_and_verify(cli, tmp_path):
    cli("bench pendulum --agent expert --quick")
    assert '"action_delay"' in cli(f"bench pendulum --agent expert --quick {LATE}")
    cli("bench pendulum --agent expert --quick --set limits.max_speed=7 --set action_delay=1")
    [changed] = tmp_path.glob("runs/pendulum+*/expert/seed-0.json")
    usual, late = (
        json.loads(p.read_bytes()) for p in (tmp_path / "runs/pendulum/expert/seed-0.json", changed)
    )
    assert late["options"] == {"action_delay": 1, "limits": {"max_speed": 7}}
    assert sum(late["splits"]["standard"]["cost"]) > 0 == sum(usual["splits"]["standard"]["cost"])
    assert cli("report runs").count("Standard split") == 2
    assert "It is reproduced" in cli(f"verify {changed}")
    assert "speed <= 7" in cli(f"falsify pendulum --agent expert --episodes 8 {LATE}")

    late["options"]["simulation"] = "os:abort"
    changed.write_text(json.dumps(late))
    assert "may not name a simulation" in cli(f"verify {changed}", fails=True)


def test_an_agent_is_fitted_under_the_conditions_and_found_by_them(cli, tmp_path):
    blank = "--set sensors.speed.blank=true"
    cli(f"bench pendulum --agent blind --quick {blank}")
    [path] = tmp_path.glob("runs/*/blind/seed-0.json")
    assert not guiderail.load_agent(path).weights()["seen"][:, 2].any()
    assert "nearest demonstrated" in cli(f"explain pendulum --agent blind {blank}")
    assert "with the same --set" in cli(f"explain pendulum --agent blind {LATE}", fails=True)


def test_a_dotted_name_keeps_the_rest_of_a_preset_in_a_dataset(cli):
    cli("demos pendulum-hard --episodes 2 --set sensors.speed.delay=2")
    dataset = minari.load_dataset("guiderail/pendulum-hard/noisy-v0")
    env, episode = dataset.recover_environment(), dataset[0]
    assert env.spec.kwargs["sensors"]["speed"] == {"noise": 0.025, "delay": 2}
    assert "cos_angle" in env.spec.kwargs["sensors"]
    env.reset(seed=int(next(iter(dataset.storage.get_episode_metadata([0])))["seed"]))
    np.testing.assert_array_equal(
        [env.step(a)[0] for a in episode.actions], episode.observations[1:]
    )
    cli("demos pendulum-hard --episodes 2 --quality expert")
    flawless = minari.load_dataset("guiderail/pendulum-hard/expert-v0")[0]
    assert np.abs(flawless.actions[-50:]).max() < 0.01 < np.abs(episode.actions[-50:]).max()


@pytest.mark.parametrize(
    ("command", "valid"),
    [
        ("bench wipe --set sensors.farce.noise=1", "choose from joint_angles"),
        ("bench wipe pendulum --set limits.max_force=10", "on pendulum, unknown limit"),
        ("bench wipe --set split=shifted", "cannot change split"),
        ("bench wipe --set simulation=os:abort", "NAME=VALUE"),
        ("bench wipe-hard --set surface.tilt=1", "has no entries"),
        ("bench pendulum --agent ppo-shielded --set action_delay=1", "cannot keep its guarantee"),
        ("demos wipe --quality human", "choose from expert, noisy, mixed"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(cli, tmp_path, command, valid):
    assert valid in cli(command, fails=True)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_the_groups_split_our_tasks():
    basic, hard, everything = (tasks_named(group) for group in ("basic", "hard", "all"))
    assert (len(basic), len(hard), len(everything)) == (12, 10, 22)
    assert all(task.name.endswith("-hard") and task.quality == "noisy" for task in hard)


def test_bench_says_that_an_estimate_earns_no_score(tmp_path, python):
    (tmp_path / "mine.py").write_text(
        "from guiderail.agents.baselines.reference import Zero\n"
        "class Mine(Zero):\n"
        "    def estimate(self): return {'gain': [1.0] * self._batch_size}\n"
    )
    script = (
        "import sys; sys.stderr = sys.stdout; from guiderail.cli import main; "
        "main('bench pendulum --agent mine:Mine --quick'.split())"
    )
    assert python("-c", script).count("Notice: no score of pendulum reads gain of estimate()") == 1
