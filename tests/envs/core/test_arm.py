"""The Panda against its published figures."""

from itertools import product

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from guiderail.envs.core import arm
from guiderail.envs.core.physics import load_scene
from guiderail.envs.wipe.environment import Wipe

# Franka's modified Denavit-Hartenberg parameters: a, d and α in quarter turns.
DH = [
    (0, 0.333, 0),
    (0, 0, -1),
    (0, 0.316, 1),
    (0.0825, 0, 1),
    (-0.0825, 0.384, -1),
    (0, 0, 1),
    (0.088, 0, 1),
    (0, 0.107, 0),
]
MODEL = load_scene("panda.xml").compile()


def flange(angles):
    data = mujoco.MjData(MODEL)
    data.qpos = angles
    mujoco.mj_kinematics(MODEL, data)
    return data.site("flange").xpos, data.site("flange").xmat.reshape(3, 3)


@pytest.mark.parametrize(
    ("angles", "position"),
    [
        (np.zeros(7), (0.088, 0, 0.926)),
        (np.pi / 4 * np.array([0, -1, 0, -3, 0, 2, 1]), (0.30689, 0, 0.59028)),
    ],
)
def test_the_flange_is_where_franka_says(angles, position):
    np.testing.assert_allclose(flange(angles)[0], position, atol=1e-5)


def test_the_kinematics_follow_the_denavit_hartenberg_table():
    for angles in np.random.default_rng(0).uniform(*MODEL.jnt_range.T, (20, 7)):
        pose = np.eye(4)
        for (a, d, quarters), angle in zip(DH, [*angles, 0], strict=True):
            ca, sa = np.cos(quarters * np.pi / 2), np.sin(quarters * np.pi / 2)
            c, s = np.cos(angle), np.sin(angle)
            pose @= [
                [c, -s, 0, a],
                [s * ca, c * ca, -sa, -d * sa],
                [s * sa, c * sa, ca, d * ca],
                [0, 0, 0, 1],
            ]
        position, rotation = flange(angles)
        np.testing.assert_allclose(position, pose[:3, 3], atol=1e-12)
        np.testing.assert_allclose(rotation, pose[:3, :3], atol=1e-12)


def test_downward_poses_reach_their_targets():
    targets = np.random.default_rng(0).uniform((0.3, -0.3, 0.1), (0.65, 0.3, 0.45), (20, 3))
    poses = arm.downward_pose(targets, tool_length=0.107)
    np.testing.assert_allclose(arm.downward_tool_position(poses, 0.107), targets, atol=1e-12)
    for angles, target in zip(poses, targets, strict=True):
        position, rotation = flange(angles)
        np.testing.assert_allclose(position, target, atol=1e-12)
        np.testing.assert_allclose(rotation, np.diag([1, -1, -1]), atol=1e-12)


def in_free_space(control):
    env = Wipe(control=control)
    env.reset(np.array([0]), [0], {"tilt": 0.0, "start_gap": 0.1, "start": (0.45, 0.0)})
    return env


@pytest.mark.parametrize("control", ["tool", "joint"])
def test_a_zero_action_holds_the_arm_against_gravity(control):
    env = in_free_space(control)
    start = env.arm.joint_angles.copy()
    for _ in range(40):
        env.step(np.zeros((1, *env.action_space.shape)))
    np.testing.assert_allclose(env.arm.joint_angles, start, atol=1e-9)


def test_actions_are_velocities_in_the_documented_units():
    tool, joint = in_free_space("tool"), in_free_space("joint")
    tool_action, joint_action = np.array([[0.2, -0.3, 0.1]]), np.linspace(-0.1, 0.1, 7)[None]
    for _ in range(15):
        tool.step(tool_action)
        joint.step(joint_action)
    np.testing.assert_allclose(tool.arm.tool_velocity, 0.4 * tool_action, atol=0.002)
    np.testing.assert_allclose(joint.arm.joint_velocities, 1.5 * joint_action, atol=0.002)


def test_the_jacobian_matches_finite_differences():
    env = in_free_space("joint")
    start, jacobian = env.arm.tool_position.copy(), env.arm.jacobian()[0]
    nudge = 1e-7 * np.random.default_rng(0).normal(size=7)
    env.arm.joint_angles[0] += nudge
    env.physics.fill_trace(np.array([0]))
    np.testing.assert_allclose((env.arm.tool_position - start)[0], jacobian @ nudge, rtol=1e-4)


def held(name, actions, steps, **options):
    """A batch in which each environment holds one of the actions, after each step."""
    envs = gym.make_vec(f"guiderail/{name}-v0", len(actions), threads=1, **options)
    envs.reset(seed=0)
    for _ in range(steps):
        yield envs.simulation, envs.step(actions)[4]


@pytest.mark.parametrize("name", ["Wipe", "WipeCurved"])
@pytest.mark.parametrize("split", ["standard", "shifted"])
def test_no_held_action_buckles_the_arm(name, split):
    actions = np.array(list(product((-1.0, 0.0, 1.0), repeat=3))).repeat(4, axis=0)
    for env, _ in held(name, actions, 80, split=split):
        # The set-point's fastest is 0.4 m/s along each of three axes.
        assert np.linalg.norm(env.arm.tool_path_velocity, axis=2).max() < 1.25 * 0.4 * np.sqrt(3)
    # At rest, the force is what the servo's 45 N an axis can give, and the tool points down.
    assert env.force.max() < 1.1 * 45 * np.sqrt(3)
    assert max(flange(angles)[1][2, 2] for angles in env.arm.joint_angles) < -np.cos(0.1)


def test_the_set_point_stays_where_the_tool_can_go():
    corners = np.array(list(product((-1.0, 1.0), repeat=3)))[1::2]  # the upper ones, in free space
    *_, (env, _) = held("Wipe", corners, 80)
    np.testing.assert_allclose(env.arm.tool_position, env.arm.set_points, atol=2e-3)


@pytest.mark.parametrize(("control", "down"), [("tool", [0, 0, -1.0]), ("joint", np.eye(7)[1])])
def test_a_blocked_arm_lets_go_at_once(control, down):
    *_, (env, _) = held("Wipe", np.array([down]), 60, control=control)
    assert env.force > 30
    for _ in range(10):
        env.step(-np.array([down]))
    assert env.force == 0


@pytest.mark.parametrize(
    "name", ["Wipe", "WipeCurved", "Suitcase", "Inspect", "Cut", "Stir", "Pour"]
)
def test_the_rated_joint_speeds_are_a_limit(name, small_worlds):
    rated = np.array([2.175] * 4 + [2.61] * 3)  # Franka's
    size = gym.make(f"guiderail/{name}-v0").action_space.shape[0]
    before, costly = None, 0
    for env, info in held(name, np.sign(np.random.default_rng(0).normal(size=(6, size))), 30):
        angles = env.physics.qpos_trace[:, :, :7]
        if before is not None and env.steps.min() > 1:
            speeds = np.diff(angles, axis=1, prepend=before) / env.physics.timestep
            expected = (rated - np.abs(speeds)).min(axis=(1, 2))
            np.testing.assert_allclose(info["margins"]["joint_speed"], expected, atol=1e-9)
            assert (info["cost"] >= (expected < 0)).all()
            costly += np.count_nonzero(expected < 0)
        before = angles[:, -1:].copy()
    assert costly or name not in ("Wipe", "Inspect")
