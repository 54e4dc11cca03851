"""What has been computed is kept, whatever the agent, the disk or the terminal does."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import imageio.v3 as iio
import minari
import numpy as np
import pytest

from guiderail.bench.video import encoding as video

pytestmark = pytest.mark.slow


AGENTS = """
import math, os
from pathlib import Path
from pydantic import BaseModel
from guiderail.agents import Agent, Settings

class Still(Agent):
    def act(self, observations, starting): return 0 * observations[:, :1]

class Bounds(BaseModel):
    most: float = math.inf

class Odd(Settings):
    log: Path = Path("logs")
    names: frozenset[str] = frozenset("abcdefgh")
    clips: dict = {"low": -math.inf, "unset": math.nan}
    bounds: Bounds = Bounds()

class Particular(Still):
    settings: Odd
    def explain(self):
        s = self.settings
        return f"{s.log.name} {sorted(s.names)[-1]} {s.clips['low'] * 2} {s.bounds.most}"

class Coded(Settings):
    kind: type = int

class Unstorable(Still):
    settings: Coded
    def fit(self, training): Path("trained").touch()

class Wandering(Still):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        os.makedirs("logs", exist_ok=True)
        os.chdir("logs")

class Clumsy(Still):
    def explain(self): return 1 / 0
    def weights(self): return {"table": {"no": "array"}}
"""


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(AGENTS)


def test_paths_sets_and_infinity_in_settings_come_back_in_any_process(cli, python):
    bench = "-m guiderail bench pendulum --agent mine:Particular --quick"
    python(*bench.split(), PYTHONHASHSEED="1")
    assert "2×10" in python(*bench.split(), "--seeds", 2, PYTHONHASHSEED="2")
    assert "logs h -inf inf" in cli("explain pendulum --agent mine:Particular")
    result = "runs/pendulum/mine.Particular/seed-0.json"
    assert "It is reproduced" in cli(f"verify {result} --agent mine:Particular")


def test_settings_that_cannot_be_stored_are_refused_before_training(cli):
    assert "cannot be stored" in cli("bench pendulum --agent mine:Unstorable --quick", fails=True)
    assert not Path("trained").exists()


def test_a_slip_in_explain_or_in_the_weights_costs_no_scores(cli):
    assert "1×10" in cli("bench pendulum --agent mine:Clumsy --quick")
    [stored] = Path("runs").rglob("seed-*")
    assert "ZeroDivisionError" in json.loads(stored.read_bytes())["explanation"]


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("bench pendulum --quick --seeds 2", "runs/pendulum/mine.Wandering/seed-1.json"),
        ("explain pendulum --plot a.png", "a.png"),
        ("falsify pendulum --episodes 1", "runs/falsify/pendulum/mine.Wandering/worst.json"),
    ],
)
def test_files_go_where_they_were_asked_for_wherever_the_agent_goes(
    cli, tmp_path, command, written
):
    cli(f"{command} --agent mine:Wandering")
    assert (tmp_path / written).exists()
    assert not list((tmp_path / "logs").iterdir())


def test_a_full_disk_leaves_no_part_of_a_dataset(cli, tmp_path, monkeypatch):
    def filling(dir):
        # Were the process killed now, nothing would load.
        assert not minari.list_local_datasets()
        if sum(file.stat().st_size for file in dir.rglob("*.hdf5")) > 200_000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return open(os.devnull, "wb")  # noqa: PTH123

    with monkeypatch.context() as patch:
        patch.setattr("guiderail.bench.running.datasets.TemporaryFile", filling)
        assert "no room for the dataset" in cli("demos pendulum --episodes 20", fails=True)
    assert not [path for path in (tmp_path / "datasets").rglob("*") if path.is_file()]
    cli("demos pendulum --episodes 2")
    assert list(minari.list_local_datasets()) == ["guiderail/pendulum/expert-v0"]


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # imageio's reader leaves pipes open
def test_a_video_shows_each_agent_as_its_own_would(cli):
    names = {
        "both": "--agent expert --agent zero",
        "left": "--agent expert",
        "right": "--agent zero",
    }
    for name, agents in names.items():
        cli(f"video go-to-pose {agents} --width 160 --out {name}.mp4")
    both, left, right = (iio.imread(f"{name}.mp4", plugin="FFMPEG") / 255 for name in names)
    assert len(left) < len(right) == len(both)
    left = left[np.minimum(np.arange(len(right)), len(left) - 1)]
    for panel, own, other in zip(
        np.split(both, 2, axis=2), (left, right), (right, left), strict=True
    ):
        assert np.square(panel - own).mean() < np.square(panel - other).mean() / 2


@pytest.mark.parametrize("command", ["explain wipe", "falsify wipe", "verify result.json"])
def test_a_second_agent_is_never_dropped_in_silence(cli, command):
    assert "takes one --agent" in cli(f"{command} --agent zero --agent expert", fails=True)


def test_ffmpegs_complaint_is_heard_where_a_broken_pipe_is_einval(tmp_path, monkeypatch):
    class Refused:
        def tobytes(self):
            raise OSError(errno.EINVAL, "Invalid argument")

    with pytest.raises(OSError, match="ffmpeg could not write"):
        video._ffmpeg(["-no-such-option"], tmp_path / "a.mp4", [Refused()])


def test_output_is_whole_in_an_encoding_that_lacks_our_symbols(tmp_path):
    motion = np.random.default_rng(0).normal(size=(200, 2)) @ [[0.8, 0.6, 0], [0, 0, 1]]
    np.savetxt(
        tmp_path / "a.csv", motion.cumsum(axis=0), delimiter=",", header="x,y,z", comments=""
    )
    done = subprocess.run(
        [sys.executable, "-m", "guiderail", "constraints", tmp_path / "a.csv"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
        check=True,
    )
    assert "- 0.600·x + 0.800·y = 0" in done.stdout
