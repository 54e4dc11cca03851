"""Users' agents, stored runs, and `verify`."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from guiderail.cli import main

ROOT = Path(__file__).parents[2]
MINE = "--agent my_agent:Neighbours"


@pytest.fixture
def mine(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copy(ROOT / "examples/my_agent.py", tmp_path)
    (tmp_path / "odd.py").write_text(
        "from guiderail.agents import Agent\n"
        "class Stranger: pass\n"
        "class Idle(Agent): pass\n"
        "class Zero(Agent):\n"
        "    def act(self, observations, starting): return 0 * observations[:, :1]\n"
        "class Wishful(Zero): uses = {'answers'}\n"
        "class Forgetful(Zero):\n"
        "    def fit(self, training): pass\n"
        "class Greedy(Zero):\n"
        "    def fit(self, training): training.demonstrations(1)\n"
    )
    yield tmp_path / "my_agent.py"
    for name in ("my_agent", "odd"):
        sys.modules.pop(name, None)


def outcome(capsys, command):
    with pytest.raises(SystemExit) as stop:
        main(command.split())
    return stop.value.code or 0, "".join(capsys.readouterr())


@pytest.mark.parametrize("name", ["Neighbours", "Advantage"])
def test_the_examples_agents_run_verify_and_reload(cli, mine, name):
    assert f"my_agent:{name}" in cli(f"bench pendulum --agent ./my_agent.py:{name} --quick")
    result, agent = f"runs/pendulum/my_agent.{name}/seed-0.json", f"--agent my_agent:{name}"
    assert "may not choose what code runs" in cli(f"verify {result}", fails=True)
    assert "It is reproduced" in cli(f"verify {result} {agent}")
    assert json.loads(Path(result).read_bytes())["explanation"] in cli(f"explain pendulum {agent}")


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("nowhere:Agent", "no module nowhere"),
        ("../up.py:Agent", "not module:Class"),
        ("odd:Missing", "does not exist"),
        ("odd:Stranger", "no subclass"),
        ("odd:Idle", "must define act"),
        ("odd:Wishful", "choose from reward"),
    ],
)
def test_a_wrong_agent_stops_everything_before_it_starts(cli, mine, agent, message):
    assert message in cli(f"bench pendulum --agent zero --agent {agent}", fails=True)
    assert not Path("runs").exists()


def test_their_agent_is_held_to_what_it_declares_and_keeps(cli, mine, capsys):
    status, printed = outcome(
        capsys, "bench pendulum --agent odd:Greedy --agent odd:Forgetful --quick"
    )
    assert (status, "odd:Greedy, seed 0: BudgetError" in printed) == (1, True)
    assert "keeps nothing" in cli("explain pendulum --agent odd:Forgetful", fails=True)


def test_an_edited_agent_is_not_taken_for_the_one_that_ran(cli, mine):
    cli(f"bench pendulum {MINE} --quick")
    mine.write_text(mine.read_text().replace("np.median", "np.mean"))
    assert "file changed" in cli(f"bench pendulum {MINE} --quick", fails=True)


def test_all_runs_each_agent_on_the_tasks_that_it_has(cli):
    cli("bench all --agent force-feedback --quick")
    assert sorted(path.name for path in Path("runs").iterdir()) == [
        "wipe",
        "wipe-curved",
        "wipe-hard",
    ]


def test_a_full_disk_stops_the_runs_and_spoils_nothing(cli, capsys, monkeypatch):
    def full(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    cli("bench pendulum --agent zero --quick")
    before = {path: path.read_bytes() for path in Path("runs").rglob("*") if path.is_file()}
    monkeypatch.setattr(Path, "write_bytes", full)
    status, printed = outcome(capsys, "bench pendulum --agent zero --quick --seeds 2 --overwrite")
    assert status == 1
    assert "seed 0: it could not be stored" in printed and "seed 1: not finished" in printed
    assert {path: path.read_bytes() for path in Path("runs").rglob("*") if path.is_file()} == before


def test_verify_uses_the_recorded_settings_and_sees_a_changed_figure(cli, capsys):
    cli("bench wipe --agent force-feedback --quick")
    path = Path("runs/wipe/force-feedback/seed-0.json")
    spoilers = {
        "1 of 10": lambda r: r["splits"]["shifted"]["cost"].__setitem__(3, 1e3),
        "10 of 10": lambda r: r["settings"].update(speed=0.05),
        "env_steps: 7, and now 0": lambda r: r.update(env_steps=7),
    }
    for sign, spoil in spoilers.items():
        spoil(result := json.loads(path.read_bytes()))
        Path("spoiled.json").write_text(json.dumps(result))
        status, printed = outcome(capsys, "verify spoiled.json")
        assert (status, sign in printed, "NOT reproduced" in printed) == (1, True, True)


@pytest.mark.parametrize("row", ["wipe/expert", "go-to-pose/expert", "cut/expert"])
def test_a_committed_row_is_reproduced(cli, row):
    assert "It is reproduced" in cli(f"verify {ROOT}/leaderboards/results/{row}/seed-1.json")
