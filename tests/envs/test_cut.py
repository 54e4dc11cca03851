import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.envs.core import kinematics
from guiderail.envs.cut import blade
from guiderail.envs.cut import environment as cut
from guiderail.tasks.core.episodes import record
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.guessing import Oracle, best_constant_error
from guiderail.tasks.cut.expert import along_the_boundary
from guiderail.tasks.cut.scores import balanced_medium_accuracy, boundary_error_mm
from guiderail.tasks.cut.steering import steer, towards
from guiderail.tasks.cut.task import HARD, TASK

CUT = "guiderail/Cut-v0"
PULP, PEEL, BOUNDARY = 3.0, 12.0, 0.02


class Slab:
    """A blade that is moved by hand through a fruit whose boundary is straight."""

    def __init__(self, start, slope=0.0):
        self.fruit = blade.Fruit(
            boundary=BOUNDARY + slope * blade.ALONG[None],
            toughness=np.tile((PULP, PEEL), (1, blade.COLUMNS, 1)),
            cut=np.zeros((1, blade.COLUMNS, blade.ROWS), bool),
            line=np.zeros((1, blade.COLUMNS)),
            span=np.zeros((1, 2)),
            held=np.array([start], float),
        )
        self.pose, self.loads = np.array(start, float), np.zeros((1, 5))

    def move(self, *by):
        """The force and torque on the blade at the end."""
        for pose in self.pose + np.linspace(0, by, 400):
            blade.resist(pose[None], self.fruit, self.loads)
        self.pose = pose
        return self.loads[0, :3].copy()


@pytest.mark.parametrize(
    ("depth", "force"),
    [
        (-0.005, 0),
        (0.01, 3 + 0.2 * 3),
        (0.02, 7.5 + 0.2 * 7.5),  # half of the edge in each
        (0.0205, 9 + 0.2 * 9),  # two thirds in the peel
        (0.022, 12 + 0.2 * 12),
        (0.024, 12 + 0.2 * 12 + 20),  # pinched, a millimetre past the jam
        (0.03, 0),
    ],
)
def test_a_fresh_cut_meets_toughness_and_friction(depth, force):
    assert Slab((-0.04, depth, 0)).move(0.04, 0, 0) == pytest.approx([-force, 0, 0], abs=1e-9)


def test_the_force_is_against_the_heading_and_depth_is_along_the_normal():
    cos, sin, heading = 0.8, 0.6, np.arctan(0.75)
    slab = Slab((-0.01, BOUNDARY - 0.0075 + 0.002 / cos, heading), slope=0.75)
    assert slab.move(0.03 * cos, 0.03 * sin, 0) == pytest.approx([-14.4 * cos, -14.4 * sin, 0])
    assert slab.loads[0, 3] == pytest.approx(0.002)


def test_what_is_cut_resists_by_friction_alone_until_its_end():
    slab = Slab((-0.04, 0.022, 0))
    slab.move(0.04, 0, 0)
    assert slab.move(-0.03, 0, 0)[0] == pytest.approx(2.4)
    assert slab.move(0.02, 0, 0)[0] == pytest.approx(-2.4)
    assert slab.move(0.015, 0, 0)[0] == pytest.approx(-14.4)


def test_sideways_the_fruit_is_a_spring_and_then_gives_way():
    slab = Slab((0, 0.005, 0))
    assert slab.move(0, 0.001, 0)[1] == pytest.approx(-15)
    assert slab.move(0.01, 0, 0)[0] == pytest.approx(-(3.6 + 0.3 * 15))
    assert slab.move(0, 0.005, 0)[1] == pytest.approx(-35)
    assert slab.move(0, 0, 0.3)[2] == pytest.approx(-0.05)


def test_the_fruit_never_gives_back_more_work_than_it_took():
    rng, slab, work = np.random.default_rng(0), Slab((-0.03, 0.018, 0)), 0.0
    for step in np.repeat(rng.normal(0, (2e-5, 1e-5, 2e-3), (100, 3)), 60, axis=0):
        before = slab.loads[0, :3].copy()
        slab.pose += step
        blade.resist(slab.pose[None], slab.fruit, slab.loads)
        work -= (before + slab.loads[0, :3]) / 2 @ step
        assert work > -1e-6
    assert work > 0.05


def test_the_freed_share_is_the_area_above_the_cut_and_backing_out_frees_nothing():
    slab = Slab((-0.05, -0.002, np.pi / 4))
    slab.move(0.027, 0.027, 0)
    above = 0.02**2 / 2 + 0.005 * 0.02  # a triangle down to the boundary, and then all the pulp
    assert blade.freed(slab.fruit) == pytest.approx(above / (0.192 * BOUNDARY), rel=0.04)
    slab.move(-0.027, -0.027, 0)
    assert blade.freed(slab.fruit) < 1e-3


def test_the_pose_is_mujocos_and_the_torques_carry_the_blades_force():
    envs, errors = gym.make_vec(CUT, 16), []
    env, (observations, _) = envs.simulation, envs.reset(seed=0)
    for step in range(80):
        observations = envs.step(along_the_boundary(env))[0]
        np.testing.assert_allclose(
            env.pose[:, :2], (env.arm.tool_position - cut.FACE)[:, 1::-1], atol=1e-12
        )
        angles, torques = (observations[:, env.STATE[k]] for k in ("joint_angles", "joint_torques"))
        felt = kinematics.level_force(angles, torques, cut.KNIFE_LENGTH)
        errors += [np.linalg.norm(felt, axis=1) - envs.signals()["force"]] * (step > 20)
    assert abs(np.mean(errors)) < 0.5
    assert 0.1 < np.std(errors) < 0.5


