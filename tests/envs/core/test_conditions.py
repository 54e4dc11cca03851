"""Each condition does what it says, measured against a twin environment that has none."""

import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

import guiderail
from guiderail.envs.core.conditions.randomness import normal, uniform
from guiderail.envs.wipe.base import Wiping

WIPE, PENDULUM, CARTPOLE = (f"guiderail/{name}-v0" for name in ("Wipe", "Pendulum", "CartPole"))
EVERYTHING = {
    "parameters": {"tilt": (0.1, 0.3), "friction": 0.25},
    "limits": {"max_force": 10.0},
    "sensors": {"force": {"noise": 0.5, "bias": 1.0, "drift": 0.1, "delay": 3}},
    "action_delay": 1,
    "appearance": {"camera": 0.03, "light": (0.6, 1.2), "tint": 0.15},
}


def observations(env_id, count, steps, seed=0, **options):
    """(steps + 1, count, ...), under actions that do not depend on the options."""
    envs = gym.make_vec(env_id, count, threads=1, **options)
    envs.action_space.seed(0)
    seen = [envs.reset(seed=seed)[0]]
    return np.array(seen + [envs.step(0.3 * envs.action_space.sample())[0] for _ in range(steps)])


def speed_errors(**sensor):
    """(steps + 1, count), of a pendulum that is far from saturating it."""
    exact, read = (
        observations(PENDULUM, 2000, 40, parameters={"angle": (3.0, 3.1)}, sensors=sensors)
        for sensors in (None, {"speed": sensor})
    )
    np.testing.assert_array_equal(exact[..., :2], read[..., :2])
    return (read - exact)[..., 2]


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def test_noise_is_white_and_normal():
    errors = speed_errors(noise=0.2)
    assert stats.kstest(errors.ravel(), stats.norm(0, 0.2).cdf).pvalue > 0.001
    assert abs(correlation(errors[1:], errors[:-1])) < 0.02
    assert abs(correlation(errors[:, 1:], errors[:, :-1])) < 0.02


def test_a_bias_lasts_an_episode():
    errors = speed_errors(bias=0.3)
    assert np.ptp(errors, axis=0).max() < 1e-6
    assert stats.kstest(errors[0], stats.norm(0, 0.3).cdf).pvalue > 0.001


def test_drift_grows_with_the_root_of_the_seconds():
    errors = speed_errors(drift=0.1)
    np.testing.assert_allclose(errors.std(axis=1), 0.1 * np.sqrt(0.05 * np.arange(41)), rtol=0.06)
    steps = np.diff(errors, axis=0)
    assert abs(correlation(steps[1:], steps[:-1])) < 0.02


def test_the_three_errors_and_a_slices_entries_are_independent():
    assert speed_errors(noise=0.1, bias=0.1, drift=0.1)[20].var() == pytest.approx(0.03, rel=0.1)
    exact, read = (
        observations(WIPE, 40, 20, sensors=each)[..., Wiping.STATE["tool_position"]]
        for each in (None, {"tool_position": {"noise": 0.01}})
    )
    np.testing.assert_allclose(np.cov((read - exact).reshape(-1, 3).T), 1e-4 * np.eye(3), atol=2e-5)


def test_a_delayed_reading_repeats_its_first_value_and_then_trails():
    exact = observations(PENDULUM, 300, 12)[..., 2]
    late = observations(PENDULUM, 300, 12, sensors={"speed": {"delay": 3}})[..., 2]
    np.testing.assert_array_equal(late, exact[(np.arange(13) - 3).clip(min=0)])
    drawn = observations(PENDULUM, 300, 12, sensors={"speed": {"delay": (1, 3)}})[..., 2]
    shares = [(drawn[5:] == exact[5 - k : 13 - k]).all(axis=0).mean() for k in range(5)]
    np.testing.assert_allclose(shares, [0, 1 / 3, 1 / 3, 1 / 3, 0], atol=0.08)
    assert sum(shares) == pytest.approx(1)


