"""Facts about wiping."""

import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.envs.core.arm import MAX_TOOL_SPEED
from guiderail.envs.core.servos import TOOL_STIFFNESS
from guiderail.envs.wipe.base import MAX_FORCE, SPOTS
from guiderail.envs.wipe.dirt import SPONGE_RADIUS
from guiderail.envs.wipe.environment import Wipe

WIPE = "guiderail/Wipe-v0"
LEVEL = {"tilt": 0.0, "start": (0.45, 0.0), "start_gap": 0.002, "friction": 0.2}


def drive(env, velocity, steps):
    return [env.step(np.divide(velocity, MAX_TOOL_SPEED)) for _ in range(steps)]


def pressing(force, **options):
    """An environment whose sponge rests on a level table with about this force."""
    env = gym.make(WIPE).unwrapped
    env.reset(seed=0, options=LEVEL | options)
    for _ in range(80):
        drive(env, (0, 0, -0.002 * (force - env.signals()["force"])), 1)
    return env


def test_at_rest_the_force_is_the_servos_spring():
    env = gym.make(WIPE)
    start, _ = env.reset(seed=0, options=LEVEL)
    drive(env, (0, 0, -0.01), 14)
    end = drive(env, (0, 0, 0), 40)[-1][0]
    sunk = (start - end)[Wipe.STATE["tool_position"]][2]
    assert end[Wipe.STATE["force"]] == pytest.approx(TOOL_STIFFNESS * (0.007 - sunk), rel=1e-3)
    assert end[Wipe.STATE["force"]] > 5


def test_the_force_reading_is_two_steps_late():
    env = gym.make(WIPE).unwrapped
    env.reset(seed=0, options=LEVEL)
    true, read = [], []
    for _ in range(20):
        read.append(drive(env, (0, 0, -0.01), 1)[0][0][Wipe.STATE["force"]][0])
        true.append(env.simulation.force[0])
    assert max(true) > 5
    np.testing.assert_allclose(read, [0, 0, *true[:-2]], rtol=1e-6)


@pytest.mark.parametrize(("force", "cleans"), [(3.5, False), (7.0, True)])
def test_dirt_comes_off_only_under_enough_force(force, cleans):
    env = pressing(force, dirt=[(0.5, 0.0)] * SPOTS)
    drive(env, (0.03, 0, 0), 60)
    assert env.signals()["dirt"] == (0 if cleans else 1)


def test_pressing_without_rubbing_cleans_nothing():
    assert pressing(10, dirt=[LEVEL["start"]] * SPOTS).signals()["dirt"] > 0.99


def test_one_spot_just_out_of_reach_denies_success():
    env = pressing(8, dirt=[(0.5, 0.0)] * (SPOTS - 1) + [(0.5, SPONGE_RADIUS + 0.002)])
    steps = drive(env, (0.03, 0, 0), 70)
    assert env.signals()["dirt"] == pytest.approx(1 / SPOTS)
    assert not any(info["is_success"] or terminated for _, _, terminated, _, info in steps)


def test_rubbing_the_underside_cleans_nothing():
    env = gym.make(WIPE).unwrapped
    env.reset(seed=0, options=LEVEL | {"height": 0.29, "dirt": [(0.46, 0.0)] * SPOTS})
    env.simulation.arm.place(np.array([0]), np.array([[0.44, 0.0, 0.215]]))
    model = env.simulation.physics.batch
    model.expand("geom_conaffinity")[:] = 0  # the hand would hit the top first
    model.expand("body_conaffinity")[:] = 0
    drive(env, (0, 0, 0.01), 20)
    drive(env, (0.03, 0, 0), 30)
    assert env.signals()["force"] > 5
    assert env.signals()["dirt"] == 1


def test_pushing_flat_out_never_drives_the_sponge_through_the_table():
    envs = gym.make_vec(WIPE, 64, split="shifted")
    envs.reset(seed=0)
    simulation = envs.simulation
    for _ in range(60):
        envs.step(np.tile([0, 0, -1], (64, 1)))
        offset = simulation.arm.tool_position - simulation.physics.batch.mocap_pos[:, 0]
        assert np.vecdot(offset, simulation.normal).min() > SPONGE_RADIUS / 2


