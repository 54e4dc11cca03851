"""Every kind of file that release 0.1.0 stored still opens, whole, and does what it did.

record.py made the files. Never make them again: mend the reader, or add a migration.
"""

import json
import shutil
import tarfile
from pathlib import Path

import gymnasium as gym
import minari
import numpy as np
import pytest

import guiderail
from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.agents.perceptors import Gaussian, Perceptor, ProgramPolicy
from guiderail.agents.programs import Program, Routine
from guiderail.agents.relations import Arranger, Concepts, Relations
from guiderail.agents.switching import SwitchingDensityNetwork, describe
from guiderail.arrays import map_arrays, take
from guiderail.bench.running.results import read_result
from guiderail.tasks import task_named

ARCHIVE = Path(__file__).with_name("0.1.0.tar.xz")
with tarfile.open(ARCHIVE) as archive:
    EXPECTED = json.load(archive.extractfile("./expected.json"))
    DATASETS = [
        name.removeprefix("./datasets/") for name in archive.getnames() if name.endswith("-v0")
    ]
RESULTS = ["pendulum/sdn", "pendulum/my_agent.Neighbours", "wipe/null-space"]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    shutil.unpack_archive(ARCHIVE, folder := tmp_path_factory.mktemp("release"), filter="data")
    return folder


def assert_acts_as_it_did(policy, task, expected):
    options = {**task.env_options, "max_episode_steps": len(expected)}
    [shown] = guiderail.demonstrations(task.env_id, 1, **options)
    for step, action in enumerate(expected):
        now = policy.predict(take(shown.observations, step), episode_start=step == 0)[0]
        np.testing.assert_allclose(now, action, atol=2e-3)


def assert_whole(arrays, path):
    """Each stored array is there, under its own name or, if that is gone, under a new one."""
    with np.load(path) as stored:
        renamed = [array for name, array in arrays.items() if name not in stored]
        for name in set(stored) - {"header.json"}:
            if name in arrays:
                np.testing.assert_array_equal(arrays[name], stored[name], err_msg=name)
            else:
                alike = (each for each in renamed if stored[name].shape in (each.shape, ()))
                assert any((each == stored[name]).all() for each in alike), name


@pytest.mark.parametrize("row", EXPECTED["checkpoints"])
def test_an_agents_checkpoint(release, row):
    task, path = task_named(row.split("/")[0]).for_run(0), release / f"checkpoints/{row}.npz"
    agent = agent_class(path.stem, task.name).load(path, problem_for(task, 0))
    assert_whole(agent.weights(), path)
    with np.load(path) as stored:
        settings = json.loads(stored["header.json"].item())["settings"]
    if isinstance(settings.get("hidden"), int) and "stretch" in settings:  # recurrent cloning
        units, epochs = settings["hidden"], settings.pop("updates")
        settings |= {"hidden": [units], "memory": units, "epochs": epochs}
    if "guide" in settings:
        settings["guide"]["filtering"] = None
    if "multiplier_rate" in settings:
        settings["integral"] = settings.pop("multiplier_rate")
    assert settings.items() <= agent.settings.model_dump(mode="json").items()
    if expected := EXPECTED["checkpoints"][row]:
        assert_acts_as_it_did(agent, task, expected)
    else:  # it reads true state, or probes a liquid first
        options = {**task.env_options, "max_episode_steps": 3}
        options |= {"particles": 300} if task.name in ("stir", "pour") else {}
        assert np.isfinite(guiderail.evaluate(agent, task.env_id, 1, **options)["return"]).all()


@pytest.mark.parametrize(
    ("kind", "name", "row"),
    [(Routine, "routine", "inspect/program"), (Arranger, "arranger", "arrange/relational")],
)
def test_a_librarys_policy_from_its_own_file_and_from_its_agents(release, kind, name, row):
    for path in (release / f"libraries/{name}.npz", release / f"checkpoints/{row}.npz"):
        policy, task = kind.load(path), task_named(row.split("/")[0]).for_run(0)
        assert_whole(policy.arrays(), path)
        assert_acts_as_it_did(policy, task, EXPECTED["checkpoints"][row])


def test_a_switching_network(release):
    network = SwitchingDensityNetwork.load(path := release / "libraries/network.npz")
    assert_whole(network.arrays(), path)
    assert "torque" in describe(network, ["angle", "speed"], ["torque"], ["cos", "sin", "speed"])


