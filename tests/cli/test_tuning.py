"""`guiderail tune`, and `bench` under other settings, on agents whose best settings are known."""

import json
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from guiderail.agents import Log, agent_class, agents_for
from guiderail.agents.core.problem import problem_for
from guiderail.agents.core.settings import stored_form
from guiderail.agents.tuned import OURS, read_tuned
from guiderail.bench.running.results import read_result
from guiderail.bench.tuning.log import Trial, TrialLog
from guiderail.bench.tuning.proposing import Proposer
from guiderail.tasks import TASKS

AGENTS = """
import numpy as np
import guiderail
from guiderail.agents import Agent, Log, Pretrained, Settings, Use


class Gains(Settings):
    push: float = 0.9
    idle: int = 3
    shape: tuple[int, ...] = (1,)


class Pusher(Agent):
    '''A pendulum that hangs still pays least for no torque.'''

    SEARCH = {"push": (-1, 1), "idle": Log(1, 100), "shape": [(1,), (2, 2)]}
    settings: Gains

    def act(self, observations, starting):
        if self.settings.idle == 1234:
            raise ZeroDivisionError("too idle")
        return np.full((len(starting), 1), self.settings.push)


class Learner(Pusher):
    uses = {Use.REWARD}

    def fit(self, training):
        envs = training.envs(4)
        envs.reset()
        for step in range(steps := training.budget.steps // 4):
            envs.step(np.full((4, 1), self.settings.push))
            training.log({"train/step": step})
            training.progress((step + 1) / steps)


class Fixed(Agent):
    def act(self, observations, starting):
        return np.zeros((len(starting), 1))


class Elsewhere(Pretrained):
    def load_policy(self):
        return lambda observation: np.full(1, 0.1 * self.problem.seed)


HANG = guiderail.register_task(
    guiderail.Task(
        name="hang",
        summary="Keep still",
        env_id="guiderail/Pendulum-v0",
        env_options={"max_episode_steps": 1},
        budget=guiderail.Budget(steps=40),
        episodes=3,
    )
)
"""
TUNE = "tune mine:HANG --agent mine:Pusher"


@pytest.fixture
def mine(cli):
    Path("mine.py").write_text(AGENTS)
    return lambda agent="Pusher": TrialLog(Path("tuning"), "hang", f"mine:{agent}")


def test_it_finds_the_optimum_prunes_and_resumes_and_bench_takes_the_settings(cli, mine):
    cli(f"{TUNE} --trials 6")
    first = mine().read()
    assert first[0].settings == {"push": 0.9, "idle": 3, "shape": [1]}
    assert "push = " in cli(f"{TUNE} --trials 30")
    trials, best = mine().read(), read_tuned(mine().settings_path)
    assert (len(trials), trials[:6]) == (30, first)
    assert abs(best.settings["push"]) < 0.15
    assert {type(each.settings["idle"]) for each in trials} == {int}
    assert {str(each.settings["shape"]) for each in trials} == {"[1]", "[2, 2]"}
    pushes = {
        state: np.mean([abs(each.settings["push"]) for each in trials if each.state == state])
        for state in ("complete", "pruned")
    }
    assert pushes["complete"] < pushes["pruned"]

    assert "30 in 0." in cli("bench mine:HANG --agent mine:Pusher --tuned tuning")
    [result] = map(read_result, Path("runs").rglob("seed-0.json"))
    assert (result.settings, result.tuning) == (best.settings, best.tuning)
    assert result.entrant == "mine:Pusher (tuned)"


def test_settings_that_were_edited_by_hand_get_a_trial_before_they_can_be_replaced(cli, mine):
    cli(f"{TUNE} --trials 2")
    edited = {"push": 0.0, "idle": 7, "shape": [1]}
    mine().choose(edited, mine().read())
    cli(f"{TUNE} --trials 3")
    assert read_tuned(mine().settings_path).settings == edited


def test_a_poor_fit_is_stopped_halfway(cli, mine):
    cli("tune mine:HANG --agent mine:Learner --trials 14 --runs 1")
    pruned = [each for each in mine("Learner").read() if each.state == "pruned"]
    assert pruned
    assert all(list(each.stages) == ["half fitted"] and not each.scores for each in pruned)


def test_no_trial_meets_an_evaluation_start(cli, mine, monkeypatch):
    from guiderail.envs import VectorEnv
    from guiderail.tasks.core.seeds import Stream

    seeds, reset = [], VectorEnv.reset
    monkeypatch.setattr(
        VectorEnv,
        "reset",
        lambda envs, **given: seeds.extend(given["seed"]) or reset(envs, **given),
    )
    cli("tune mine:HANG --agent mine:Learner --trials 2")
    assert {seed >> 48 for seed in seeds} == {Stream.TRAINING, Stream.VALIDATION}


def test_held_settings_stay_and_time_is_a_limit(cli, mine):
    cli(f"{TUNE} --trials 5 --setting push=0.25")
    assert {each.settings["push"] for each in mine().read()} == {0.25}
    mine().append(Trial(seconds=60, settings={}))
    cli(f"{TUNE} --trials 50 --minutes 1")
    assert read_tuned(mine().settings_path).tuning.trials == 6


