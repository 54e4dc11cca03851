"""The single and the vector environment: options, errors and saved states."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence

from guiderail.envs.core.physics import DivergenceError

WIPE = "guiderail/Wipe-v0"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "hard"}, "choose from standard, shifted"),
        ({"obs_mode": "rgb"}, "choose from state, pixels"),
        ({"control": "torque"}, "choose from tool, joint"),
        ({"controls": "tool"}, "choose from split, obs_mode, image_size, render_mode, control"),
        ({"size": 3}, "unknown option 'size'"),
        ({"image_size": 64}, r"must be \(height, width\)"),
        ({"image_size": (64, 10**6)}, "from 1 to 4096"),
    ],
)
@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_a_wrong_option_names_the_right_ones(make, options, message):
    with pytest.raises(ValueError, match=message):
        make(WIPE, **options)


@pytest.mark.parametrize(
    "options", [{"num_envs": 0}, {"num_envs": 10**9}, {"threads": 0}, {"autoreset_mode": "never"}]
)
def test_a_wrong_vector_option_is_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gym.make_vec(WIPE, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slope": 0.1}, "choose from tilt, tilt_direction"),
        ({"tilt": 20}, "between 0.0 and 0.6"),
        ({"tilt": np.nan}, "between"),
        ({"tilt": "steep"}, "numeric"),
        ({"start": 0.5}, "shape"),
    ],
)
def test_a_wrong_reset_option_changes_nothing(options, message):
    env = gym.make(WIPE)
    env.reset(seed=0)
    before = env.unwrapped.get_state()
    with pytest.raises(ValueError, match=message):
        env.reset(seed=1, options=options)
    assert data_equivalence(env.unwrapped.get_state(), before, exact=True)


def test_pinning_one_parameter_leaves_the_others_and_lasts_one_episode():
    env = gym.make(WIPE)
    env.reset(seed=0)
    free = env.unwrapped.truth()
    env.reset(seed=0, options={"tilt": 0.1})
    pinned = env.unwrapped.truth()
    assert (pinned["tilt"], pinned["friction"]) == (0.1, free["friction"])
    env.reset()
    assert env.unwrapped.truth()["tilt"] > 0.2


def test_a_vector_environment_pins_one_value_or_one_each():
    envs = gym.make_vec(WIPE, 3)
    envs.reset(options={"tilt": [0.0, 0.1, 0.2], "friction": 0.3})
    assert envs.truth()["tilt"].tolist() == [0.0, 0.1, 0.2]
    assert envs.truth()["friction"].tolist() == [0.3] * 3


def test_image_size_is_height_then_width():
    observation, _ = gym.make(WIPE, obs_mode="pixels", image_size=(30, 51)).reset(seed=0)
    assert observation["image"].shape == (30, 51, 3)


def test_stepping_needs_a_reset():
    envs = gym.make_vec(WIPE, 2, autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(ResetNeeded):
        envs.step(np.zeros((2, 3)))
    envs.reset()
    envs.step(np.zeros((2, 3)))
    with pytest.raises(ResetNeeded, match=r"\[0, 1\]"):
        envs.step(np.zeros((2, 3)))


def test_one_bad_action_in_a_batch_changes_nothing():
    envs = gym.make_vec(WIPE, 300, max_episode_steps=1)
    envs.reset(seed=0)
    actions = np.zeros((300, 3))
    envs.step(actions)
    before = envs.get_state()
    actions[217, 1] = np.nan
    with pytest.raises(ValueError, match=r"finite.*environment 217") as error:
        envs.step(actions)
    assert len(str(error.value)) < 200
    assert data_equivalence(envs.get_state(), before, exact=True)


def test_diverging_physics_raises_and_a_reset_recovers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs the warning to a file
    env = gym.make(WIPE).unwrapped
    expected = env.reset(seed=0), env.step(np.zeros(3))
    env.simulation.physics.qvel[0, 0] = 1e12
    with pytest.raises(DivergenceError, match="environment 0"):
        env.step(np.zeros(3))
    with pytest.raises(ResetNeeded):
        env.step(np.zeros(3))
    assert data_equivalence((env.reset(seed=0), env.step(np.zeros(3))), expected, exact=True)


def test_a_vector_state_holds_the_clock_and_pending_resets():
    envs = gym.make_vec(WIPE, 2, max_episode_steps=3)
    envs.reset(seed=0)
    action = np.full((2, 3), 0.1)
    for _ in range(3):
        envs.step(action)
    state, twin = envs.get_state(), copy.deepcopy(envs)
    expected = [envs.step(action) for _ in range(6)]
    envs.set_state(state)
    for other in (envs, twin):
        assert data_equivalence([other.step(action) for _ in range(6)], expected, exact=True)


@pytest.mark.parametrize(
    "make", [lambda: gym.make(WIPE, control="joint"), lambda: gym.make_vec(WIPE, 2)]
)
def test_the_state_of_another_kind_of_environment_is_refused(make):
    env = gym.make(WIPE).unwrapped
    before = env.get_state()
    with pytest.raises(ValueError, match="same id, options and size"):
        env.set_state(make().unwrapped.get_state())
    assert data_equivalence(env.get_state(), before, exact=True)


def test_the_human_mode_says_that_it_needs_a_display(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(RuntimeError, match="needs a display"):
        gym.make(WIPE, render_mode="human").reset()


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_an_unknown_keyword_is_the_type_error_that_torchrl_looks_for(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        make(WIPE, frameskip=1)


@pytest.mark.parametrize("limit", [None, 7, -1, 0, -2, 2.5])
def test_a_batch_takes_the_time_limits_that_one_environment_does(limit):
    def length(make):
        try:
            env = make("guiderail/Pendulum-v0", max_episode_steps=limit)
        except (TypeError, ValueError) as error:
            return type(error)
        env.reset(seed=0)
        still = np.zeros(env.action_space.shape)
        return next((step for step in range(1, 300) if env.step(still)[3]), None)

    assert length(gym.make_vec) == length(gym.make)


def test_a_batch_has_the_seeds_and_generators_of_gymnasiums_own():
    ours, theirs = gym.make_vec(WIPE, 3), gym.make_vec(WIPE, 3, "sync")
    for seed in (5, [9, None, 2]):
        for envs in (ours, theirs):
            envs.reset(seed=seed)
        assert ours.np_random_seed == theirs.np_random_seed == copy.deepcopy(ours).np_random_seed
        assert [g.random() for g in ours.np_random] == [g.random() for g in theirs.np_random]


def test_the_seed_of_an_unseeded_batch_repeats_it():
    first, second = gym.make_vec(WIPE, 2), gym.make_vec(WIPE, 2)
    np.testing.assert_array_equal(first.reset()[0], second.reset(seed=first.np_random_seed)[0])


FORKING = """
import copy, gc, os, sys, gymnasium as gym, guiderail, psutil

