"""Faults that users of other suites have reported, checked on every registered environment."""

import copy
import gc
import weakref
from dataclasses import replace
from functools import partial
from itertools import product

import gymnasium as gym
import imageio.v3 as iio
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.env_checker import check_env as check_env_for_sb3
from stable_baselines3.common.evaluation import evaluate_policy

import guiderail
from guiderail import Parameter
from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.arrays import take
from guiderail.bench.running.datasets import write_dataset
from guiderail.bench.running.run import fit
from guiderail.bench.video.recording import write_video
from guiderail.tasks import task_for
from guiderail.tasks.core.conformance import CHECKS
from guiderail.tasks.core.conformance.subject import Subject, opposite, random_actions
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.registry import resolve

ENV_IDS = [env_id for env_id in gym.registry if env_id.startswith("guiderail/")]
# Options under which an environment is in effect another one.
VARIANTS = {f"guiderail/{name}": [{"control": "joint"}] for name in ("Wipe-v0", "WipeCurved-v0")}
CASES = [(env_id, options) for env_id in ENV_IDS for options in [{}, *VARIANTS.get(env_id, [])]]

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("small_worlds")]
every_id = pytest.mark.parametrize("env_id", ENV_IDS)
every_case = pytest.mark.parametrize(("env_id", "options"), CASES, ids=str)
both_obs_modes = pytest.mark.parametrize("obs_mode", ["state", "pixels"])


def assert_same(first, second):
    assert data_equivalence(first, second, exact=True)


def demonstration(env_id, options, seed=0):
    """The longest of a few, since some are over in a step or two."""
    count = 8 if is_discrete(env_id) else 1
    return max(guiderail.demonstrations(env_id, count, seed=seed, **options), key=len)


def departs(env_id, check):
    return check in gym.make(env_id).unwrapped.simulation.DEPARTURES


def halfway(env_id, options, **more):
    return Subject(resolve(env_id, **options)).halfway(**more)


def is_discrete(env_id):
    return isinstance(gym.make(env_id).action_space, gym.spaces.Discrete)


def episode_return(env, seed, choose):
    """The return, and the last step, of the episode in which `choose(step)` acts."""
    env.reset(seed=seed)
    total = 0.0
    for step in range(env.spec.max_episode_steps):
        _, reward, terminated, truncated, info = env.step(choose(step))
        total += reward
        if terminated or truncated:
            return total, (terminated, truncated, info)
    raise AssertionError("the episode outlasted its time limit")


def conditions_of_every_kind(env_id):
    simulation = gym.make(env_id).unwrapped.simulation
    sensor = {"noise": 1e-3, "bias": 1e-3, "drift": 1e-3, "delay": (1, 2)}
    ranges = {
        name: (low, (np.asarray(low) + high) / 2)
        for name, each in simulation.PARAMETERS.items()
        if type(each) is Parameter
        for low, high in [np.broadcast_arrays(*each.standard, np.zeros(each.shape))[:2]]
    }
    [(limit, declared), *_] = simulation.LIMITS.items()
    return {
        "parameters": dict(list(ranges.items())[:1]) or {"start": (0, 0, 0)},
        "limits": {limit: np.clip(1.02 * declared.default or 0.01, *declared.allowed).item()},
        "sensors": dict.fromkeys(simulation.STATE.slices, sensor)
        | {"image": {"noise": 2, "delay": 1}},
        "action_delay": 1,
        "appearance": {"camera": 0.01, "light": (0.7, 1.1), "tint": 0.1},
    }


@pytest.mark.parametrize("env_id", [each for each in ENV_IDS if "Hard" not in each])
def test_the_checks_pass_under_every_kind_of_condition(env_id):
    report = guiderail.check_task(resolve(env_id, **conditions_of_every_kind(env_id)))
    assert list(report.values()).count("passed") >= len(CHECKS) - 2


@every_case
@pytest.mark.parametrize("check", CHECKS)
def test_the_checks_that_users_get(env_id, options, check):
    [verdict] = guiderail.check_task(resolve(env_id, **options), [check]).values()
    departures = gym.make(env_id).unwrapped.simulation.DEPARTURES
    endless = check == "finishing is paid once" and "success ends the episode" in departures
    assert (verdict == "passed") != (check in departures or endless)