@pytest.mark.slow
def test_workers_share_one_log(cli, mine):
    cli(f"{TUNE} --trials 8 --workers 2")
    assert len({json.dumps(each.settings) for each in mine().read()}) == 8


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("tune mine:HANG --agent mine:Fixed", "give its class a SEARCH"),
        (f"{TUNE} --setting idle=1234", "ZeroDivisionError: too idle"),
        (f"{TUNE} --setting pus=1", "choose from push, idle, shape"),
        ("bench mine:HANG --agent mine:Pusher --setting idle=lots", "idle cannot be 'lots'"),
        ("bench mine:HANG --agent mine:Pusher --setting shape.1=2", "entry of shape, '1'"),
        ("bench mine:HANG --agent mine:Pusher --setting push", "NAME=VALUE"),
        ("bench mine:HANG --agent mine:Fixed --setting push=1", "has no settings"),
        ("bench mine:HANG --agent mine:Pusher --tuned tuning", "`guiderail tune` writes it"),
        ("bench wipe --agent bc --setting encoder=moments", "choose from states"),
        ("bench wipe --agent bc-chunked --setting execute=99", "cannot execute 99"),
        ("bench wipe --agent ppo --setting action_gain=[1,1]", "action_gain does not fit"),
        ("bench wipe --agent ppo-lagrangian --setting cost_limit=-1", "cost_limit cannot be -1"),
        ("bench cartpole --agent bc --setting clock=true", "is for states"),
    ],
)
def test_a_mistake_is_named_before_anything_is_stored(cli, mine, command, cause):
    assert cause in cli(command, fails=True)
    assert not list(Path().rglob("*.json*"))


def test_a_damaged_log_is_named_and_kept(cli, mine):
    cli(f"{TUNE} --trials 1")
    mine().path.write_text(text := mine().path.read_text() + '\n{"seconds')
    assert "line 3 of" in cli(TUNE, fails=True)
    assert mine().path.read_text() == text


def test_a_changed_setting_names_a_row_of_its_own(cli, mine):
    bench = "bench mine:HANG --agent mine:Pusher"
    for changes in (
        "",
        "--setting push=0.9",
        "--setting shape=[2,3] --setting shape.1=2 --setting push=0",
    ):
        cli(f"{bench} {changes}")
    paths = sorted(Path("runs").rglob("seed-0.json"))
    assert len(paths) == 2
    report = cli("report runs --task mine:HANG")
    assert 0 < report.index("mine:Pusher (push=0.0, shape=[2,2])") < report.index("mine:Pusher  ")
    assert "It is reproduced" in cli(f"verify {paths[1]} --task mine:HANG --agent mine:Pusher")


def test_a_model_from_elsewhere_is_scored_and_its_budget_is_unchecked(cli, mine):
    report = cli("bench mine:HANG --agent mine:Elsewhere --seeds 2")
    assert "mine:Elsewhere §  pretrained  unchecked" in report
    cli("bench mine:HANG --agent mine:Pusher --seeds 2 --setting push=0.1")
    ours, theirs = (read_result(path).splits for path in Path("runs").rglob("seed-1.json"))
    assert ours == theirs


def test_tensorboard_has_the_runners_figures_and_the_agents_own(cli, mine):
    cli("bench mine:HANG --agent mine:Learner --log logs")
    events = EventAccumulator("logs/hang/mine.Learner/seed-0").Reload()
    result = read_result(Path("runs/hang/mine.Learner/seed-0.json"))
    for name, curve in (("return", result.curve), ("cost", result.cost_curve)):
        logged = [(each.step, each.value) for each in events.Scalars(f"training/{name}")]
        np.testing.assert_allclose(logged, curve, atol=1e-3)
    assert [each.value for each in events.Scalars("train/step")] == list(range(10))
    assert events.Scalars("shifted/safe_success")[0].step == 40


def test_a_spread_keeps_a_share_of_each_range_around_the_centre():
    proposer = Proposer({"a": (0, 10), "b.1": Log(1e-4, 1)}, {"a": 9.0, "b": [7, 0.01]}, 0.5, 0)
    drawn = np.array([[each["a"], *each["b"]] for each in (proposer.propose() for _ in range(200))])
    np.testing.assert_allclose(drawn.min(axis=0), [6.5, 7, 1e-3], rtol=0.2)
    np.testing.assert_allclose(drawn.max(axis=0), [10, 7, 0.1], rtol=0.2)


@pytest.mark.parametrize("span", [(2, 1), Log(0, 1), [], "wide", (0, np.inf), (1, 2, 3)])
def test_a_range_that_makes_no_sense_is_refused(span):
    with pytest.raises(ValueError, match="the search space of a"):
        Proposer({"a": span}, {"a": 1.0}, 1, 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["wipe-curved", "cartpole-hard", "go-to-pose", "arrange", "cut"])
def test_our_agents_take_what_their_search_spaces_give(name):
    problem = problem_for(TASKS[name], 0)
    for agent in agents_for(name):
        kind = agent_class(agent, name)
        if kind.CONTINUOUS and not problem.action_space.shape:
            continue
        defaults = kind.default_settings(name)
        proposer = Proposer(kind.search_space(problem), stored_form(defaults), 1, 0)
        for _ in range(3):
            settings = type(defaults).model_validate(proposer.propose())
            assert kind(problem, settings).settings == settings


def test_our_tuned_settings_count_the_trials_beside_them():
    paths = list(OURS.glob("*/*.json"))
    assert len(paths) > 50
    for path in paths:
        log, stored = TrialLog(OURS, path.parent.name, path.stem), read_tuned(path)
        assert log.agent in agents_for(log.task)
        assert stored.tuning == log.tuning(log.read()), path
