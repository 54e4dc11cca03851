"""The SB3 environment, bare and behind Gymnasium's vector wrappers."""

import json

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers import vector
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import configure

import guiderail

WIPE, CARTPOLE = "guiderail/Wipe-v0", "guiderail/CartPole-v0"


def test_the_sb3_face_matches_sb3s_own_vector_environment():
    ours = guiderail.make_sb3_env(WIPE, 3, seed=4)
    theirs = make_vec_env(lambda: gym.make(WIPE), 3, seed=4)
    for venv in (ours, theirs):
        venv.set_options([{"tilt": 0.1}, {}, {"tilt": 0.1}])
    observations = ours.reset()
    np.testing.assert_array_equal(observations, theirs.reset())
    expert, ends = guiderail.expert(ours), 0
    for _ in range(210):
        actions = expert.predict(observations)[0] * np.float32([[0], [1], [1]])
        (observations, *rest, infos), (*expected, their_infos) = (
            ours.step(actions),
            theirs.step(actions),
        )
        assert data_equivalence([observations, *rest], expected, exact=True)
        for info, their_info in zip(infos, their_infos, strict=True):
            if "episode" in info:
                ends += 1
                assert info.pop("episode")["l"] == their_info.pop("episode")["l"]
            assert data_equivalence(info, their_info, exact=True)
    assert ends == 3
    for method in ("truth", "constraint"):
        assert data_equivalence(ours.env_method(method), theirs.env_method(method))


def test_sb3_trains_on_pixels():
    venv = guiderail.make_sb3_env(
        WIPE, 2, obs_mode="pixels", image_size=(40, 40), max_episode_steps=10
    )
    model = PPO("MultiInputPolicy", venv, n_steps=16, batch_size=16, n_epochs=1).learn(32)
    assert [episode["l"] for episode in model.ep_info_buffer] == [10, 10]
    scores = guiderail.evaluate(model, WIPE, 2, obs_mode="pixels", image_size=(40, 40))
    assert np.isfinite(scores["return"]).all()


def steps(wrap=lambda envs: envs, count=80):
    """Of cart-poles that fall at different times, and earn 1 a step."""
    venv = guiderail.make_sb3_env(CARTPOLE, 6, seed=0, wrap=wrap)
    venv.reset()
    actions = np.random.default_rng(0).uniform(-1, 1, (count, 6, 1)).astype(np.float32)
    return [venv.step(each) for each in actions]


def endings(played):
    return [info for _, _, dones, infos in played for info in np.array(infos)[dones]]


@pytest.mark.parametrize("outer", [lambda envs: envs, vector.NormalizeObservation])
def test_a_wrappers_info_reaches_only_the_environments_that_its_mask_names(outer):
    played = steps(lambda envs: outer(vector.RecordEpisodeStatistics(envs, stats_key="own")))
    for _, _, dones, infos in played:
        assert ["own" in info for info in infos] == dones.tolist()
    lengths = [info["episode"]["l"] for info in endings(steps())]
    assert len(set(lengths)) > 3
    assert [info["own"]["r"] for info in endings(played)] == lengths


def test_the_monitor_logs_the_rewards_from_before_the_wrappers():
    def wrap(envs):
        return vector.RecordEpisodeStatistics(vector.TransformReward(envs, lambda r: -3 * r))

    played = steps(wrap)
    assert {reward for _, rewards, _, _ in played for reward in rewards} == {-3}
    assert all(info["episode"]["r"] == info["episode"]["l"] for info in endings(played))


@pytest.mark.parametrize(
    ("wrap", "change"),
    [
        (lambda envs: vector.TransformObservation(envs, np.negative), np.negative),
        (lambda envs: vector.DtypeObservation(envs, np.float64), np.float64),
        (
            lambda envs: vector.ReshapeObservation(
                vector.TransformObservation(vector.FlattenObservation(envs), np.negative), (1, 5)
            ),
            lambda seen: -seen[..., None, :],
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")  # in Gymnasium's making of the new space
def test_an_observation_wrapper_also_changes_an_episodes_last_observation(wrap, change):
    bare, wrapped = steps(), steps(wrap)
    assert data_equivalence([s[0] for s in wrapped], [change(s[0]) for s in bare], exact=True)
    last = ([info["terminal_observation"] for info in endings(each)] for each in (bare, wrapped))
    assert data_equivalence(list(map(change, next(last))), next(last), exact=True)


def test_gymnasiums_normaliser_learns_from_each_observation_once():
    made = []
    played = steps(lambda envs: made.append(vector.NormalizeObservation(envs)) or made[0])
    assert made[0].obs_rms.count == pytest.approx(6 * 81, abs=0.01)
    upto = 1 + max(step for step, (_, _, dones, _) in enumerate(played) if dones.any())
    seen = np.vstack([each[0] for each in steps(count=upto)])
    raw = endings(steps())[-1]["terminal_observation"]
    np.testing.assert_allclose(
        endings(played)[-1]["terminal_observation"][:4],
        ((raw - seen.mean(0)) / (seen.std(0) + 1e-9))[:4],
        atol=0.1,
    )


def test_sb3s_log_has_the_cost_and_the_safe_success_of_its_own_episodes(tmp_path):
    venv = guiderail.make_sb3_env("guiderail/Wipe-v0", 2, seed=0, max_episode_steps=8)
    model, costs = PPO("MlpPolicy", venv, n_steps=16, batch_size=32, n_epochs=1, seed=0), []
    model.set_logger(configure(str(tmp_path), ["json"]))
    watch = ConvertCallback(lambda seen, _: costs.extend(i["cost"] for i in seen["infos"]) or True)
    model.learn(32, [guiderail.make_sb3_callback(), watch])
    model.logger.close()
    logged = json.loads((tmp_path / "progress.json").read_text())
    assert logged["rollout/ep_cost_mean"] == pytest.approx(sum(costs) / 4)
    assert (sum(costs) > 0, logged["rollout/safe_success_rate"]) == (True, 0)


def test_an_episodes_record_says_whether_it_was_a_safe_success():
    venv = guiderail.make_sb3_env("guiderail/Wipe-v0", 4, seed=0, limits={"max_force": 9.0})
    expert, records = guiderail.expert(gym.make("guiderail/Wipe-v0")), []
    expert, observations, costs = expert.watching(venv.simulation), venv.reset(), np.zeros(4)
    while len(records) < 12:
        pressed = expert.predict(observations)[0] - [[0, 0, 0.02 * (i % 2)] for i in range(4)]
        observations, _, ended, infos = venv.step(pressed)
        costs += [info["cost"] for info in infos]
        for i in np.flatnonzero(ended):
            assert infos[i]["episode"]["cost"] == costs[i]
            records.append(infos[i]["episode"]["safe_success"])
            assert records[-1] == (infos[i]["is_success"] and costs[i] == 0)
            costs[i] = 0
    assert set(records) == {True, False}
