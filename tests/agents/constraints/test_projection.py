import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from guiderail.agents.constraints import (
    LearnedConstraint,
    ProjectActions,
    ProjectVectorActions,
    learn_constraint,
    learn_surface,
)
from guiderail.agents.constraints.projected_ppo import ProjectedPPO, WipingGuide
from guiderail.agents.core.problem import problem_for
from guiderail.tasks import task_named

WIPE = "guiderail/Wipe-v0"
PERIOD = 0.1


class Point(gym.Env):
    """A point that starts on the unit sphere, moves as told, and is pushed up by a wind."""

    observation_space = gym.spaces.Box(-100, 100, (3,), float)
    action_space = gym.spaces.Box(-1, 1, (3,), np.float32)

    def reset(self, *, seed=None, options=None):
        self.position = np.array([1.0, 0, 0])
        return self.position, {}

    def step(self, action):
        self.position = self.position + PERIOD * action + [0, 0, 0.002]
        return self.position, 0.0, False, False, {}


def wander(learned, gain):
    env = ProjectActions(Point(), LearnedConstraint(learned, slice(0, 3), gain))
    env.reset()
    return np.array([env.step(a)[0] for a in np.random.default_rng(0).uniform(-1, 1, (400, 3))])


def test_drift_from_a_learned_sphere_is_corrected():
    points = np.random.default_rng(0).normal(size=(100, 3))
    sphere = learn_surface(points / np.linalg.norm(points, axis=1, keepdims=True))
    held, loose = wander(sphere, 1 / PERIOD), wander(sphere, 0)
    assert np.abs(np.linalg.norm(held, axis=1) - 1).max() < 0.02
    assert np.ptp(held, axis=0).min() > 0.3
    assert np.linalg.norm(loose[-1]) > 1.5


def test_a_constant_constraint_holds_the_height_at_which_the_episode_began():
    level = learn_constraint(np.random.default_rng(0).normal(size=(50, 3)) * [1, 1, 0])
    assert np.abs(wander(level, 1 / PERIOD)[:, 2]).max() < 0.003
    assert wander(level, 0)[-1, 2] == pytest.approx(400 * 0.002)


def guide(size):
    return WipingGuide(
        problem_for(task_named("wipe"), 0), ProjectedPPO.default_settings("wipe").guide, size
    )


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_wrapper_equals_single_ones(mode):
    ours = ProjectVectorActions(
        gym.make_vec(WIPE, 2, autoreset_mode=mode, max_episode_steps=45), guide(2)
    )
    singles = [lambda: ProjectActions(gym.make(WIPE, max_episode_steps=45), guide(1))] * 2
    theirs = gym.vector.SyncVectorEnv(singles, autoreset_mode=mode)
    ours.reset(seed=0), theirs.reset(seed=0)
    for step, actions in enumerate(np.random.default_rng(0).uniform(-0.3, 0.3, (100, 2, 3))):
        (observations, _, _, ended, _), expected = ours.step(actions), theirs.step(actions)[0]
        np.testing.assert_allclose(observations, expected, atol=1e-4)
        restart = ended & (mode is AutoresetMode.DISABLED) | [step == 35, False]
        if restart.any():
            for envs in (ours, theirs):
                envs.reset(options={"reset_mask": restart})


def test_behind_the_wrapper_even_pushing_down_is_safe():
    def circling(step):
        return np.tile([0.2 * np.cos(step / 6), 0.2 * np.sin(step / 6), -0.2], (16, 1))

    costs = []
    for envs in (gym.make_vec(WIPE, 16), ProjectVectorActions(gym.make_vec(WIPE, 16), guide(16))):
        envs.reset(seed=0)
        costs.append(np.mean([envs.step(circling(step))[4]["cost"] for step in range(100)]))
    assert costs[0] > 0.5
    assert costs[1] < 0.01
    assert (envs.unwrapped.signals()["force"] > 3).all()


def test_a_bad_action_changes_nothing():
    first, second = (ProjectActions(gym.make(WIPE), guide(1)) for _ in range(2))
    first.reset(seed=0), second.reset(seed=0)
    for bad in ([np.nan, 0, 0], [0, 0]):
        with pytest.raises(ValueError, match="3 finite numbers"):
            first.step(bad)
    for _ in range(30):
        np.testing.assert_array_equal(first.step(np.zeros(3))[0], second.step(np.zeros(3))[0])


def test_other_action_spaces_are_refused():
    with pytest.raises(ValueError, match="RescaleAction"):
        ProjectActions(gym.make("Pendulum-v1"), guide(1))