def test_relations(release):
    relations = Relations.load(path := release / "libraries/relations.npz")
    assert_whole(relations.arrays(), path)
    [shown] = guiderail.demonstrations(
        "guiderail/Arrange-v0", 1, **task_named("arrange").env_options
    )
    labels = relations.perceive(shown.observations).labels
    own = Arranger.load(release / "libraries/arranger.npz").relations
    np.testing.assert_array_equal(labels, own.perceive(shown.observations).labels)


def test_concepts(release):
    images = np.zeros((2, 24, 24, 3), np.uint8)
    images[0, 6:18, 6:18, 0] = images[1, 6:18, 6:18, 2] = 220
    concepts = Concepts.load(path := release / "libraries/concepts.npz")
    assert_whole(concepts.arrays(), path)
    assert concepts.describe(images) == {"colour": ["red", "blue"]}


def test_a_perceptor(release):
    task = task_named("cartpole")
    env = gym.make(task.env_id, **task.env_options)
    perceptor = Perceptor(env, Gaussian(lean=0.05, spin=0.2), history=2, seed=1)
    perceptor.load(release / "libraries/perceptor.npz")
    policy = ProgramPolicy(perceptor, lambda s, told: np.clip(8 * s[0] + 2 * s[1], -1, 1))
    assert_acts_as_it_did(policy, task, EXPECTED["libraries"]["perceptor"])


def test_a_program(release):
    program = Program.load(release / "libraries/program.txt")
    assert program.expand() == 2 * ["red", "blue", "green"] + ["purple"]


@pytest.mark.parametrize("task", EXPECTED["counterexamples"])
def test_a_counterexample_replays(release, task):
    episode = guiderail.Counterexample.load(release / f"counterexamples/{task}.json").replay()
    np.testing.assert_allclose(episode.rewards, EXPECTED["counterexamples"][task], atol=1e-4)


@pytest.mark.parametrize("name", DATASETS)
def test_a_dataset_recovers_its_environment_and_replays(release, name, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(release / "datasets"))
    dataset = minari.load_dataset(name)
    env, notes = dataset.recover_environment(), dataset.storage.get_episode_metadata
    expert = guiderail.expert(env)
    assert dataset.total_episodes
    for episode, about in zip(dataset, notes(dataset.episode_indices), strict=True):
        observation, _ = env.reset(seed=int(about["seed"]))
        for step, action in enumerate(episode.actions):
            np.testing.assert_allclose(expert.predict(observation)[0], action, atol=1e-3)
            observation, reward, *ended, info = env.step(action)
            seen = observation, take(episode.observations, step + 1)
            map_arrays(lambda *pair: np.testing.assert_allclose(*pair, atol=1e-4), *seen)
            assert reward == pytest.approx(episode.rewards[step], abs=1e-5)
            assert ended == [episode.terminations[step], episode.truncations[step]]
            for limit, margins in episode.infos["margins"].items():
                assert info["margins"][limit] == pytest.approx(margins[step + 1], abs=1e-4)


def test_there_is_a_dataset_of_each_released_environment():
    assert len({name.split("/")[1] for name in DATASETS}) == 12


@pytest.mark.parametrize("row", RESULTS)
def test_a_result_is_read_whole(release, row):
    path = release / f"results/{row}/seed-0.json"
    stored = json.loads(path.read_bytes())
    assert stored.items() <= read_result(path).model_dump(mode="json").items()


@pytest.mark.slow
def test_a_folder_of_runs_is_reported_explained_verified_and_continued(release, python, tmp_path):
    shutil.copytree(release / "results", tmp_path / "runs")
    shutil.copy(release / "my_agent.py", tmp_path)
    mine = "--agent my_agent:Neighbours"
    commands = [
        "report runs",
        f"explain pendulum {mine}",
        f"verify runs/pendulum/my_agent.Neighbours/seed-0.json {mine}",
        f"bench pendulum {mine} --quick --seeds 2",
    ]
    report, explained, verified, continued = (
        python("-m", "guiderail", *c.split()) for c in commands
    )
    assert all(row.split("/")[1].replace(".", ":") in report for row in RESULTS)
    assert read_result(tmp_path / "runs" / RESULTS[1] / "seed-0.json").explanation in explained
    assert "It is reproduced" in verified
    assert "2×10" in continued
