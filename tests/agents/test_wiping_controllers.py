import re

import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.agents import agent_class
from guiderail.agents.constraints.force_feedback import ForceFeedback
from guiderail.agents.constraints.null_space import NullSpace
from guiderail.agents.core.problem import problem_for
from guiderail.bench.running.run import first_eval_episode, fit
from guiderail.tasks import task_named

WIPE = "guiderail/Wipe-v0"


def test_knowing_the_constraint_matters(problem):
    learned = guiderail.evaluate(NullSpace(problem), WIPE, episodes=128, seed=50)
    blind = guiderail.evaluate(ForceFeedback(problem), WIPE, episodes=128, seed=50)
    assert learned["safe_success"].mean() >= 0.9
    assert learned["normal_error_deg"].mean() <= 1
    assert 0.3 < blind["safe_success"].mean() < learned["safe_success"].mean() - 0.25


def test_the_blind_controller_is_sound_where_its_assumption_holds(problem):
    envs = gym.make_vec(WIPE, 32)
    observations, _ = envs.reset(seed=0, options={"tilt": 0.0})
    agent, cost, done = ForceFeedback(problem), np.zeros(32), np.zeros(32, bool)
    for _ in range(200):
        observations, _, terminated, _, info = envs.step(agent.predict(observations)[0])
        cost += info["cost"] * ~done
        done |= terminated
    assert (done & (cost == 0)).mean() >= 0.75


def test_nothing_carries_over_from_one_table_to_the_next(problem):
    env = gym.make(WIPE)

    def actions_on(agent, seed):
        observation, _ = env.reset(seed=seed)
        actions = []
        for step in range(60):
            actions.append(agent.predict(observation, episode_start=np.array([step == 0]))[0])
            observation, *_ = env.step(actions[-1])
        return actions

    for kind in (ForceFeedback, NullSpace):
        used = kind(problem)
        actions_on(used, 1)
        np.testing.assert_array_equal(actions_on(used, 2), actions_on(kind(problem), 2))
    told = float(re.search(r"tilts by ([\d.]+)°", used.explain())[1])
    assert abs(told - np.degrees(env.unwrapped.truth()["tilt"])) < 1


@pytest.fixture(scope="module")
def curved():
    return task_named("wipe-curved")


def fitted(name, task):
    agent = agent_class(name, task.name)(problem_for(task, 0))
    fit(agent, task)
    return agent


def test_a_curved_constraint_beats_a_constant_one_on_a_mound(curved):
    scores = {
        name: guiderail.evaluate(fitted(name, curved), curved.env_id, episodes=96, seed=50)
        for name in ("surface", "constraint-aware", "null-space")
    }
    safe = {name: each["safe_success"].mean() for name, each in scores.items()}
    assert safe["surface"] >= 0.85
    assert safe["constraint-aware"] >= 0.6
    assert safe["null-space"] < safe["surface"] - 0.2
    assert scores["surface"]["normal_error_deg"].mean() < 1
    assert scores["null-space"]["normal_error_deg"].mean() > 5


@pytest.mark.parametrize("seed", range(4))
def test_the_explanation_names_the_true_shape_and_radius(curved, seed):
    kind = agent_class("surface", curved.name)
    settings = kind.default_settings(curved.name).model_copy(update={"filtering": None})
    agent = kind(problem_for(curved, seed), settings)
    truth = first_eval_episode(agent, curved, agent.problem.seed).truth
    shape, radii = re.search(r"is a (\w+), of radi\w+ (.*)\.\n", agent.explain()).groups()
    assert shape == ("ridge" if truth["is_ridge"][0] else "dome")
    for radius in re.findall(r"[\d.]+", radii):
        assert float(radius) == pytest.approx(truth["radius"][0], rel=0.2)
