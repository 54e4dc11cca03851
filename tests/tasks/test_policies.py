"""Every entry point takes the same policies and names, and scores them as they really act."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3 import PPO, SAC
from stable_baselines3.common import vec_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor

import guiderail
from guiderail import stl
from guiderail.agents.safety import Shield, ShieldVector
from guiderail.tasks.core.seeds import Stream, episode_seeds

ID, SHORT = "guiderail/Pendulum-v0", {"max_episode_steps": 30}
PIXELS = {"obs_mode": "pixels", "image_size": (36, 40)}
TWO = np.float32(-2), np.float32(2)


class Mirrored(gym.Wrapper):
    def step(self, action):
        return self.env.step(-action)


class Repeating(gym.Wrapper):
    def step(self, action):
        first = self.env.step(action)
        return first if first[2] or first[3] else self.env.step(action)


class Penalised(gym.Wrapper):
    def step(self, action):
        observation, reward, *ended, info = self.env.step(action)
        return observation, reward - info["cost"] - self.unwrapped.signals()["speed"], *ended, info


class ToldTheSpeed(gym.ObservationWrapper):
    def observation(self, observation):
        return observation * self.unwrapped.signals()["speed"] / 8


class Halved(vec_env.VecEnvWrapper):
    def reset(self):
        return self.venv.reset() / 2

    def step_wait(self):
        observations, *rest = self.venv.step_wait()
        return observations / 2, *rest


def single(wrap, count=1, **options):
    return lambda spy: vec_env.DummyVecEnv(
        count * [lambda: wrap(spy(gym.make(ID, **SHORT, **options)))]
    )


def batched(wrap):
    return lambda _: guiderail.make_sb3_env(ID, 3, wrap=wrap, **SHORT)


def behind(outer, inner):
    return lambda spy: outer(inner(spy))


PLAIN = single(lambda env: env, 2)
STACKS = {
    "normalised": behind(vec_env.VecNormalize, PLAIN),
    "stacked, then normalised": behind(
        lambda venv: vec_env.VecNormalize(vec_env.VecFrameStack(venv, 3)), PLAIN
    ),
    "normalised, then stacked": behind(
        lambda venv: vec_env.VecFrameStack(vec_env.VecNormalize(venv), 3), PLAIN
    ),
    "images stacked": behind(lambda v: vec_env.VecFrameStack(v, 2), single(Monitor, **PIXELS)),
    "a user's VecEnvWrapper": behind(lambda venv: vec_env.VecNormalize(Halved(venv)), PLAIN),
    "rescaled": single(lambda env: wrappers.RescaleAction(env, *TWO), 2),
    "Gymnasium's stack": single(lambda env: wrappers.FrameStackObservation(env, 2)),
    "Gymnasium's normaliser": single(wrappers.NormalizeObservation),
    "mirrored": single(Mirrored, 2),
    "repeating": single(Repeating, 2),
    "penalised": single(Penalised),
    "told": single(ToldTheSpeed),
    "shielded": single(Shield),
    "a batch rescaled": batched(lambda envs: wrappers.vector.RescaleAction(envs, *TWO)),
    "a batch normalised": batched(wrappers.vector.NormalizeObservation),
    "a batch shielded": batched(ShieldVector),
    "a batch specified": batched(lambda envs: stl.SpecifiedVector(envs, "always(speed <= 5)")),
}


def lively(venv, kind=PPO):
    """Untrained, but with actions that depend on all that it sees."""
    images = "image" in str(venv.observation_space) or len(venv.observation_space.shape) == 3
    model = kind("CnnPolicy" if images else "MlpPolicy", venv, seed=0, device="cpu")
    model.policy.action_net.weight.data *= 100
    return model


def own_returns(model, spies, seeds):
    """By SB3's loop on the training environment itself, with its statistics held."""
    venv, returns = model.env, []
    if normaliser := model.get_vec_normalize_env():
        normaliser.training = False
    inner = venv.unwrapped.envs
    for env in inner if isinstance(inner, list) else [inner]:
        while hasattr(env, "env"):
            if hasattr(env, "update_running_mean"):
                env.update_running_mean = False
            env = env.env
    for seed in seeds:
        venv.seed(seed)
        observations, dones = venv.reset(), [False]
        while not dones[0]:
            observations, _, dones, infos = venv.step(
                model.predict(observations, deterministic=True)[0]
            )
        returns.append(spies[0].return_queue[-1] if spies else infos[0]["episode"]["r"])
    return returns


