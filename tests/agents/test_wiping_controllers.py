import re

import gymnasium as gym
import numpy as np
from scipy.optimize import minimize

import guiderail
from guiderail.agents.baselines.force_feedback import ForceFeedback
from guiderail.agents.constraints import constraint_rows, null_space_projection
from guiderail.agents.constraints.null_space import NullSpace

WIPE = "guiderail/Wipe-v0"


def test_noise_free_motion_gives_back_its_constraint():
    rng = np.random.default_rng(0)
    for size, rank in [(2, 1), (3, 1), (7, 3), (20, 19)]:
        projection = null_space_projection(rng.normal(size=(rank, size)))
        velocities = rng.normal(size=(100, size)) @ projection
        learned = null_space_projection(constraint_rows(velocities.T @ velocities, rank))
        np.testing.assert_allclose(learned, projection, atol=1e-12)


def test_no_search_beats_the_exact_minimiser_of_the_papers_objective():
    rng = np.random.default_rng(0)
    velocities = rng.normal(size=(60, 4)) * [3, 2, 1, 0.5]

    def objective(row):  # the paper's equation 5
        return 0.5 * np.sum((velocities - velocities @ null_space_projection(row[None])) ** 2)

    searched = min(minimize(objective, rng.normal(size=4)).fun for _ in range(3))
    exact = objective(constraint_rows(velocities.T @ velocities, 1)[0])
    assert searched - 1e-6 < exact <= searched + 1e-12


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
