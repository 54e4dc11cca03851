import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv

import guiderail
from guiderail.envs.cartpole import SYMBOLS, linear_model
from guiderail.tasks import TASKS
from guiderail.tasks.cartpole.expert import lqr_gains

CARTPOLE = "guiderail/CartPole-v0"
HARD = "guiderail/CartPoleHard-v0"
REST = dict.fromkeys(SYMBOLS, 0.0)


def gymnasiums_step(state, action):
    """Gymnasium's equations, with a force of any size and its semi-implicit integrator."""
    env = CartPoleEnv()
    env.state, env.force_mag, env.kinematics_integrator = state, 10 * action, "semi-implicit"
    _, reward, terminated, _, _ = env.step(1)
    return env.state, reward, terminated


@pytest.mark.parametrize("seed", range(10))
def test_it_follows_gymnasiums_equations_to_the_same_end(seed):
    env, rng = gym.make(CARTPOLE), np.random.default_rng(seed)
    env.reset(seed=seed, options={"position": 2.3, "velocity": 1.0} if seed % 2 else None)
    state, terminated = env.unwrapped.truth()["symbols"], False
    while not terminated:
        action = np.float32(rng.uniform(-1, 1, 1))
        observation, reward, terminated, _, info = env.step(action)
        state, *expected = gymnasiums_step(state, float(action[0]))
        np.testing.assert_allclose(observation[:4], state, atol=1e-6)
        assert [reward, terminated] == expected
    assert info["margins"]["track" if seed % 2 else "max_angle"] < 0
    assert not info["is_success"]


def test_the_linear_model_is_the_slope_of_gymnasiums_equations():
    nudges = 1e-6 * np.eye(5)
    slopes = np.array([gymnasiums_step(nudge[:4], nudge[4])[0] for nudge in nudges]).T / 1e-6
    np.testing.assert_allclose(np.hstack(linear_model()), slopes, atol=1e-6)


def test_no_nearby_gains_cost_less_than_the_regulators():
    def cost(gains):
        transition, control = linear_model()
        states, total = np.eye(4), 0.0
        for _ in range(2000):
            total += np.square(states).sum() + np.square(gains @ states).sum()
            states = (transition - control @ gains) @ states
        return total

    best = lqr_gains()
    assert all(cost(best * (1 + 0.03 * step)) > cost(best) for step in [*np.eye(4), *-np.eye(4)])


def test_only_the_shifted_split_moves_the_set_point_and_the_expert_gets_there():
    for split, spread in (("standard", 0), ("shifted", 1.8)):
        episodes = guiderail.demonstrations(CARTPOLE, 50, split=split)
        last = np.array([episode.observations[-1] for episode in episodes])
        assert spread <= np.ptp(last[:, 4]) <= 1.12 * spread
        np.testing.assert_allclose(last[:, 0], last[:, 4], atol=0.01)
        assert all(episode.success and len(episode) == 500 for episode in episodes)


@pytest.mark.parametrize(("set_point", "success"), [(0.24, True), (0.26, False)])
def test_balancing_counts_only_near_the_set_point(set_point, success):
    env = gym.make(CARTPOLE)
    env.reset(options=REST | {"set_point": set_point})
    assert [env.step([0.0])[4]["is_success"] for _ in range(60)][-1] == success


@pytest.mark.parametrize("image_size", [(24, 96), (64, 64)])
def test_images_show_the_whole_track_to_a_fraction_of_a_pixel_and_no_set_point(image_size):
    places = np.linspace(-2.3, 2.3, 93)
    envs = gym.make_vec(CARTPOLE, len(places), obs_mode="pixels", image_size=image_size)
    images = envs.reset(options=REST | {"position": places})[0]["image"]
    moved = envs.reset(options=REST | {"position": places, "set_point": 1.0})[0]
    np.testing.assert_array_equal(moved["image"], images)
    assert (moved["proprioception"] == 1).all()

    light = np.square(images[..., 0] / 255) + np.square(images[..., 2] / 255)
    darkness = (np.median(light, axis=0) - light).sum(axis=1)
    centres = darkness @ (np.arange(image_size[1]) + 0.5) / darkness.sum(axis=1)
    np.testing.assert_allclose(centres, (places / 5.4 + 0.5) * image_size[1], atol=0.15)


def test_the_tasks_reward_falls_with_distance_and_staying_up_always_pays():
    envs = gym.make_vec(CARTPOLE, 4, **TASKS["cartpole"].env_options)
    envs.reset(options=REST | {"position": [-2, -1.75, -1, 2.39], "set_point": -2})
    rewards = envs.step(np.zeros((4, 1)))[1]
    np.testing.assert_allclose(rewards[:3], [1, 0.75, 0.6])
    assert 0.5 < rewards[3] < 0.6


@pytest.mark.parametrize(("option", "valid"), [("reward", "upright, set-point"), ("rig", "drawn")])
def test_an_unknown_reward_or_rig_is_refused(option, valid):
    with pytest.raises(ValueError, match=valid):
        gym.make(CARTPOLE, **{option: "other"})


@pytest.mark.parametrize("limits", [None, {"max_angle": 0.1}])
def test_the_expert_crosses_the_whole_track_within_the_limit(limits):
    env = gym.make(HARD, limits=limits)
    observation, _ = env.reset(options=REST | {"position": -2.0, "set_point": 2.0})
    expert, costs = guiderail.expert(env), 0
    for _ in range(500):
        observation, *_, info = env.step(expert.predict(observation)[0])
        costs += info["cost"]
    assert info["is_success"] and not costs


def test_the_posts_give_away_the_cameras_roll_and_the_scale():
    rolls, metres_a_pixel = np.array([-0.09, 0.0, 0.09]), 6.75 / 960
    envs = gym.make_vec(HARD, 3, obs_mode="pixels", image_size=(240, 960), appearance=None)
    plain = {"wall_colour": (1, 1, 1), "cart_colour": (1, 1, 1), "pole_colour": (1, 1, 1)}
    plain["fixture_colours"] = np.ones((12, 3))
    images = envs.reset(seed=0, options=REST | plain | {"camera_roll": rolls})[0]["image"]
    for roll, dark in zip(rolls, images.max(axis=3) < 70, strict=True):
        (left_y, left_x), (right_y, right_x) = (
            (rows.min(), columns[rows < rows.min() + 4].mean())
            for rows, columns in (np.nonzero(half) for half in np.hsplit(dark, 2))
        )
        across = right_x + 480 - left_x
        assert np.arctan2(right_y - left_y, across) == pytest.approx(roll, abs=0.005)
        assert metres_a_pixel * np.hypot(across, right_y - left_y) == pytest.approx(5.4, abs=0.05)


def test_each_part_has_the_colour_that_was_drawn_for_it():
    env = gym.make(HARD, obs_mode="pixels", image_size=(24, 96), appearance=None)
    paints = {"wall_colour": (0, 0, 1), "cart_colour": (1, 0, 0), "pole_colour": (0, 1, 0)}
    paints["fixture_colours"] = [(0, 0, 1)] * 12
    image = env.reset(seed=0, options=REST | paints | {"camera_roll": 0})[0]["image"]
    assert [image[at].argmax() for at in ((19, 48), (11, 48), (2, 20))] == [0, 1, 2]