@pytest.mark.parametrize("stack", STACKS)
def test_a_model_is_scored_and_falsified_behind_its_wrappers(stack):
    spies = []

    def spy(env):
        spies.append(wrappers.RecordEpisodeStatistics(env, stats_key="own"))
        return spies[-1]

    model = lively(STACKS[stack](spy))
    model.env.reset()
    for _ in range(20):  # so that the normalisers hold something
        model.env.step(np.ones((model.env.num_envs, 1), np.float32))
    options = SHORT | (PIXELS if "images" in stack else {})

    scored = guiderail.evaluate(model, ID, 5, **options)["return"]
    found = guiderail.falsify(model, ID, episodes=4, **options).worst
    seeds = episode_seeds(0, Stream.EVALUATION, 5)
    np.testing.assert_allclose(scored, own_returns(model, spies, seeds), rtol=1e-4)
    model.env.set_options(found.start)
    [worst] = own_returns(model, spies, [found.seed])
    assert found.replay().rewards.sum() == pytest.approx(worst, rel=1e-4)


def test_a_normaliser_outside_the_transposed_images():
    venv = guiderail.make_sb3_env(name := "guiderail/CartPole-v0", 2, **PIXELS)
    venv = vec_env.VecNormalize(vec_env.VecTransposeImage(venv))
    shape = {"normalize_images": False, "features_extractor_kwargs": {"normalized_image": True}}
    model = PPO("MultiInputPolicy", venv, n_steps=8, batch_size=16, policy_kwargs=shape).learn(16)
    scored = guiderail.evaluate(model, name, 2, **PIXELS)["return"]
    assert scored.tolist() == own_returns(model, [], episode_seeds(0, Stream.EVALUATION, 2))


class Pushing(gym.Wrapper):
    def step(self, action):
        self.unwrapped.simulation.physics.qvel[:] += 0.1
        return self.env.step(action)


def reading(env):
    return wrappers.TransformObservation(env, lambda o: o * env.unwrapped.signals()["speed"], None)


@pytest.mark.parametrize(
    ("wrap", "cause"),
    [(Pushing, "changes the environment's state"), (reading, "reads the training environment")],
)
def test_a_wrapper_that_cannot_be_followed_is_refused(wrap, cause):
    with pytest.raises(ValueError, match=cause):
        guiderail.evaluate(PPO("MlpPolicy", wrap(gym.make(ID))), ID, 1)


def test_wrappers_in_other_processes_are_followed_or_refused():
    def model(**wrapper):
        forked = {"vec_env_cls": vec_env.SubprocVecEnv, "vec_env_kwargs": {"start_method": "spawn"}}
        return lively(make_vec_env(f"guiderail:{ID}", **forked, **wrapper))

    plain, timed = model(), model(wrapper_class=wrappers.TimeAwareObservation)
    try:
        scores = guiderail.evaluate(plain, ID, 2), guiderail.evaluate(plain.policy, ID, 2)
        assert data_equivalence(*scores, exact=True)
        with pytest.raises(ValueError, match=r"TimeAwareObservation.*other processes"):
            guiderail.evaluate(timed, ID, 2)
    finally:
        plain.env.close()
        timed.env.close()


@pytest.mark.parametrize(
    ("kind", "stack", "cause"),
    [
        (PPO, "normalised", "trained behind VecNormalize"),
        (SAC, "normalised", "trained behind VecNormalize"),
        (PPO, "rescaled", r"action_space is Box\(-2"),
        (PPO, "Gymnasium's stack", "observation_space is"),
    ],
)
def test_a_model_that_was_loaded_without_its_wrappers_is_refused(kind, stack, cause, tmp_path):
    short = {"n_steps": 32, "batch_size": 32} if kind is PPO else {}
    kind("MlpPolicy", venv := STACKS[stack](lambda env: env), seed=0, **short).learn(64).save(
        tmp_path / "model"
    )
    for entry in (guiderail.evaluate, guiderail.falsify):
        with pytest.raises(ValueError, match=cause):
            entry(kind.load(tmp_path / "model"), ID, episodes=1)
    assert len(guiderail.evaluate(kind.load(tmp_path / "model", venv), ID, 1)["return"]) == 1


