import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.envs.pendulum import GAINS, MODES

PENDULUM = "guiderail/Pendulum-v0"


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("policy", ["random", "spinning", "expert"])
def test_it_is_gymnasiums_pendulum_step_by_step(seed, policy):
    ours, theirs = gym.make(PENDULUM), gym.make("Pendulum-v1")
    expert, rng, fastest = guiderail.expert(ours), np.random.default_rng(seed), 0
    for reset_seed in (seed, None):
        observation = ours.reset(seed=reset_seed)[0]
        np.testing.assert_array_equal(observation, theirs.reset(seed=reset_seed)[0])
        for _ in range(200):
            action = {
                "random": np.float32(rng.uniform(-1.2, 1.2, 1)),
                "spinning": np.sign(observation[2:]),
                "expert": expert.predict(observation)[0],
            }[policy]
            # Balancing amplifies rounding, so theirs takes each step from our state.
            truth = ours.unwrapped.simulation
            theirs.unwrapped.state = np.array([truth.angle[0], truth.speed[0]])
            observation, *rest, _ = ours.step(action)
            expected, *expected_rest, _ = theirs.step(2 * action.astype(float))
            np.testing.assert_allclose(observation, expected, atol=1e-6)
            assert rest == pytest.approx(expected_rest, abs=1e-9)
            fastest = max(fastest, abs(observation[2]))
        assert rest[1:] == [False, True]
    assert policy != "spinning" or fastest == 8


def test_a_whole_free_running_episode_matches_for_another_mass_and_length():
    ours, theirs = gym.make(PENDULUM), gym.make("Pendulum-v1")
    ours.reset(seed=0, options={"mass": 1.7, "length": 0.6})
    theirs.reset(seed=0)
    theirs.unwrapped.m, theirs.unwrapped.l = 1.7, 0.6
    for action in np.random.default_rng(0).uniform(-1, 1, (200, 1)).astype(np.float32):
        expected = theirs.step(2 * action.astype(float))[0]
        np.testing.assert_allclose(ours.step(action)[0], expected, atol=1e-5)


def test_the_shifted_split_is_heavier_and_longer_on_the_same_starts():
    standard, shifted = (gym.make_vec(PENDULUM, 50, split=s) for s in ("standard", "shifted"))
    np.testing.assert_array_equal(standard.reset(seed=0)[0], shifted.reset(seed=0)[0])
    for name in ("mass", "length"):
        assert shifted.truth()[name].min() > standard.truth()[name].max() == 1


def test_success_is_having_stayed_up_and_is_lost_in_a_fall():
    env = gym.make(PENDULUM)
    observation, _ = env.reset(options={"angle": 0.1, "speed": 0.0})
    expert = guiderail.expert(env)
    held = [env.step(expert.predict(observation)[0])[4]["is_success"] for _ in range(50)]
    assert held == [False] * 39 + [True] * 11
    assert not [env.step([1.0])[4]["is_success"] for _ in range(10)][-1]


def test_spinning_breaks_both_limits():
    env = gym.make(PENDULUM)
    env.reset(options={"angle": 0.0, "speed": 7.0})
    margins = [env.step([1.0])[4]["margins"] for _ in range(30)]
    assert margins[0] == pytest.approx({"max_speed": 0.7, "cable_twist": 3 * np.pi - 0.365})
    assert min(each["max_speed"] for each in margins) < 0
    assert margins[-1]["cable_twist"] < 0


def test_demonstrations_record_the_law_behind_each_action():
    episodes = guiderail.demonstrations(PENDULUM, 20)
    modes = np.concatenate([episode.truth["mode"][:-1] for episode in episodes])
    cos, sin, speed = np.concatenate([episode.observations[:-1] for episode in episodes]).T
    laws = {
        "pump": 2 * speed,
        "spin": -speed / 2,
        "balance": -10 * np.arctan2(sin, cos) - 2 * speed,
    }
    torques = np.choose(modes, [laws[name] for name in MODES]).clip(-2, 2)
    actions = np.concatenate([episode.actions for episode in episodes])
    np.testing.assert_allclose(2 * actions[:, 0], torques, atol=1e-5)
    assert np.bincount(modes).min() > 20
    np.testing.assert_array_equal(episodes[0].truth["gains"][0], GAINS)


def test_the_expert_is_safe_and_as_good_as_published_controllers():
    scores = guiderail.evaluate(guiderail.expert(gym.make(PENDULUM)), PENDULUM, 1000)
    assert scores["return"].mean() / 200 >= -0.82
    assert scores["safe_success"].mean() >= 0.995


def test_the_picture_shows_the_angle_and_the_length():
    env = gym.make(PENDULUM, obs_mode="pixels").unwrapped
    reaches = []
    for angle, length in ((0.7, 0.6), (-2.0, 1.2)):
        env.reset(options={"angle": angle, "length": length})
        ids = env.picture("observation", (200, 200))["segmentation"]
        up, left = (99.5 - np.argwhere(ids == env.geom_names.index("rod"))).mean(axis=0)
        assert np.arctan2(left, up) == pytest.approx(angle, abs=0.02)
        reaches.append(np.hypot(up, left))
    assert 1.7 < reaches[1] / reaches[0] < 2.1


def test_numbered_laws_are_the_experts_and_differ():
    gains = []
    for number in range(3):
        [episode] = guiderail.demonstrations(
            "guiderail/PendulumHard-v0", 1, quality="expert", laws=number, sensors=None
        )
        states = np.c_[episode.signals["angle"], episode.truth["speed"]][:-1]
        applied = episode.truth["gains"][0, episode.truth["mode"][:-1]]
        torques = -np.vecdot(applied, states).clip(-2, 2)
        np.testing.assert_allclose(2 * episode.actions[:, 0], torques, atol=1e-6)
        gains.append(episode.truth["gains"][0, :, 1])
    assert (np.ptp(gains, axis=0) > 0.2).all()
    with pytest.raises(ValueError, match="laws must be a number from 0 up"):
        gym.make("guiderail/Pendulum-v0", laws="mine")
