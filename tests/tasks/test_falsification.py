import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.experiments import planted, safety_trials
from guiderail.stl import parse
from guiderail.stl.searching import Coverage, Search
from guiderail.tasks import TASKS

CARTPOLE = "guiderail/CartPole-v0"


@pytest.mark.parametrize("fault", ["weak motor", "wrong target"])
def test_a_planted_fault_takes_a_fifth_of_random_searchs_episodes(fault):
    searches = [safety_trials.searched(fault, seed, 400) for seed in range(100, 105)]
    assert np.median(searches) <= 1000 * np.log(2) / 5


def test_a_clause_with_a_wide_margin_does_not_hide_behind_one_in_small_units():
    search, lowest = Search(6), np.inf
    for _ in range(20):
        points = search.ask()
        bowl = 100 * (np.linalg.norm(points - 0.3, axis=1) - 0.15)  # one point in 17,000 fails
        search.tell(points, np.c_[0.01 + 1e-4 * points[:, 0], bowl, np.full(len(points), np.inf)])
        lowest = min(lowest, bowl.min())
    assert lowest < 0


def test_coverage_counts_cells():
    coverage = Coverage.of(np.array([[0.1, 0.1, 0.1], [0.1, 0.1, 0.3], [0.9, 0.1, 0.1]]))
    assert (coverage.halves, coverage.pairs) == (2, pytest.approx((2 + 3 + 2) / 48))


@pytest.mark.usefixtures("small_worlds")
@pytest.mark.parametrize("name", TASKS)
def test_the_worst_case_replays_from_its_file_by_plain_gymnasium(name, tmp_path):
    task, count = TASKS[name], 2 if name.startswith(("stir", "pour")) else 24
    found = guiderail.falsify(task.expert, task.env_id, None, count, split="shifted", threads=1)
    assert found.verdict.robustness == found.robustness.min()
    found.worst.save(tmp_path / "worst.json")
    case = guiderail.Counterexample.load(tmp_path / "worst.json")
    env = gym.make(case.env_id, **case.options)
    monitor = parse(case.formula).monitor(env.unwrapped.dt)
    env.reset(seed=case.seed, options=case.start)
    monitor.update(env.unwrapped.signals())
    for action in case.actions:
        env.step(action)
        monitor.update(env.unwrapped.signals())
    assert monitor.explain() == found.verdict


@pytest.mark.usefixtures("small_worlds")
def test_what_an_option_fixes_is_not_searched():
    found = guiderail.falsify(TASKS["stir"].expert, "guiderail/Stir-v0", episodes=1, liquid="gel")
    assert list(found.worst.start) == ["dye_angle", "depth"]
    assert found.worst.replay().truth["yield_stress"][0] > 0


def test_a_seed_decides_the_search_and_its_starts_keep_to_the_split():
    policy = planted.Faulty(planted.weak_motor)
    first, again = (guiderail.falsify(policy, CARTPOLE, None, 60, **planted.OPTIONS) for _ in "12")
    assert first.worst == again.worst
    assert len(first.robustness) == 60
    assert abs(first.worst.start["position"]) <= 1
    assert "failed, first number" in str(first)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (CARTPOLE, "this:CartPole-v0"),
        ('"options":{', '"options":{"simulation":"this:s",'),
        ("{", ""),
    ],
)
def test_a_file_that_names_code_or_is_cut_is_refused(old, new, tmp_path):
    path = tmp_path / "worst.json"
    guiderail.falsify(TASKS["cartpole"].expert, CARTPOLE, None, 1, split="shifted").worst.save(path)
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match="not a counterexample"):
        guiderail.Counterexample.load(path)


@pytest.mark.usefixtures("small_worlds")
def test_a_policy_that_probes_is_searched_on_each_liquid_that_it_has_probed(tmp_path):
    class Idle:
        probes = 0

        def prepare(self, _):
            self.probes += 1

        def predict(self, observations, **_):
            return np.zeros((len(observations), 4)), None

    found = guiderail.falsify(idle := Idle(), "guiderail/Pour-v0", episodes=3, max_episode_steps=2)
    found.worst.save(tmp_path / "worst.json")
    case = guiderail.Counterexample.load(tmp_path / "worst.json")
    assert (idle.probes, list(case.start)) == (3, ["glass", "depth", "glass_height"])
    assert case.replay().truth["viscosity"][0] == case.options["liquid"]["viscosity"]