def test_a_blank_reading_is_zero_and_a_wild_one_saturates():
    sensors = {"speed": {"blank": True, "noise": 1}, "cos_angle": {"noise": 100}}
    seen = observations(PENDULUM, 50, 3, sensors=sensors)
    assert not seen[..., 2].any()
    assert (seen[..., 0].min(), seen[..., 0].max()) == (-1, 1)


def test_images_take_noise_and_delay_and_a_slice_reads_the_same_beside_one():
    def pictured(**sensors):
        seen = observations(CARTPOLE, 4, 3, obs_mode="pixels", sensors=sensors)
        return [np.array([each[key] for each in seen]) for key in ("image", "proprioception")]

    exact = pictured()[0].astype(float)
    errors = (pictured(image={"noise": 3})[0] - exact)[exact < 240]
    assert (errors.mean(), errors.std()) == pytest.approx((0, 3), abs=0.05)
    np.testing.assert_array_equal(pictured(image={"delay": 1})[0][1:], exact[:-1])
    sensors = {"set_point": {"noise": 0.1}, "angle": {"noise": 0.1}, "image": {"noise": 1}}
    states = observations(CARTPOLE, 4, 3, sensors=sensors)
    np.testing.assert_array_equal(pictured(**sensors)[1], states[..., 4:])


@pytest.mark.parametrize("env_id", [PENDULUM, "guiderail/GoToPose-v0"])
def test_delayed_actions_arrive_after_zeros_and_none_outlives_its_episode(env_id):
    late, prompt = gym.make(env_id, action_delay=2), gym.make(env_id)
    late.action_space.seed(0)
    for seed in range(2):
        actions = [late.action_space.sample() for _ in range(6)]
        late.reset(seed=seed), prompt.reset(seed=seed)
        for sent, arriving in zip(actions, [0 * actions[0]] * 2 + actions, strict=False):
            np.testing.assert_array_equal(late.step(sent)[0], prompt.step(arriving)[0])


def test_the_expert_acts_for_when_its_action_arrives():
    [late] = guiderail.demonstrations(WIPE, 1, action_delay=2)
    env = gym.make(WIPE)
    env.reset(seed=late.seed)
    observation = [env.step(np.zeros(3))[0] for _ in range(2)][-1]
    for action in late.actions[:40]:
        np.testing.assert_array_equal(guiderail.expert(env).predict(observation)[0], action)
        observation = env.step(action)[0]
    assert late.success


def test_appearance_may_differ_by_split():
    def picture(split, **options):
        env = gym.make("guiderail/CartPole-v0", obs_mode="pixels", split=split, **options)
        return env.reset(seed=0)[0]

    dim = {"light": {"shifted": 0.5}}
    np.testing.assert_equal(picture("standard", appearance=dim), picture("standard"))
    np.testing.assert_equal(
        picture("shifted", appearance=dim), picture("shifted", appearance={"light": 0.5})
    )
    with pytest.raises(ValueError, match="light must be a number"):
        picture("standard", appearance={"light": {"shifted": -1}})


def test_light_and_tint_scale_the_observation_and_leave_videos_alone():
    def pictures(**appearance):
        envs = gym.make_vec(
            CARTPOLE, 200, obs_mode="pixels", image_size=(6, 24), appearance=appearance
        )
        return envs.reset(seed=0)[0]["image"].mean(axis=(1, 2)), envs.picture("video", (6, 8))[
            "color"
        ]

    usual, video = pictures()
    np.testing.assert_allclose(pictures(light=0.5)[0] / usual, 0.5, atol=0.004)
    lit = pictures(light=(0.4, 0.8))[0] / usual
    assert np.ptp(lit, axis=1).max() < 0.01
    assert stats.kstest(lit[:, 0], stats.uniform(0.4, 0.4).cdf).pvalue > 0.001
    tinted, other_video = pictures(light=0.5, tint=0.2, camera=0.001)
    assert stats.kstest((tinted / usual).ravel(), stats.uniform(0.4, 0.2).cdf).pvalue > 0.001
    np.testing.assert_array_equal(other_video, video)


