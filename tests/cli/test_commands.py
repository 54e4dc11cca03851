import json

import gymnasium as gym
import imageio.v3 as iio
import minari
import numpy as np
import pytest

from guiderail.agents import AGENTS
from guiderail.bench.running import datasets
from guiderail.bench.video import encoding, recording
from guiderail.tasks import TASKS

pytestmark = pytest.mark.slow


def test_list_names_every_task_and_agent(cli):
    printed = cli("list")
    assert all(name in printed for name in ["guiderail/Wipe-v0", *AGENTS])


@pytest.mark.parametrize(
    ("command", "valid"),
    [
        ("bench wiping", "choose from wipe"),
        ("bench wipe --agent zero --agent dqn", "choose from null-space"),
        ("bench wipe --fast", "--agent, --seeds, --out, --quick"),
        ("bench wipe --seeds 0", "--seeds"),
        ("train wipe", "list, bench, tune, report"),
        ("explain wipe --agent dqn", "null-space"),
        ("explain wipe --agent ppo", "guiderail bench wipe --agent ppo"),
        ("explain pour --agent zero --plot a.png", "neither pour nor zero has one"),
        ("explain pendulum --agent zero --plot a.bmp", ".png, .svg"),
        ("video wipe --agent zero --out a.avi", ".mp4, .gif"),
        ("video wipe --agent zero --out a.gif --split hard", "standard, shifted"),
        ("video wipe --agent zero", "--out"),
        ("demos wipe --set colour=red", "split, obs_mode"),
        ("demos wipe --set control", "NAME=VALUE"),
        ("demos wipe --id ../up-v0", "Malformed"),
        ("mine wipe --signal forse", "choose from force"),
        ("mine wipe --risk 1", "risk must be"),
        ("mine wipe --template always(x<?p)", "choose from force"),
        ("falsify wipe --agent ppo", "guiderail bench wipe --agent ppo"),
        ("falsify wipe --agent zero --formula always(forse<1)", "known ones are force"),
        ("falsify wipe --agent zero --episodes 1000000", "from 1 to 100,000"),
        ("report nowhere", "no results"),
        ("reproduce nothing", "choose from null-space"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(cli, tmp_path, command, valid):
    assert valid in cli(command, fails=True)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_bench_report_and_explain(cli, tmp_path):
    board = cli("bench wipe --agent null-space --agent bc --quick --seeds 2")
    result = json.loads((tmp_path / "runs/wipe/null-space/seed-1.json").read_bytes())
    assert (result["format"], result["agent"], result["seed"], result["uses"]) == (
        1,
        "null-space",
        1,
        ["model"],
    )
    errors = result["splits"]["standard"]["normal_error_deg"]
    assert result["structure"]["normal_error_deg"] == pytest.approx(np.mean(errors), abs=1e-5)
    assert cli("report runs") == board
    assert all(word in board for word in ("quick", "Shifted", "normal_error_deg", "demonstrations"))
    assert result["explanation"] in cli("explain wipe --agent null-space --seed 1")
    assert "hidden layers" in cli("explain wipe --agent bc")


@pytest.mark.usefixtures("small_worlds")
@pytest.mark.parametrize("task", [task for task in TASKS if "stir" not in task])  # see test_plots
def test_every_task_can_show_its_truth(cli, task):
    printed = cli(f"explain {task} --agent expert --seed 1")
    assert "The truth" in printed
    assert "succeeded" in printed


def test_demos_take_environment_options(cli):
    cli("demos go-to-pose --episodes 2 --set obs_mode=pixels --set image_size=[20,30]")
    episode = minari.load_dataset("guiderail/go-to-pose/expert-v0")[0]
    assert episode.observations["image"].shape[1:] == (20, 30, 3)


def test_a_finished_run_is_never_replaced_unasked(cli, tmp_path):
    path = tmp_path / "runs/wipe/zero/seed-0.json"
    cli("bench wipe --agent zero --quick")
    cli("bench wipe --agent zero")
    assert not json.loads(path.read_bytes())["quick"]
    written = path.stat().st_mtime_ns
    cli("bench wipe --agent zero")
    assert "holds a full run" in cli("bench wipe --agent zero --quick", fails=True)
    assert path.stat().st_mtime_ns == written
    cli("bench wipe --agent zero --quick --overwrite")
    assert json.loads(path.read_bytes())["quick"]


def test_a_gif_shows_the_broken_limit(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "guiderail.agents.baselines.reference.Zero.act", lambda *_: np.array([[0, 0, -0.1]])
    )
    monkeypatch.setattr(gym.spec("guiderail/Wipe-v0"), "max_episode_steps", 50)
    cli("video wipe --agent zero --out clips/push.GIF --width 320")
    frames = iio.imread(tmp_path / "clips/push.GIF", index=None, extension=".gif")[..., :3].astype(
        int
    )
    red_border = frames[:, 120, 0, 0] - frames[:, 120, 0, 2] > 100
    assert frames.shape[1:3] == (240, 320)
    assert not red_border[0]
    assert red_border[-1]


def test_a_video_that_fails_leaves_the_old_one(cli, tmp_path, monkeypatch):
    def interrupted(*_, **__):
        yield np.zeros((480, 640, 3), np.uint8)
        raise OSError("the disk is full")

    monkeypatch.setattr(recording, "frames", interrupted)
    (tmp_path / "a.mp4").write_text("precious")
    assert "disk is full" in cli("video wipe --agent zero --out a.mp4", fails=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_an_encoder_that_fails_is_no_video(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(
        recording, "frames", lambda *_, **__: [np.zeros((480, 640, 3), np.uint8)] * 3
    )
    monkeypatch.setattr(encoding, "_GIF_FILTER", "nonsense")
    assert "ffmpeg could not write" in cli("video wipe --agent zero --out a.gif", fails=True)
    assert not list(tmp_path.iterdir())


def test_minari_loads_the_demonstrations(cli):
    assert 'minari.load_dataset("guiderail/wipe/expert-v0")' in cli("demos wipe --episodes 3")
    assert "already exists" in cli("demos wipe --episodes 1", fails=True)
    dataset = minari.load_dataset("guiderail/wipe/expert-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (3, sum(map(len, dataset)))
    assert dataset.recover_environment().spec.id == "guiderail/Wipe-v0"
    episode = dataset[2]
    assert episode.terminations.nonzero()[0].tolist() == [len(episode) - 1]
    assert episode.infos["truth"]["normal"].shape == (len(episode) + 1, 3)


def test_half_a_dataset_is_not_left_behind(cli, monkeypatch):
    def full(_):
        raise OSError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(datasets, "_buffer", full)
        cli("demos wipe --episodes 1", fails=True)
    assert not minari.list_local_datasets()
    cli("demos wipe --episodes 1")
