"""Our own wrappers, rebuilt from their spec and recorded by Minari."""

import gc as garbage

import gymnasium as gym
import minari
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from guiderail import stl
from guiderail.agents import constraints as gc
from guiderail.agents.safety import Shield

POINTS = np.random.default_rng(0).normal(size=(200, 3))
SPHERE = (0.5, 0, 0) + 0.35 * POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True)


def projected(learned):
    guide = gc.LearnedConstraint(learned, position=slice(14, 17), gain=5.0)
    return gc.ProjectActions(gym.make("guiderail/Wipe-v0"), guide)


WRAPPED = {
    "plane": lambda: projected(gc.learn_constraint(POINTS * (1, 1, 0))),
    "free": lambda: projected(gc.learn_constraint(POINTS)),
    "sphere": lambda: projected(gc.learn_surface(SPHERE)),
    "shield": lambda: Shield(gym.make("guiderail/CartPole-v0")),
    "cost": lambda: stl.Specified(gym.make("guiderail/Wipe-v0"), "always(tool_speed <= 0.1)"),
    "reward": lambda: stl.Specified(gym.make("guiderail/Wipe-v0"), "always(force <= 5)", "reward"),
}


def rollout(env):
    env.action_space.seed(0)
    return [env.reset(seed=0), *(env.step(env.action_space.sample()) for _ in range(20))]


@pytest.mark.parametrize("name", WRAPPED)
@pytest.mark.filterwarnings("ignore:`.*` is set to None")
@pytest.mark.filterwarnings("ignore:Implicitly cleaning up")  # the collector's own folders
def test_a_wrapper_comes_back_from_its_spec_and_from_a_dataset(name, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(WRAPPED[name](), record_infos=True)
    expected = rollout(env)
    env.create_dataset("wrapped-v0")
    spec = env.env.spec
    del env
    garbage.collect()
    dataset = minari.load_dataset("wrapped-v0")
    assert set(dataset[0].infos) == set(expected[-1][4])
    assert len(dataset[0].infos["cost"]) == 21
    for again in (gym.make(spec), dataset.recover_environment()):
        assert data_equivalence(rollout(again), expected, exact=True)


def test_environments_from_one_spec_share_no_guide():
    class Counting:
        steps = 0

        def constraint(self, observations, starting):
            return np.zeros((1, 1, 3)), np.zeros((1, 1))

        def commanded(self, actions):
            self.steps += 1

    env = gc.ProjectActions(gym.make("guiderail/Wipe-v0"), guide := Counting())
    rollout(gym.make(env.spec))
    assert guide.steps == 0
    rollout(env)
    assert guide.steps == 20