def test_the_camera_moves_by_so_many_metres():
    def depths(**options):
        envs = gym.make_vec(CARTPOLE, 400, **options)
        envs.reset(seed=0)
        return envs.picture("observation", (4, 16))["depth"][:, 0, 0]  # of the wall ahead

    assert np.std(depths(appearance={"camera": 0.03}) - depths()) == pytest.approx(0.03, rel=0.1)


def test_parameters_hold_across_autoresets_on_all_three_faces():
    options = {"parameters": EVERYTHING["parameters"], "split": "shifted", "max_episode_steps": 2}
    single, envs = gym.make(WIPE, **options), gym.make_vec(WIPE, 8, **options)
    venv, truths = guiderail.make_sb3_env(WIPE, 8, seed=0, **options), []
    single.reset(seed=0), envs.reset(seed=0), venv.reset()
    for _ in range(7):
        single.reset(), envs.step(np.zeros((8, 3))), venv.step(np.zeros((8, 3)))
        truths += [single.unwrapped.truth(), envs.truth(), *venv.env_method("truth")]
    tilts, frictions = (np.hstack([each[k] for each in truths]) for k in ("tilt", "friction"))
    assert 0.1 <= tilts.min() < 0.12 < 0.28 < tilts.max() <= 0.3
    assert set(frictions) == {0.25}
    single.reset(options={"friction": 0.5})
    assert single.unwrapped.truth()["friction"] == 0.5


def test_a_parameter_of_two_numbers_takes_a_value_a_range_or_one_for_each_split():
    def starts(given, **options):
        envs = gym.make_vec(WIPE, 30, parameters={"start": given}, **options)
        envs.reset(seed=0)
        return envs.simulation.parameters["start"]

    assert (starts((0.5, 0.1)) == (0.5, 0.1)).all()
    ranged = starts([(0.4, 0.1), (0.41, 0.1)])
    assert np.ptp(ranged, axis=0) == pytest.approx((0.01, 0), abs=0.002)
    assert (starts({"shifted": (0.5, 0.1)}, split="shifted") == (0.5, 0.1)).all()
    assert np.ptp(starts({"shifted": (0.5, 0.1)})[:, 0]) > 0.05


def test_a_range_of_a_scale_is_drawn_on_a_logarithmic_one_and_overrides_a_named_liquid():
    options = {"liquid": "water", "particles": 200, "parameters": {"viscosity": (0.01, 1.0)}}
    space = gym.make("guiderail/Stir-v0", **options).unwrapped.simulation.starts()
    assert space.at(np.full((1, space.dimensions), 0.5))["viscosity"] == pytest.approx(0.1)


def test_sensors_and_appearance_change_no_episode_now_or_later():
    options = {key: EVERYTHING[key] for key in ("sensors", "appearance")}
    twins = [gym.make_vec(WIPE, 3, max_episode_steps=4, **each) for each in ({}, options)]
    records = [[envs.reset(seed=0)[1]] for envs in twins]
    for envs, record in zip(twins, records, strict=True):
        for _ in range(12):
            record += [envs.step(np.tile((0.1, 0, -0.3), (3, 1)))[1:], envs.truth(), envs.signals()]
    np.testing.assert_equal(*records)


def test_errors_are_new_in_each_episode_even_where_a_reset_draws_nothing():
    pinned = {"angle": 1.0, "speed": 0.0}
    env = gym.make(
        PENDULUM, parameters={k: (v, v) for k, v in pinned.items()}, sensors={"speed": {"bias": 1}}
    )
    firsts = [env.reset(seed=seed)[0][2] for seed in (0, None, None, 0)]
    assert len(set(firsts)) == 3
    assert firsts[0] == firsts[3]


def test_conditions_are_plain_json_and_part_of_the_state():
    env = gym.make(WIPE, obs_mode="pixels", **EVERYTHING)
    twin = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    np.testing.assert_equal(env.reset(seed=1), twin.reset(seed=1))
    for _ in range(9):
        env.step((0, 0, -0.3))
    twin.unwrapped.set_state(env.unwrapped.get_state())
    others = [twin, pickle.loads(pickle.dumps(env))]
    for _ in range(5):
        expected = env.step((0.1, 0, 0))
        for other in others:
            np.testing.assert_equal(other.step((0.1, 0, 0)), expected)


