import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

import guiderail
from guiderail.tasks.core.episodes import record
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.wipe.scores import normal_error_deg

WIPE = "guiderail/Wipe-v0"


def test_seed_streams_never_meet():
    seeds = [
        seed
        for run in range(3)
        for stream in Stream
        for draw in range(2)
        for seed in episode_seeds(run, stream, 500, draw=draw)
    ]
    assert len(set(seeds)) == len(seeds)
    assert max(seeds) < 2**53


def test_more_episodes_extend_the_same_list():
    assert episode_seeds(0, Stream.EVALUATION, 50)[:5] == episode_seeds(0, Stream.EVALUATION, 5)


def test_a_demonstration_is_what_a_single_environment_shows():
    episodes = guiderail.demonstrations(WIPE, episodes=3, seed=2)
    assert len({len(episode) for episode in episodes}) > 1
    env = gym.make(WIPE)
    for episode in episodes:
        np.testing.assert_array_equal(env.reset(seed=episode.seed)[0], episode.observations[0])
        for t, action in enumerate(episode.actions):
            observation, reward, terminated, _, info = env.step(action)
            np.testing.assert_array_equal(observation, episode.observations[t + 1])
            np.testing.assert_array_equal(
                env.unwrapped.truth()["normal"], episode.truth["normal"][t + 1]
            )
            assert (reward, info["cost"]) == (episode.rewards[t], episode.costs[t])
            assert info["margins"]["max_force"] == episode.margins["max_force"][t + 1]
        assert len(episode.observations) == len(episode) + 1
        assert terminated and episode.terminated and episode.success


def test_the_expert_is_safe_and_scores_do_not_depend_on_the_batch(wipe):
    many = guiderail.evaluate(wipe.expert, WIPE, episodes=150)
    assert many["safe_success"].mean() >= 0.98
    last = score(wipe.expert, WIPE, episode_seeds(0, Stream.EVALUATION, 150)[-2:])
    np.testing.assert_array_equal(last["return"], many["return"][-2:])


def test_an_expert_made_for_one_environment_can_be_evaluated_and_still_serves_it():
    env = gym.make(WIPE)
    observation, _ = env.reset(seed=0)
    expert = guiderail.expert(env)
    before = expert.predict(observation)[0]
    assert guiderail.evaluate(expert, WIPE, episodes=4)["success"].all()
    np.testing.assert_array_equal(expert.predict(observation)[0], before)


def test_safe_success_needs_zero_cost_and_any_estimate_is_scored():
    class Pusher:
        def predict(self, observation, state=None, episode_start=None, deterministic=True):
            self.size = len(observation)
            return np.tile([0.0, 0.0, -0.1], (self.size, 1)), None

        def estimate(self):
            return {"normal": np.tile([0.0, 0.0, 1.0], (self.size, 1))}

    scores = guiderail.evaluate(Pusher(), WIPE, episodes=3)
    episodes = list(record(Pusher(), WIPE, episode_seeds(0, Stream.EVALUATION, 3)))
    assert (scores["cost"] > 0).all()
    assert not scores["safe_success"].any()
    np.testing.assert_array_equal(scores["cost"], [episode.costs.sum() for episode in episodes])
    tilts = [np.degrees(episode.truth["tilt"][0]) for episode in episodes]
    np.testing.assert_allclose(scores["normal_error_deg"], tilts)


def test_the_normal_error_is_the_angle_between_planes():
    believed = np.array([[0, 0, -3], [1, 0, 1], [0, 1, 0], [0, 0, 0], [np.nan, 0, 1]])
    errors = normal_error_deg({"normal": believed}, {"normal": np.tile([0.0, 0.0, 1.0], (5, 1))})
    np.testing.assert_allclose(errors, [0, 45, 90, 90, 90])


@pytest.mark.parametrize("episodes", [0, -1, 10**9])
def test_an_absurd_number_of_episodes_is_refused(episodes):
    with pytest.raises(ValueError, match="episodes must be from 1"):
        guiderail.demonstrations(WIPE, episodes)


def test_only_guiderail_environments_have_an_expert():
    with pytest.raises(ValueError, match="needs a Guiderail environment"):
        guiderail.expert(gym.make("CartPole-v1"))


def test_a_function_gets_one_observation_at_a_time_and_its_episodes_in_turn():
    seen = []

    def damper(observation):
        seen.append(observation)
        return -observation[2:]

    class Batch:
        def predict(self, observations, **_):
            return -observations[:, 2:], None

    options = {"episodes": 3, "max_episode_steps": 20}
    single, batch = (
        guiderail.evaluate(p, "guiderail/Pendulum-v0", **options) for p in (damper, Batch())
    )
    np.testing.assert_array_equal(single["return"], batch["return"])
    assert np.shape(seen) == (60, 3)
    assert np.abs(np.diff(np.reshape(seen, (3, 20, 3))[..., :2], axis=1)).max() < 0.41
    with pytest.raises(ValueError, match="or be a function"):
        guiderail.evaluate("ppo.zip", WIPE)


def test_an_sb3_model_is_scored_behind_its_own_normaliser():
    def made(seed):
        return guiderail.make_sb3_env("guiderail/Pendulum-v0", 1, seed=seed)

    model = PPO("MlpPolicy", VecNormalize(made(0)), n_steps=64, n_epochs=1, seed=0).learn(64)
    model.policy.action_net.weight.data *= 100
    theirs = VecNormalize(made(episode_seeds(0, Stream.EVALUATION, 1)[0]), training=False)
    theirs.obs_rms = model.get_vec_normalize_env().obs_rms
    ours = guiderail.evaluate(model, "guiderail/Pendulum-v0", 1)["return"]
    assert ours == pytest.approx(evaluate_policy(model, theirs, 1)[0], rel=1e-4)