envs = gym.make_vec("guiderail/Wipe-v0", 4, threads=2, obs_mode="pixels")
envs.reset(seed=0)
actions = envs.action_space.sample()
for code in sys.argv[1:]:
    if not (child := os.fork()):
        try:
            exec(code)
        except RuntimeError as error:
            sys.exit(3 * ("forked child" in str(error)))
        sys.exit()
    try:
        print(psutil.Process(child).wait(60), flush=True)
    except psutil.TimeoutExpired:
        os.kill(child, 9)
envs.step(actions)
"""


def test_a_threaded_batch_never_hangs_a_forked_child(python):
    refused = ["envs.step(actions)", "envs.reset()", "envs.picture()"]
    working = ["copy.deepcopy(envs).step(actions)", "del envs; gc.collect()", "pass"]
    assert python("-c", FORKING, *refused, *working).split() == 3 * ["3"] + 3 * ["0"]


@pytest.mark.parametrize("period", [0.025, 0.001])
def test_a_control_period_must_be_a_whole_number_of_time_steps(period, monkeypatch):
    monkeypatch.setattr(type(gym.make(WIPE).unwrapped.simulation), "CONTROL_PERIOD", period)
    with pytest.raises(ValueError, match=r"whole number of its scene's time steps of 0\.01 s"):
        gym.make(WIPE)