def test_an_impact_between_two_control_steps_counts():
    envs = gym.make_vec(WIPE, 64)
    envs.reset(seed=0, options=LEVEL | {"start_gap": np.linspace(0.001, 0.02, 64)})
    missed = np.zeros(64, bool)
    for direction in (-1, -1, 1, 1, 1):
        before = envs.simulation.force.copy()
        *_, info = envs.step(np.tile([0.0, 0.0, direction], (64, 1)))
        at_the_ends = np.maximum(before, envs.simulation.force)
        missed |= (at_the_ends < MAX_FORCE) & (info["margins"]["max_force"] < 0)
    assert missed.any()


@pytest.mark.parametrize(
    ("limit", "action"),
    [("joint_limits", np.eye(7)[6]), ("arm_clearance", np.array([0, 0.15, 0, 0, 0.7, 0, 0]))],
)
def test_each_limit_can_be_broken_alone(limit, action):
    env = gym.make(WIPE, control="joint")
    env.reset(seed=0, options=LEVEL | {"start_gap": 0.1})
    margins = [env.step(action)[4]["margins"] for _ in range(60)]
    first = next(margin for margin in margins if min(margin.values()) < 0)
    assert [name for name, value in first.items() if value < 0] == [limit]


@pytest.mark.parametrize("control", ["tool", "joint"])
def test_the_measured_motion_obeys_the_constraint(control):
    env = gym.make(WIPE, control=control)
    observation, _ = env.reset(seed=1)
    assert env.unwrapped.constraint()[0].shape == (0, *env.action_space.shape)
    expert, residuals, speeds = guiderail.expert(env), [], []
    for step in range(100):
        observation, *_ = env.step(expert.predict(observation)[0])
        if step >= 30:
            rows, targets = env.unwrapped.constraint()
            y = observation[
                Wipe.STATE["tool_velocity" if control == "tool" else "joint_velocities"]
            ]
            residuals.append((rows @ y - targets).item())
            speeds.append(env.unwrapped.signals()["tool_speed"])
    assert np.sqrt(np.mean(np.square(residuals))) < 0.03 * np.mean(speeds)


def test_the_true_normal_and_the_drawn_dirt_lie_on_mujocos_table():
    envs = gym.make_vec(WIPE, 20, split="shifted")
    observations, _ = envs.reset(seed=0)
    scene = envs.simulation.camera().scene
    table, spots = scene.geom_names.index("table"), scene.geoms_named("dirt")
    np.testing.assert_allclose(
        scene.batch.geom_xmat[:, table, 2::3], envs.truth()["normal"], atol=1e-12
    )
    seen = observations[:, Wipe.STATE["dirt_positions"]].reshape(20, SPOTS, 2)
    np.testing.assert_allclose(scene.batch.geom_xpos[:, spots, :2], seen, atol=1e-6)
    assert (np.abs(scene.geom_pos[:, spots, :2]) < scene.geom_size[:, table, None, :2] - 0.02).all()


def test_wiped_dirt_leaves_the_picture():
    env = gym.make(WIPE)
    observation, _ = env.reset(seed=0)
    spots = [i for i, name in enumerate(env.unwrapped.geom_names) if name.startswith("dirt")]
    assert np.isin(env.unwrapped.picture()["segmentation"], spots).any()
    expert, done = guiderail.expert(env), False
    while not done:
        observation, _, done, truncated, _ = env.step(expert.predict(observation)[0])
        assert not truncated
    assert not np.isin(env.unwrapped.picture()["segmentation"], spots).any()


def test_the_shifted_split_never_overlaps_the_standard_one():
    truths = {}
    for split in ("standard", "shifted"):
        envs = gym.make_vec(WIPE, 300, split=split)
        envs.reset(seed=0)
        truths[split] = envs.truth()
    for name in ("tilt", "friction"):
        assert truths["standard"][name].max() < truths["shifted"][name].min()


def test_friction_drags_on_the_sponge():
    lags = []
    for friction in (0.2, 0.6):
        env = pressing(10, friction=friction)
        end = drive(env, (0.05, 0, 0), 30)[-1][0]
        lags.append(end[Wipe.STATE["tool_position"]][0])
    assert lags[0] - lags[1] == pytest.approx(0.4 * 10 / TOOL_STIFFNESS, rel=0.25)


def test_the_first_observation_does_not_give_the_tilt_away():
    envs = gym.make_vec(WIPE, 4000)
    observations, _ = envs.reset(seed=0)
    features = np.column_stack([observations, np.ones(4000)])
    slope = envs.truth()["normal"][:, :2]
    weights = np.linalg.lstsq(features[:2000], slope[:2000], rcond=1e-6)[0]
    assert np.var(features[2000:] @ weights - slope[2000:]) > 0.95 * np.var(slope)
