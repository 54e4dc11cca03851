import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import guiderail
from guiderail.envs.core.arm import MAX_JOINT_SPEED
from guiderail.envs.suitcase import OPEN_ANGLE, Suitcase
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.guessing import Oracle, constant_errors, truths
from guiderail.tasks.suitcase.scores import best_fixed_hinge, early_mode_accuracy, hinge_error_mm
from guiderail.tasks.suitcase.task import HARD, TASK

SUITCASE = "guiderail/Suitcase-v0"
SLICES = Suitcase.STATE


def under_way(steps, seed=0, env_id=SUITCASE, **options):
    env = gym.make(env_id, max_episode_steps=-1)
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
    before, angle = simulation._ball_on_lid.copy(), simulation.lid_angle[0]
    upward = np.linalg.pinv(simulation.arm.jacobian()[0]) @ [0, 0.03, 0.03] / MAX_JOINT_SPEED
    for _ in range(40):
        rows, _ = env.unwrapped.constraint()
        env.step(upward - np.linalg.pinv(rows) @ rows @ upward)
    assert simulation.lid_angle[0] - angle > 0.2
    assert np.abs(simulation._ball_on_lid - before).max() < 0.003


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


def test_the_expert_slows_down_under_a_limit_on_its_joints_speed():
    assert score(TASK.expert, TASK, range(8), limits={"joint_speed": 0.8})["safe_success"].all()


def test_knowing_that_the_lid_has_moved_earns_no_early_accuracy():
    episodes = guiderail.demonstrations(SUITCASE, 8, quality="noisy")
    truth = {key: [each.truth[key] for each in episodes] for key in ("mode", "lid_angle")}
    moved = [(angles > 0.002).astype(int) for angles in truth["lid_angle"]]
    assert early_mode_accuracy({"mode": moved}, truth).mean() == 0.5
    assert early_mode_accuracy({"mode": [1 - each for each in truth["mode"]]}, truth).mean() == 1


# With the case's back towards the world's y, its left is towards −x.
every_side = pytest.mark.parametrize(
    ("side", "towards"), [(0, (0, 1, 0)), (1, (-1, 0, 0)), (2, (1, 0, 0))]
)


