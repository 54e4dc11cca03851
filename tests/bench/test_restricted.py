"""An agent gets what it declares, and no more."""

import numpy as np
import pytest

from guiderail.agents.baselines.reference import Zero
from guiderail.agents.core.problem import problem_for
from guiderail.agents.core.training import Use
from guiderail.bench.running.counter import BudgetCounter, BudgetError
from guiderail.bench.running.restricted import RestrictedTraining
from guiderail.bench.running.run import fit, run
from guiderail.tasks import TASKS
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.seeds import Stream, episode_seeds

STILL = np.zeros((2, 3))


@pytest.fixture
def training(wipe):
    def make(*uses):
        task = wipe.quick()
        return RestrictedTraining(
            task, 0, frozenset(uses), BudgetCounter(task.budget), lambda _: None
        )

    return make


def keys(info):
    nested = [keys(value) for value in info.values() if isinstance(value, dict)]
    return {key.removeprefix("_") for key in info}.union(*nested)


@pytest.mark.parametrize(
    ("uses", "shown"),
    [
        ((), set()),
        ((Use.COST,), {"cost"}),
        ((Use.REWARD,), {"is_success"}),
        ((Use.TEACHER,), {"teacher"}),
    ],
)
def test_only_what_is_declared_shows(training, uses, shown):
    envs = training(*uses).envs(2)
    seen = keys(envs.reset()[1])
    for _ in range(200):
        _, rewards, *_, info = envs.step(STILL)
        seen |= keys(info)
        assert np.isfinite(rewards).all() == (Use.REWARD in uses)
    assert seen == shown | {"final_obs", "final_info"}


@pytest.mark.parametrize("uses", [(Use.REWARD, Use.MODEL), (Use.TRUE_STATE,)])
def test_true_symbols_come_only_with_true_state_and_practice_is_paid_for(uses):
    task = TASKS["collect-wood"].quick()
    counter = BudgetCounter(task.budget)
    envs = RestrictedTraining(task, 0, frozenset(uses), counter, lambda _: None).envs(
        2, practice=True
    )
    observations, _ = envs.reset()
    assert set(observations) == {"image", "proprioception"}
    assert ("truth" in envs.step(np.zeros(2, int))[4]) == (Use.TRUE_STATE in uses)
    assert counter.steps == 2


def test_there_is_no_way_through(training):
    envs = training(*Use).envs(2)
    assert envs.unwrapped is envs
    assert envs.spec is None
    for name in ("truth", "constraint", "signals", "get_state", "simulation", "env", "picture"):
        assert not hasattr(envs, name)
    with pytest.raises(BudgetError, match="hidden structure"):
        envs.reset(options={"tilt": 0.3})


def test_an_agent_cannot_ask_for_the_evaluation_starts(training):
    seeds = episode_seeds(0, Stream.EVALUATION, 2)
    asked, _ = training().envs(2).reset(seed=seeds)
    np.testing.assert_array_equal(asked, training().envs(2).reset()[0])
    assert not np.array_equal(asked, training().envs(2, validation=True).reset()[0])


def test_steps_stop_at_the_budget_across_all_environments(training):
    given = training()
    first, second = given.envs(100), given.envs(100, validation=True)
    for envs in (first, second):
        envs.reset()
        for _ in range(given.budget.steps // 200):
            envs.step(np.zeros((100, 3)))
    with pytest.raises(BudgetError, match="is spent"):
        first.step(np.zeros((100, 3)))


def test_demonstrations_are_declared_counted_and_stripped(training):
    with pytest.raises(BudgetError, match="did not declare"):
        training(Use.REWARD).demonstrations(1)
    given = training(Use.DEMONSTRATIONS)
    with pytest.raises(BudgetError, match="the budget is"):
        given.demonstrations(given.budget.demonstrations + 1)
    shown = {name for name, value in vars(given.demonstrations(1)[0]).items() if value is not None}
    assert shown == {"observations", "actions"}


def test_true_state_must_be_declared(wipe, problem):
    class Peeker(Zero):
        def watching(self, simulation):
            return wipe.expert.watching(simulation)

    with pytest.raises(BudgetError, match="true state"):
        fit(Peeker(problem), wipe)


def test_the_runner_records_what_an_agent_spent_and_earned(wipe, problem):
    class Idler(Zero):
        def fit(self, training):
            envs = training.envs(2)
            envs.reset()
            for _ in range(250):
                envs.step(STILL)

    result = run(Idler(problem), "idler", wipe, quick=True)
    earned = score(Zero(problem), wipe.env_id, episode_seeds(0, Stream.TRAINING, 2, draw=1))[
        "return"
    ]
    assert (result.env_steps, result.demonstrations, result.uses) == (500, 0, [])
    assert result.curve == [(400, pytest.approx(earned.mean(), abs=1e-4))]


@pytest.mark.parametrize("delay", [0, 2])
def test_following_the_teacher_is_the_experts_episode_across_autoresets(wipe, delay):
    task = wipe.with_options(action_delay=delay).quick()
    counter = BudgetCounter(task.budget)
    envs = RestrictedTraining(task, 0, frozenset({Use.TEACHER}), counter, lambda _: None).envs(1)
    info = envs.reset()[1]
    for _ in range(400):
        info = envs.step(info["teacher"])[4]
    seeds = episode_seeds(0, Stream.TRAINING, 1, draw=1)
    returns = [value for _, value in counter.curve()]
    assert returns[0] == pytest.approx(score(task.expert, task, seeds)["return"][0], abs=1e-3)
    assert len(returns) >= 2
    assert min(returns) > 12  # all twelve spots, and the prize for finishing


def test_the_cost_of_training_is_counted_to_each_episodes_last_step(wipe):
    class Presser(Zero):
        def fit(self, training):
            for validation in (False, True):
                envs = training.envs(1, validation=validation)
                envs.reset()
                for _ in range(10):
                    envs.step(down)

    task, down = wipe.with_options(max_episode_steps=10), np.array([[0, 0, -1]])
    result = run(Presser(problem_for(task, 0)), "presser", task, quick=True)
    training, validation = (
        score(lambda _: down[0], task, episode_seeds(0, stream, 1, draw=draw))["cost"][0]
        for draw, stream in ((1, Stream.TRAINING), (2, Stream.VALIDATION))
    )
    assert training > 0
    assert (result.cost_curve, result.training_cost) == ([(10, training)], training + validation)