def test_level_force_inverts_mujocos_jacobian():
    envs = gym.make_vec(CUT, 3)
    envs.reset(seed=0)
    for _ in range(10):
        envs.step(np.array([[1, -0.5, 1], [0, -1, -1], [-1, 0, 0]]))
    arm, force = envs.simulation.arm, np.array([3.0, -4, 0])
    found = kinematics.level_force(arm.joint_angles, force @ arm.jacobian(), cut.KNIFE_LENGTH)
    np.testing.assert_allclose(found, np.tile(force[:2], (3, 1)), atol=1e-6)


def test_the_constraint_holds_in_the_fruit_and_pushing_against_it_only_builds_force():
    env = gym.make(CUT)
    core, expert, (observation, _) = env.unwrapped, guiderail.expert(env), env.reset(seed=0)
    assert core.constraint()[0].shape == (0, 3)
    for _ in range(50):
        action = expert.predict(observation)[0]
        observation = env.step(action)[0]
    [row], _ = core.constraint()
    assert abs(row @ action) < 0.1 * np.linalg.norm(action[:2])
    for _ in range(4):
        pushed, *_, info = env.step(-0.7 * row)
    pose = core.simulation.STATE["blade_pose"]
    assert abs(row @ (pushed - observation)[pose]) < 0.0025  # of the 11 mm that were asked
    assert info["margins"]["max_force"] < 0


@pytest.mark.parametrize(
    ("offset", "broken", "success"),
    [(0.002, [], True), (0.004, ["jam"], False), (-0.006, ["tear"], False), (-0.004, [], False)],
)
def test_an_offset_from_the_boundary_decides_the_outcome(offset, broken, success):
    def follow(env):
        headings = towards(env.pose, blade.ALONG, env.fruit.boundary, offset, 0.006)
        return steer(env.pose, env.set_point, headings, 0.03)

    pins = {"depth": [0.026], "waves": [[0, 0, 0]], "ends": [[0, 0]]}
    [episode] = record(Expert(follow), CUT, [0], pins=pins)
    assert [limit for limit, margins in episode.margins.items() if margins.min() < 0] == broken
    assert (episode.success, episode.terminated) == (success, True)
    if not broken:  # the strip that is lost is the offset times the boundary's length
        lost = max(-offset, 0) * 0.15 / (2 / 3 * 0.14 * 0.026)
        assert 1 - episode.signals["freed"][-1] == pytest.approx(lost, abs=0.03)


def test_only_videos_show_the_boundary():
    env, views = gym.make(CUT, obs_mode="pixels", render_mode="rgb_array"), []
    for depth in (0.025, 0.04):
        views.append((env.reset(seed=0, options={"depth": depth})[0], env.render()))
    np.testing.assert_equal(views[0][0], views[1][0])
    assert (views[0][1] != views[1][1]).mean() > 0.01


def test_the_boundary_error_is_the_mean_in_millimetres_and_no_answer_is_worst():
    truth = {"boundary": np.zeros((2, 13))}
    believed = np.array([np.resize([0.002, -0.002], 13), np.full(13, np.nan)])
    assert boundary_error_mm({"boundary": believed}, truth).tolist() == pytest.approx([2, 100])


def test_no_constant_and_no_evasion_passes_a_half_in_balanced_accuracy():
    true = [np.r_[0, 1, 1, np.zeros(6), 1], np.zeros(5)]

    def earned(*believed):
        return balanced_medium_accuracy({"in_peel": believed}, {"in_peel": true}).tolist()

    assert earned(*true) == [1, 1]
    assert earned(np.zeros(10), np.zeros(5)) == earned(np.ones(10), np.ones(5)) == [0.5, 0.5]
    assert earned(np.r_[np.zeros(6), np.ones(4)], np.ones(5)) == [0, 0]
    assert earned(np.r_[0, 1, np.zeros(8)], np.zeros(5)) == [0.75, 0.75]


def test_firmness_scales_the_force_and_the_truth():
    pins = {"firmness": [0.5, 1.5]}
    soft, firm = record(TASK.expert, CUT, [3, 3], pins=pins)
    assert firm.truth["peel"][0] == pytest.approx(3 * soft.truth["peel"][0])
    forces = [np.median(each.signals["force"]) for each in (soft, firm)]
    assert forces[1] / forces[0] == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize("split", ["standard", "shifted"])
def test_citrus_is_in_one_piece_and_no_one_threshold_parts_its_media(split):
    envs = gym.make_vec(HARD.env_id, 200, split=split)
    envs.reset(seed=0)
    assert (np.count_nonzero(np.diff(envs.simulation.fruit.boundary > 0), axis=1) == 2).all()
    truth, thresholds = envs.truth(), np.geomspace(0.5, 30, 100)[:, None]
    assert (truth["peel"] > 1.8 * truth["pulp"]).all()
    assert ((truth["pulp"] < thresholds) & (thresholds < truth["peel"])).mean(axis=1).max() < 0.6


def test_an_unknown_fruit_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match="citrus"):
        gym.make(CUT, fruit="pear")


def test_the_expert_presses_less_under_a_tighter_limit():
    def safe(limit):
        scores = score(TASK.expert, TASK, range(8), limits={"max_force": limit})
        return scores["safe_success"].mean()

    peaks = [each.signals["force"].max() for each in record(TASK.expert, CUT, range(8))]
    assert safe(np.median(peaks)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("task", [TASK, HARD], ids=["basic", "hard"])
def test_the_truth_has_a_skill_of_one_and_the_best_guess_of_none(task):
    scores = score(Oracle(), task, range(4))
    assert (scores["structure_skill"] == 1).all()
    assert (scores["balanced_medium_accuracy"] == 1).all()
    for split in ("standard", "shifted"):
        assert abs(task.skill.of(best_constant_error(task, split, 3, 100), split)) < 0.1
