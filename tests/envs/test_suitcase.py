import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.envs.core.arm import MAX_JOINT_SPEED
from guiderail.envs.suitcase import OPEN_ANGLE, Suitcase

SUITCASE = "guiderail/Suitcase-v0"
SLICES = Suitcase.STATE


def under_way(steps, seed=0, **options):
    env = gym.make(SUITCASE, max_episode_steps=-1)
    observation, _ = env.reset(seed=seed, options=options)
    for _ in range(steps):
        observation, *_ = env.step(guiderail.expert(env).predict(observation)[0])
    return env, observation


def push(env, velocity, steps):
    """Move the ball at a velocity in the world, and return every info."""
    arm = env.unwrapped.simulation.arm
    return [
        env.step(np.linalg.pinv(arm.jacobian()[0]) @ velocity / MAX_JOINT_SPEED)[4]
        for _ in range(steps)
    ]


def test_nothing_but_contact_moves_the_lid():
    model = gym.make(SUITCASE).unwrapped.simulation.physics.model
    assert (model.neq, model.nmocap, model.nu) == (0, 0, 7)
    env, observation = under_way(32)
    assert 0.3 < observation[SLICES["lid_angle"]] < 0.9
    push(env, [0, -0.3, -0.1], 25)
    assert env.unwrapped.signals()["lid_angle"] < 0.02


def test_holding_the_lid_takes_the_force_that_statics_gives():
    env, _ = under_way(30, hinge_friction=0.0)
    for _ in range(40):
        observation, *_ = env.step(np.zeros(7))
    [angle], [force] = observation[SLICES["lid_angle"]], observation[SLICES["force"]]
    truth, ball = env.unwrapped.truth(), observation[SLICES["tool_position"]]
    lever = np.linalg.norm(np.cross(ball - truth["hinge_position"], truth["hinge_axis"]))
    weight_torque = 0.6 * 9.81 * (0.115 * np.cos(angle) - 0.015 * np.sin(angle))
    # Friction at the ball, with a coefficient of 0.4, can add up to 8% to the normal force.
    assert 0.97 < force * lever / weight_torque < 1.1


def test_an_opened_lid_stays_open_by_itself():
    [episode] = guiderail.demonstrations(SUITCASE, 1)
    env, _ = under_way(len(episode), episode.seed, hinge_friction=0.2)
    push(env, [0, -0.2, 0], 20)
    signals = env.unwrapped.signals()
    assert signals["force"] == 0
    assert signals["lid_angle"] > OPEN_ANGLE - 0.05


def test_the_constraint_is_the_circle_about_the_hinge():
    assert len(under_way(5)[0].unwrapped.constraint()[0]) == 0
    env, observation = under_way(40)
    rows, targets = env.unwrapped.constraint()
    assert (rows.shape, targets.tolist()) == ((2, 7), [0, 0])

    truth, ball = env.unwrapped.truth(), observation[SLICES["tool_position"]]
    turning = np.cross(truth["hinge_axis"], ball - truth["hinge_position"])
    inverse = np.linalg.pinv(env.unwrapped.simulation.arm.jacobian()[0])
    np.testing.assert_allclose(rows @ inverse @ turning, 0, atol=1e-6)
    assert np.linalg.norm(rows @ inverse @ truth["hinge_axis"]) == pytest.approx(1)


def test_moving_in_the_null_space_lifts_the_lid_without_slipping():
    env, _ = under_way(30)
    simulation = env.unwrapped.simulation
    push(env, [0, 0, 0], 10)
    before, angle = simulation._ball_from_hinge.copy(), simulation.lid_angle[0]
    upward = np.linalg.pinv(simulation.arm.jacobian()[0]) @ [0, 0.03, 0.03] / MAX_JOINT_SPEED
    for _ in range(40):
        rows, _ = env.unwrapped.constraint()
        env.step(upward - np.linalg.pinv(rows) @ rows @ upward)
    assert simulation.lid_angle[0] - angle > 0.2
    assert np.abs(simulation._ball_from_hinge - before).max() < 0.003


@pytest.mark.parametrize(
    ("limit", "velocities"),
    [
        ("lid_force", [(0, 0, 0.12), (0, 0.15, 0), (0, 0, -0.12)]),
        ("case_shift", [(0, 0.1, 0)]),
        ("bump_force", [(0, 0, -0.1)]),
    ],
)
def test_rough_handling_breaks_its_limit(limit, velocities):
    env, _ = under_way(8)
    infos = [info for velocity in velocities for info in push(env, velocity, 20)]
    assert infos[0]["margins"][limit] > 0 > infos[-1]["margins"][limit]


def test_the_shift_bounds_how_far_any_corner_has_gone():
    env, observation = under_way(12)
    push(env, [0.02, 0.1, 0], 25)
    moved = env.step(np.zeros(7))[0]

    def corners(pose):
        offsets = np.array([0.11 + 0.17j, 0.11 - 0.17j, -0.11 + 0.17j, -0.11 - 0.17j])
        return pose[0] + 1j * pose[1] + offsets * np.exp(1j * pose[2])

    before, after = (corners(each[SLICES["case_pose"]]) for each in (observation, moved))
    furthest = np.abs(after - before).max()
    assert 0.03 < furthest <= 1.02 * env.unwrapped.signals()["case_shift"] <= 1.5 * furthest


def test_the_observed_pose_is_the_one_asked_for_and_the_first_goal_is_under_the_handle():
    env, observation = under_way(0, position=(0.55, 0.07), heading=1.2)
    np.testing.assert_allclose(observation[SLICES["case_pose"]], (0.55, 0.07, 1.2), atol=1e-6)
    for _ in range(60):
        error = env.unwrapped.truth()["goals"][0] - observation[SLICES["joint_angles"]]
        observation, *_ = env.step(2 * error)
    back = -0.005 * np.array([np.cos(1.2), np.sin(1.2)])
    np.testing.assert_allclose(observation[SLICES["to_handle"]], (*back, 0.018), atol=1e-3)


def test_the_expert_is_safe_and_switches_once():
    episodes = guiderail.demonstrations(SUITCASE, 100)
    assert sum(episode.success and not episode.costs.any() for episode in episodes) >= 98
    for episode in episodes:
        assert np.abs(np.diff(episode.truth["mode"])).sum() == 1