class TestHiddenHinge:
    def lifted(self, steps, side, **pins):
        pins |= {"position": (0.5, 0), "heading": np.pi / 2, "lid_length": 0.13, "side": [side]}
        return under_way(steps, env_id=HARD.env_id, **pins)[0]

    @every_side
    def test_the_handle_turns_about_the_true_hinge_which_is_where_it_was_asked(self, side, towards):
        shut, opened = (self.lifted(steps, side).unwrapped for steps in (0, 65))
        truth, simulation = opened.truth(), opened.simulation
        hinge = np.array([0.5, -0.14, 0.216]) + 0.13 * np.array(towards)
        np.testing.assert_allclose(truth["hinge_position"], hinge, atol=1e-3)
        assert truth["lid_angle"] > 0.7
        turn = Rotation.from_rotvec(truth["lid_angle"] * truth["hinge_axis"])
        expected = hinge + turn.apply(shut.simulation.grip[0] - hinge)
        np.testing.assert_allclose(simulation.grip[0], expected, atol=1e-3)

        rows, _ = opened.constraint()
        turning = np.cross(truth["hinge_axis"], simulation.arm.tool_position[0] - hinge)
        on_ball = rows @ np.linalg.pinv(simulation.arm.jacobian()[0])
        np.testing.assert_allclose(on_ball @ turning, [0, 0], atol=1e-3)

    @pytest.mark.parametrize(("side", "length", "share"), [(0, 0.1, 10 / 22), (2, 0.3, 30 / 34)])
    def test_the_lid_weighs_what_its_share_of_the_top_does(self, side, length, share):
        env = self.lifted(50, side, hinge_friction=0.0)
        for _ in range(40):
            env.step(np.zeros(7))
        truth, ball = env.unwrapped.truth(), env.unwrapped.simulation.arm.tool_position[0]
        lever = np.linalg.norm(np.cross(ball - truth["hinge_position"], truth["hinge_axis"]))
        angle = truth["lid_angle"]
        torque = 0.4 * share * 9.81 * (length / 2 * np.cos(angle) + 0.008 * np.sin(angle))
        # Friction at the ball, which is 28 mm below the hinge, adds to the force or relieves it.
        assert 0.95 < env.unwrapped.signals()["force"] * lever / torque < 1.2

    @pytest.mark.parametrize("side", range(3))
    def test_the_picture_is_posed_as_the_physics(self, side):
        simulation = self.lifted(65, side).unwrapped.simulation
        drawn, stepped = simulation.camera().scene, simulation.physics
        stepped.batch.forward()
        for name in ("lid", "handle", "panel"):
            for field in ("geom_xpos", "geom_xmat"):
                first, second = (
                    getattr(each.batch.get_data(0), field)[each.model.geom(name).id]
                    for each in (drawn, stepped)
                )
                np.testing.assert_allclose(first, second, atol=1e-9)

    @pytest.mark.parametrize("obs_mode", ["state", "pixels"])
    def test_nothing_that_is_observed_tells_the_hinge_while_the_lid_is_shut(self, obs_mode):
        envs = gym.make_vec(HARD.env_id, 3, obs_mode=obs_mode)
        envs.reset(seed=[5] * 3, options={"side": [[0], [1], [2]], "lid_length": [0.1, 0.13, 0.16]})
        for _ in range(10):
            seen = envs.step(np.zeros((3, 7)))[0]
        if obs_mode == "pixels":
            assert np.count_nonzero(np.ptp(seen["image"], axis=0).max(axis=2) > 2) <= 1
        else:  # a shut lid sinks a little, by far less than the sensor's bias of 0.01 rad
            assert np.ptp(seen, axis=0).max() < 1e-4

    @pytest.mark.parametrize("split", ["standard", "shifted"])
    def test_the_expert_is_safe(self, split):
        assert score(HARD.expert, HARD, range(24), split=split)["safe_success"].all()

    def test_an_unknown_kind_is_refused_with_the_known_ones(self):
        with pytest.raises(ValueError, match="hidden"):
            gym.make(SUITCASE, hinge="left")

    @pytest.mark.parametrize(
        ("point", "axis", "error"),
        [
            ((1, 9, 3), (0, -2, 0), 0),
            ((1.03, 0, 3.04), (0, 1, 0), 49.5),
            ((1, 2, 3), (1, 0, 0), 99.5),
            ((1, 2, 3), (0, 0, 0), 1000),
            ((np.nan, 2, 3), (0, 1, 0), 1000),
        ],
    )
    def test_the_error_is_the_distance_from_the_believed_line(self, point, axis, error):
        truth = {"hinge_position": np.array([[1, 2, 3]]), "hinge_axis": np.array([[0, 1, 0]])}
        believed = {"hinge_position": [point], "hinge_axis": [axis]}
        assert hinge_error_mm(believed, truth) == pytest.approx([error])

    @pytest.mark.slow
    def test_the_truth_has_a_skill_of_one_and_the_best_guess_of_none(self):
        for task in (TASK, HARD):
            assert (score(Oracle(), task, range(4))["structure_skill"] == 1).all()
        [drawn] = truths(HARD, "standard", range(1), 400)
        errors = constant_errors(HARD, best_fixed_hinge([drawn]), drawn)
        assert abs(HARD.skill.of(errors, "standard").mean()) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("task", [TASK, HARD], ids=["basic", "hard"])
def test_a_mode_alone_earns_the_early_accuracy(task):
    class ModeOnly(Oracle):
        def estimate(self):
            return {"mode": super().estimate()["mode"]}

    assert score(ModeOnly(), task, range(3))["early_mode_accuracy"].tolist() == [1, 1, 1]