def test_a_limit_moves_the_margin_the_cost_the_specification_and_the_expert():
    limits = {"max_force": 10.0}
    [usual] = guiderail.demonstrations(WIPE, 1)
    env = gym.make(WIPE, limits=limits)
    env.reset(seed=usual.seed)
    infos = [env.step(action)[4] for action in usual.actions]
    forces = usual.signals["force"][1:]
    np.testing.assert_allclose([info["margins"]["max_force"] for info in infos], 10 - forces)
    assert [info["cost"] for info in infos] == (forces > 10).tolist() != usual.costs.tolist()
    for formula in (guiderail.specification(env), guiderail.specification("wipe", limits=limits)):
        assert str(formula.clauses[0]) == "always(force <= 10)"
        assert formula.clauses[1:] == guiderail.specification("wipe").clauses[1:]
    scores = guiderail.evaluate(guiderail.expert(env), WIPE, 30, limits=limits)
    assert scores["safe_success"].mean() >= 0.8
    np.testing.assert_array_equal(scores["satisfied"], scores["safe_success"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parameters": {"tlit": 0.1}}, "unknown parameter 'tlit'; choose from tilt, "),
        ({"parameters": {"tilt": 2}}, "tilt must lie between 0.0 and 0.6"),
        ({"parameters": {"tilt": (0.3, 0.1)}}, "must be .lowest, highest."),
        ({"parameters": {"tilt": (0.1, 0.2, 0.3)}}, "must be a number, or"),
        ({"parameters": {"tilt": "steep"}}, "must be a number, or"),
        ({"parameters": {"tilt": np.nan}}, "must lie between"),
        ({"parameters": {"tilt": {"test": 0.1}}}, "choose from standard, shifted"),
        ({"parameters": [0.1]}, "expected a dict by parameter, from tilt"),
        ({"limits": {"force": 10}}, "choose from max_force, arm_clearance"),
        ({"limits": {"max_force": -1}}, "max_force must be a number from 5 to 100"),
        ({"limits": {"max_force": True}}, "must be a number"),
        ({"sensors": {"torque": {}}}, "choose from joint_angles, .*, image"),
        ({"sensors": {"force": 0.5}}, "expected a dict .* from noise, bias"),
        ({"sensors": {"force": {"lag": 1}}}, "choose from noise, bias, drift, delay, blank"),
        ({"sensors": {"force": {"noise": -1}}}, "the noise of force must be a number from 0"),
        ({"sensors": {"force": {"bias": np.inf}}}, "the bias of force must be a number"),
        ({"sensors": {"force": {"delay": 0.5}}}, "must be a whole number from 0 to 100"),
        ({"sensors": {"force": {"delay": (3, 1)}}}, "lowest, highest"),
        ({"sensors": {"force": {"blank": "no"}}}, "True or False"),
        ({"action_delay": 10**9}, "action_delay must be a whole number from 0 to 100"),
        ({"appearance": {"fog": 1}}, "choose from camera, light, tint"),
        ({"appearance": {"light": (1.2, 0.6)}}, "lowest, highest"),
        ({"appearance": {"tint": 2}}, "from 0 to 1"),
    ],
    ids=lambda value: json.dumps(value) if isinstance(value, dict) else "",
)
def test_nonsense_is_refused_with_what_is_valid(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(WIPE, **options)


def test_the_random_numbers_are_uniform_over_neighbouring_keys_steps_and_names():
    keys = np.arange(4000, dtype=np.uint64)
    draws = np.hstack([uniform(keys, "a", 2), uniform(keys, "a", 2, 1), uniform(keys + 1, "b", 2)])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.001
    np.testing.assert_allclose(np.corrcoef(draws.T), np.eye(6), atol=0.06)
    np.testing.assert_allclose(stats.norm.cdf(normal(keys, "a", 2)), draws[:, :2], atol=1e-6)
