import gymnasium as gym
import numpy as np
import pytest

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.cut.task import HARD, TASK


def blind(task):
    return agent_class("blind", task)(problem_for(task, 7))


def safe_success(task, episodes, **options):
    seeds = episode_seeds(7, Stream.VALIDATION, episodes)
    return score(blind(task), task, seeds, threads=1, **options)["safe_success"].mean()


def test_zeroing_takes_out_the_torques_offsets():
    assert safe_success(TASK, 16, sensors={"joint_torques": {"bias": 3.0}}) > 0.9


def test_it_forgets_one_episode_at_the_start_of_the_next():
    env, agent, ends = gym.make(HARD.env_id), blind(HARD), []
    for _ in range(2):
        observation, _ = env.reset(seed=0)
        for step in range(40):
            observation = env.step(agent.predict(observation, episode_start=step == 0)[0])[0]
        ends.append(observation)
    np.testing.assert_array_equal(*ends)


@pytest.mark.slow
def test_one_level_of_force_does_not_serve_for_every_firmness():
    assert 0.2 < safe_success(HARD, 128) <= 0.5