@every_case
@both_obs_modes
def test_both_checkers_pass(env_id, options, obs_mode, monkeypatch):
    monkeypatch.setattr("guiderail.envs.core.base.has_display", lambda: False)  # open no window
    env = gym.make(env_id, obs_mode=obs_mode, render_mode="rgb_array", **options)
    check_env(env.unwrapped)
    check_env_for_sb3(env, skip_render_check=False)


@every_id
@pytest.mark.parametrize(
    ("mode", "shape", "dtype"),
    [
        ("rgb_array", (480, 640, 3), np.uint8),
        ("depth_array", (480, 640), np.float32),
        ("segmentation_array", (480, 640), np.int32),
    ],
)
def test_render_modes(env_id, mode, shape, dtype):
    env = gym.make(env_id, render_mode=mode)
    env.reset(seed=0)
    frame = env.render()
    assert (frame.shape, frame.dtype) == (shape, dtype)
    assert len(np.unique(frame)) > 3


class TestObservations:
    @every_case
    def test_force_is_zero_in_free_space_and_steady_while_sliding(self, env_id, options):
        for episode in guiderail.demonstrations(env_id, 5, quality="expert", **options):
            if "force" not in episode.signals:
                pytest.skip("it measures no force")
            force = episode.signals["force"]
            assert force[0] == 0
            # Turns swing the force smoothly; chatter would make it jump, or drop to zero.
            sliding = force[len(force) // 2 :]
            assert sliding.min() > 0
            assert np.median(np.abs(np.diff(sliding))) < 0.1 * sliding.mean()


class TestRewardAndSuccess:
    @every_case
    def test_doing_nothing_fails_and_the_time_limit_only_truncates(self, env_id, options):
        env = gym.make(env_id, **options)
        nothing = np.zeros(env.action_space.shape, env.action_space.dtype)
        falls = departs(env_id, "only success ends the episode")
        for seed in range(3):
            _, (terminated, truncated, info) = episode_return(env, seed, lambda _: nothing)
            assert (terminated, truncated, info["is_success"]) == (falls, not falls, False)

    @every_case
    @pytest.mark.parametrize("seed", range(3))
    def test_the_expert_outscores_near_misses_and_they_fail(self, env_id, options, seed):
        episode = demonstration(env_id, options, seed)
        env, actions = gym.make(env_id, **options), episode.actions

        def then(steps, later):
            return lambda step: actions[step] if step < steps else later(step - steps)

        def backing_off(steps):
            return then(steps, lambda step: opposite(actions[steps - 1]) * (step < 2))

        shake = np.ones(env.action_space.shape)
        near_misses = {
            "stalling": backing_off(len(actions) - 5),
            "quitting": backing_off(len(actions) // 2),
            "hovering": backing_off(3),
            "shaking": then(len(actions) // 2, lambda step: 0.5 * shake * (-1) ** step),
        }
        if is_discrete(env_id):
            near_misses["stalling"] = backing_off(len(actions) - 1)
            near_misses["shaking"] = then(len(actions) // 2, lambda step: 2 + step % 2)
        if "mixing" in episode.signals:  # its last steps only stop the stick, and liquid coasts
            near_misses["stalling"] = backing_off(np.argmax(episode.signals["mixing"] > 0.25))
            near_misses["quitting"] = backing_off(len(actions) // 4)
        if departs(env_id, "success ends the episode"):
            # A balance that is let go takes seconds to show it: give it a push instead.
            near_misses["stalling"] = then(len(actions) - 12, lambda _: shake)
            near_misses["quitting"] = then(len(actions) // 2, lambda step: shake * (step < 10))
        assert episode.success
        for name, choose in near_misses.items():
            total, (_, _, info) = episode_return(env, episode.seed, choose)
            assert total < episode.rewards.sum(), name
            assert not info["is_success"], name

    @every_case
    def test_the_cost_counts_the_broken_margins(self, env_id, options):
        env = gym.make(env_id, **options)
        env.reset(seed=0)
        costs = []
        for action in np.sign(random_actions(env, 8)).repeat(25, axis=0):
            info = env.unwrapped.step(action)[4]
            assert info["cost"] == sum(margin < 0 for margin in info["margins"].values())
            costs.append(info["cost"])
        assert max(costs) > 0

    @every_case
    def test_a_bad_action_raises_and_changes_nothing(self, env_id, options):
        env, rest = halfway(env_id, options)
        before, good = env.unwrapped.get_state(), rest[0]
        if is_discrete(env_id):
            spoiled = [-1, env.action_space.n, 1.5, np.nan, True]
        else:
            values = (np.nan, np.inf, -np.inf, 1j, None)
            spoiled = [good[1:], *(np.append(good[1:], value) for value in values)]
        for action in [*spoiled, good[None], 0.0, "up", None]:
            with pytest.raises(ValueError, match="the action must"):
                env.step(action)
        assert_same(env.unwrapped.get_state(), before)

    @every_case
    def test_actions_are_clipped(self, env_id, options):
        if is_discrete(env_id):
            pytest.skip("its actions are discrete")
        env, rest = halfway(env_id, options)
        twin = copy.deepcopy(env)
        assert_same(env.step(np.sign(rest[0]).astype(float) * 1e300), twin.step(np.sign(rest[0])))
        lowest = np.full(env.action_space.shape, -128, np.int8)
        assert_same(env.step(lowest), twin.step(lowest / 128))


PROCESSES = """
import hashlib, multiprocessing, sys
import gymnasium as gym, guiderail

def make():
    return [gym.make(name, obs_mode="pixels", render_mode="rgb_array") for name in sys.argv[1:]]

def digest(envs=None):
    frames = hashlib.sha256()
    for env in envs or make():
        env.reset(seed=0)
        env.action_space.seed(0)
        env.step(env.action_space.sample())
        frames.update(env.render())
    return frames.hexdigest()

def inherited():
    return digest(parent)

if __name__ == "__main__":
    parent = make()
    busy = [gym.make_vec(name, 4, threads=2, obs_mode="pixels") for name in sys.argv[1:]]
    for envs in busy:
        envs.reset()
    digests = [digest(parent)]
    assert not {"torch", "OpenGL"} & set(sys.modules)
    for _ in ("before torch", "after torch"):
        for method, work in (("fork", inherited), ("fork", digest), ("spawn", digest)):
            with multiprocessing.get_context(method).Pool(1) as pool:
                digests.append(pool.apply_async(work).get(timeout=200))
        import torch
        digests.append(digest())
    print(*digests)
"""


class TestPictures:
    def test_they_need_no_display_in_any_kind_of_process(self, python, tmp_path):
        (tmp_path / "script.py").write_text(PROCESSES)
        digests = python("script.py", *ENV_IDS).split()
        assert len(digests) == 9
        assert len(set(digests)) == 1

    @every_id
    def test_rendering_one_environment_leaves_another_alone(self, env_id):
        first, _ = halfway(env_id, {}, render_mode="rgb_array")
        frame = first.render()
        second = gym.make(env_id, render_mode="rgb_array")
        second.reset(seed=1)
        assert not np.array_equal(second.render(), frame)
        second.close()
        assert_same(first.render(), frame)

    @every_id
    @pytest.mark.filterwarnings("ignore::ResourceWarning")  # imageio's reader leaves pipes open
    def test_decoded_videos_are_upright_lit_and_moving(self, env_id, tmp_path):
        task, path = task_for(env_id), tmp_path / "video.mp4"
        episodes = [demonstration(env_id, {}, seed) for seed in (0, 1)]
        steps = 8
        task = replace(task, env_options={**task.env_options, "max_episode_steps": steps})
        write_video({"expert": task.expert}, task, [episode.seed for episode in episodes], path)
        frames = iio.imread(path, plugin="FFMPEG")
        env = gym.make(env_id, render_mode="rgb_array")
        first = 0
        for episode in episodes:
            env.reset(seed=episode.seed)
            expected, shown = env.render().astype(float), frames[first].astype(float)
            assert np.median(np.abs(shown - expected)) < 5
            upright, flipped = (np.abs(each - expected)[:, :300] for each in (shown, shown[::-1]))
            assert upright.mean() < flipped.mean() / 2  # on the left, where no panel is
            assert 60 < shown.mean() < 220
            assert (np.abs(frames[first + min(steps, len(episode))] - shown) > 30).mean() > 0.001
            first += min(steps, len(episode)) + 1 + env.metadata["render_fps"]
        assert len(frames) == first

    @every_id
    def test_make_render_and_close_keep_memory_flat(self, env_id):
        def cycles(count):
            for _ in range(count):
                env = gym.make(env_id, render_mode="rgb_array")
                env.reset()
                env.render()
                env.close()
                simulation = weakref.ref(env.unwrapped.simulation)
            del env
            gc.collect()
            assert simulation() is None
            return psutil.Process().memory_info().rss

        warm = cycles(2)
        assert cycles(5) - warm < 40e6  # one render's buffers are about 50 MB


REPLAY = """
import sys, minari, numpy as np
from gymnasium.utils.env_checker import data_equivalence

for name in sys.argv[1:]:
    dataset = minari.load_dataset(name)
    env, notes = dataset.recover_environment(), dataset.storage.get_episode_metadata
    for episode, about in zip(dataset, notes(dataset.episode_indices)):
        seen = [env.reset(seed=int(about["seed"]))[0], *(env.step(a)[0] for a in episode.actions)]
        if isinstance(seen[0], dict):
            seen = {key: np.array([each[key] for each in seen]) for key in seen[0]}
        else:
            seen = np.array(seen)
        print(name, data_equivalence(seen, episode.observations, exact=True))
"""


class TestDemonstrationsAndEvaluation:
    def test_saved_actions_replay_in_a_new_process(self, python, tmp_path, monkeypatch):
        monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
        names = []
        for (env_id, options), obs_mode in product(CASES, ("state", "pixels")):
            task = task_for(env_id)
            names.append("-".join([task.name, *options.values(), obs_mode, "v0"]))
            write_dataset(task, names[-1], 2, options | {"obs_mode": obs_mode})
        replayed = python("-c", REPLAY, *names).splitlines()
        assert replayed == [f"{name} True" for name in names for _ in range(2)]

    @every_id
    def test_single_vector_and_sb3_evaluation_agree(self, env_id):
        options = {"liquid": "glycerin"} if task_for(env_id).eval_groups else {}
        vector = score(task_for(env_id).expert, env_id, range(40, 44), **options)["return"]
        env = gym.make(env_id, **options)
        expert, blank = guiderail.expert(env), env.observation_space.sample()
        single = [
            episode_return(env, s, lambda _: expert.predict(blank)[0])[0] for s in range(40, 44)
        ]
        venv = guiderail.make_sb3_env(env_id, 4, seed=40, **options)
        sb3, _ = evaluate_policy(guiderail.expert(venv), venv, 4, return_episode_rewards=True)
        np.testing.assert_allclose(single, vector, rtol=1e-12)
        np.testing.assert_allclose(sorted(sb3), sorted(vector), rtol=1e-5)

    @every_id
    @pytest.mark.parametrize(
        ("obs_mode", "mode"),
        [*product(["state"], AutoresetMode), ("pixels", AutoresetMode.SAME_STEP)],
    )
    def test_autoreset_matches_gymnasiums_own_vector_environment(self, env_id, obs_mode, mode):
        ours = gym.make_vec(env_id, 2, autoreset_mode=mode, obs_mode=obs_mode)
        theirs = gym.make_vec(env_id, 2, "sync", {"autoreset_mode": mode}, obs_mode=obs_mode)
        expert = guiderail.expert(ours)
        observations, _ = start = ours.reset(seed=3)
        assert_same(start, theirs.reset(seed=3))
        endings = np.zeros(2, int)
        for _ in range(ours.spec.max_episode_steps + 10):
            actions = expert.predict(observations)[0]
            actions[0] = 0  # this one fails
            observations, _, terminated, truncated, _ = step = ours.step(actions)
            assert_same(_visible(step), _visible(theirs.step(actions)))
            endings += terminated.sum(), truncated.sum()
            ended = terminated | truncated
            if mode is AutoresetMode.DISABLED and ended.any():
                observations, _ = ours.reset(options={"reset_mask": ended})
                assert_same(observations, theirs.reset(options={"reset_mask": ended})[0])
        assert endings[1]
        assert endings[0] or departs(env_id, "success ends the episode")

    @every_id
    def test_a_reloaded_policy_keeps_its_score(self, env_id, tmp_path):
        task = task_for(env_id).quick()
        kind, problem = agent_class("bc", task.name), problem_for(task, 0)
        agent = kind(problem)
        evaluate = partial(guiderail.evaluate, env_id=env_id, episodes=3, **task.env_options)
        untrained = evaluate(agent)
        fit(agent, task)
        agent.save(tmp_path / "bc.npz")
        trained = evaluate(agent)
        assert_same(evaluate(kind.load(tmp_path / "bc.npz", problem)), trained)
        assert not data_equivalence(trained, untrained)


def _visible(step):
    """A vector step without the final infos of environments that did not end."""
    *rest, info = step
    if "final_info" in info:
        info = info | {"final_info": take(info["final_info"], info["_final_info"])}
    return *rest, info