@pytest.mark.parametrize("kind", [PPO, SAC])
def test_a_model_that_had_no_wrappers_is_scored_after_loading(kind, tmp_path):
    short = {"n_steps": 32, "batch_size": 32} if kind is PPO else {}
    (model := kind("MlpPolicy", gym.make(ID), **short).learn(64)).save(tmp_path / "model")
    both = (guiderail.evaluate(each, ID, 2) for each in (model, kind.load(tmp_path / "model")))
    assert data_equivalence(*both, exact=True)


def test_a_model_for_other_options_is_refused():
    model = PPO("MlpPolicy", gym.make("guiderail/Wipe-v0", control="joint"))
    with pytest.raises(ValueError, match="action_space"):
        guiderail.evaluate(model, "wipe", 1)


class Ramp:
    """Pushes harder with each step that it remembers."""

    steps = 0

    def reset(self):
        self.steps = 0

    def push(self, observation):
        self.steps += 1
        return np.full((*observation.shape[:-1], 1), self.steps / 64)


class CallableRamp(Ramp):
    __call__ = Ramp.push


class PredictingRamp(Ramp):
    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        return self.push(observation), None


@pytest.mark.parametrize("policy", [CallableRamp(), PredictingRamp(), Ramp().push])
def test_a_policy_with_a_reset_starts_each_episode_afresh(policy):
    env, ramp, returns = gym.make(ID), np.arange(1, 31)[:, None] / 64, []
    for seed in episode_seeds(0, Stream.EVALUATION, 3):
        env.reset(seed=seed)
        returns.append(sum(env.step(action)[1] for action in ramp))
    assert guiderail.evaluate(policy, ID, 3, **SHORT)["return"] == pytest.approx(returns)
    assert guiderail.falsify(policy, ID, episodes=40, **SHORT).worst.actions == ramp.tolist()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("guiderail:guiderail/Pour-v0", {}),
        ("guiderail/Pour", {}),
        ("pour", {}),
        ("guiderail/Pour-v0", {"autoreset_mode": "SameStep"}),
        ("guiderail/Pour-v0", {"autoreset_mode": "Disabled"}),
    ],
)
def test_every_spelling_of_an_id_is_the_same_task(name, options, small_worlds):
    expert = guiderail.expert(gym.make(right := "guiderail/Pour-v0"))
    scores = guiderail.evaluate(expert, name, 2, **options)
    assert data_equivalence(scores, guiderail.evaluate(expert, right, 2), exact=True)
    assert scores["success"].any() and "spill" in scores
    assert str(guiderail.specification(name)) == str(guiderail.specification(right))
    assert guiderail.demonstrations(name, 1, **options)[0].success
    assert guiderail.falsify(expert, name, episodes=1, **options).worst.env_id == right


def test_a_tasks_name_brings_the_leaderboards_options_and_episodes():
    shapes = set()

    def still(observation):
        shapes.add(observation["image"].shape)
        return [0.0]

    assert len(guiderail.evaluate(still, "cartpole", max_episode_steps=1)["return"]) == 100
    assert shapes == {(24, 96, 3)}
    expert = guiderail.expert(gym.make(ID))
    assert len(guiderail.evaluate(expert, "pendulum", max_episode_steps=1)["return"]) == 1000
    orders = [
        guiderail.demonstrations(*named, 1, seed=3, max_episode_steps=1, **more)[0].truth[
            "sequence"
        ]
        for named, more in [(["inspect"], {}), (["guiderail/Inspect-v0"], {"program": 3})]
    ]
    np.testing.assert_array_equal(*orders)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("CartPole-v1", {}, "choose from wipe, .*guiderail/Wipe-v0"),
        (gym.spec(ID), {}, "a task's name or an environment's id"),
        (ID, {"vectorization_mode": "sync"}, "makes its own batches"),
    ],
)
def test_what_cannot_be_scored_is_refused(name, options, message):
    with pytest.raises(ValueError, match=message):
        guiderail.evaluate(lambda _: [0.0], name, 1, **options)
