"""Constant constraints, on motion whose constraint is known."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize

import guiderail
from guiderail.agents.constraints import (
    METHODS,
    learn_constraint,
    learn_task_constraint,
    learn_through_jacobian,
    nppe,
    null_space_projection,
    principal_angles,
    solvers,
)
from guiderail.experiments.null_space import linear_policy, sinusoidal_policy


def motion(rng, size, rank, count=500, noise=0.0, outliers=0.0):
    """True rows, the linear policy, and its velocities with noise and gross outliers."""
    rows = rng.normal(size=(rank, size))
    policy = linear_policy(rng.uniform(-2, 2, (count, size)), rng)
    velocities = policy @ null_space_projection(rows)
    scale = velocities.std()
    velocities += noise * scale * rng.normal(size=velocities.shape)
    if outliers:
        velocities[: count // 5] = outliers * scale * rng.normal(size=(count // 5, size))
    return rows, policy, velocities


def degrees_off(learned, rows):
    return np.degrees(principal_angles(learned, rows)).max(initial=0)


@pytest.mark.parametrize("method", ["eigen", "robust"])
@pytest.mark.parametrize("size", [2, 3, 9, 30, 100])
def test_noise_free_motion_is_learned_exactly(method, size):
    rng = np.random.default_rng(size)
    for rank in {1, size // 2, size - 1}:
        rows, policy, velocities = motion(rng, size, rank)
        learned = learn_constraint(velocities, method=method)
        assert learned.rank == rank
        assert nppe(policy, null_space_projection(rows), learned.projection) < 1e-20
        np.testing.assert_allclose(learned.rows @ learned.rows.T, np.eye(rank), atol=1e-12)


def test_no_search_beats_the_exact_minimiser_of_the_papers_objective():
    rng = np.random.default_rng(0)
    velocities = rng.normal(size=(60, 4)) * [3, 2, 1, 0.5]

    def objective(row):  # the paper's equation 5
        return 0.5 * np.sum((velocities - velocities @ null_space_projection(row[None])) ** 2)

    searched = min(minimize(objective, rng.normal(size=4)).fun for _ in range(3))
    exact = objective(learn_constraint(velocities, method="eigen", rank=1).rows[0])
    assert searched - 1e-6 < exact <= searched + 1e-12


@pytest.mark.parametrize("size", [2, 3, 7])
def test_the_descents_gradient_matches_finite_differences(size):
    rng = np.random.default_rng(0)
    velocities, angles = rng.normal(size=(20, size)), rng.uniform(0, np.pi, size - 1)
    numeric = approx_fprime(
        angles, lambda a: np.sum((velocities @ solvers.unit_vectors(a)) ** 2) / 2
    )
    analytic = solvers.objective_gradient(angles[None], velocities.T @ velocities)[0]
    np.testing.assert_allclose(analytic, numeric, atol=1e-5)


@pytest.mark.parametrize("size", [2, 5, 9, 30, 100])
def test_descent_is_as_good_as_the_papers(size):
    for seed in range(5):
        rows, policy, velocities = motion(np.random.default_rng(seed), size, 1)
        learned = learn_constraint(velocities, method="descent")
        assert nppe(policy, null_space_projection(rows), learned.projection) < 1e-3


@pytest.mark.parametrize(("method", "tolerance"), [("descent", 3), ("grid", 15)])
def test_the_searches_find_several_rows_and_own_up_to_their_error(method, tolerance):
    for seed, (size, rank) in enumerate([(3, 1), (3, 2), (5, 2), (5, 4)]):
        rows, _, velocities = motion(np.random.default_rng(seed), size, rank)
        learned = learn_constraint(velocities, method=method)
        assert degrees_off(learned.rows, rows) < min(tolerance, learned.uncertainty_deg + 1e-5)


def test_the_grid_returns_its_best_candidate():
    velocities = np.outer(np.arange(1, 9), [np.sin(0.5), -np.cos(0.5)])
    nearest = 3 * np.pi / 20
    row = learn_constraint(velocities, method="grid").rows[0]
    np.testing.assert_allclose(row, [np.cos(nearest), np.sin(nearest)])


@pytest.mark.parametrize("outliers", [0, 1, 10, 1e6])
@pytest.mark.parametrize("kind", ["none", "one", "several"])
def test_the_rank_and_angle_survive_noise_and_outliers(kind, outliers):
    rng = np.random.default_rng(0)
    right, angles, covered = [], [], []
    for size in [*range(3, 21)] * 3:
        rank = {"none": 0, "one": 1, "several": rng.integers(2, size)}[kind]
        rows, _, velocities = motion(rng, size, rank, noise=0.05, outliers=outliers)
        learned = learn_constraint(velocities)
        right.append(learned.rank == rank)
        angles.append(degrees_off(learned.rows, rows))
        covered.append(angles[-1] <= learned.uncertainty_deg < 5)
    assert np.mean(right) >= 0.95
    assert np.quantile(angles, 0.95) <= 2
    assert np.mean(covered) >= 0.85


@pytest.mark.parametrize("size", [3, 10, 20])
def test_large_outliers_that_all_push_through_the_constraint(size):
    rng = np.random.default_rng(0)
    rows, _, velocities = motion(rng, size, 1, noise=0.05)
    velocities[::5] += 50 * rng.uniform(0.5, 2, (100, 1)) * rows
    assert degrees_off(learn_constraint(velocities).rows, rows) < 2


@pytest.mark.parametrize("size", [3, 10, 20])
def test_spikes_in_one_coordinate_at_a_time(size):
    rng = np.random.default_rng(0)
    rows = np.eye(size)[: size // 2 + 1]
    velocities = rng.normal(size=(500, size)) * np.where(rows.any(axis=0), 0.03, 1)
    velocities[np.arange(0, 500, 5), rng.integers(size, size=100)] += 30
    assert degrees_off(learn_constraint(velocities).rows, rows) < 2


def test_one_large_sample_turns_least_squares_but_not_the_default():
    rows, _, velocities = motion(np.random.default_rng(0), 4, 1, noise=0.02)
    velocities[7] = 1000 * rows[0]
    assert degrees_off(learn_constraint(velocities, method="eigen", rank=1).rows, rows) > 45
    robust = learn_constraint(velocities)
    assert degrees_off(robust.rows, rows) < 1
    assert not robust.inliers[7]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [1e-200, 1e-3, 1e200])
def test_the_answer_does_not_depend_on_scale_and_the_input_is_kept(method, scale):
    _, _, velocities = motion(np.random.default_rng(0), 4, 2, noise=0.05)
    scaled = velocities * scale
    learned, usual = (learn_constraint(each, method=method) for each in (scaled, velocities))
    np.testing.assert_allclose(learned.projection, usual.projection, atol=1e-6)
    assert learned.uncertainty_deg == pytest.approx(usual.uncertainty_deg, rel=1e-4)
    np.testing.assert_array_equal(scaled, velocities * scale)


def test_a_seldom_used_direction_is_free_not_an_outlier():
    rng = np.random.default_rng(0)
    strokes = np.eye(3)[(rng.random(600) < 0.12).astype(int)] * rng.choice([-1, 1], (600, 1))
    learned = learn_constraint(strokes + 0.01 * rng.normal(size=(600, 3)))
    assert degrees_off(learned.rows, [[0, 0, 1]]) < 1


@pytest.mark.parametrize("jitter", [0.0, 0.01])
def test_long_rests_do_not_hide_the_constraint(jitter):
    rng = np.random.default_rng(0)
    rows, _, moving = motion(rng, 3, 1, count=300, noise=0.01)
    rest = jitter * rng.normal(size=(700, 3))
    assert degrees_off(learn_constraint(np.vstack([rest, moving])).rows, rows) < 1


def test_the_uncertainty_allows_for_correlated_samples():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(60):
        rows, _, velocities = motion(rng, 3, 1, count=100, noise=0.05)
        learned = learn_constraint(velocities.repeat(20, axis=0))
        covered.append(degrees_off(learned.rows, rows) <= learned.uncertainty_deg < 5)
    assert np.mean(covered) >= 0.85


class TestCommands:
    @pytest.mark.parametrize("method", ["robust", "eigen", "descent"])
    @pytest.mark.parametrize("noise", [0, 0.03])
    def test_they_tell_blocked_from_never_tried(self, method, noise):
        rng = np.random.default_rng(0)
        frame = np.linalg.qr(rng.normal(size=(5, 5))).Q
        commands = rng.normal(size=(300, 3)) @ frame[:3]
        velocities = commands @ null_space_projection(frame[:1]) + noise * rng.normal(size=(300, 5))
        learned = learn_constraint(velocities, method=method, commands=1000 * commands)
        assert degrees_off(learned.rows, frame[:1]) < 3
        assert degrees_off(learned.untested, frame[3:]) < 3
        assert "Never commanded" in learned.summary()
        assert "alone" not in learned.summary()

        blind = learn_constraint(velocities, method=method)
        assert (blind.rank, blind.untested.shape) == (3, (0, 5))
        assert "Motion alone cannot tell" in blind.summary()

    def test_a_direction_that_is_merely_unused_is_no_constraint(self):
        commands = np.random.default_rng(0).normal(size=(50, 3)) * [1, 1, 0]
        learned = learn_constraint(commands, commands=commands)
        assert learned.rank == 0
        np.testing.assert_allclose(learned.untested, [[0, 0, 1]], atol=1e-12)
        np.testing.assert_array_equal(learned.projection, np.eye(3))

    def test_a_push_that_moves_nothing_counts_as_a_try(self):
        commands = np.random.default_rng(0).normal(size=(60, 3)) * [1, 1, 0]
        commands[:10] = (0, 0, -1)
        learned = learn_constraint(commands * [1, 1, 0], commands=commands)
        assert (learned.rank, len(learned.untested)) == (1, 0)

    def test_they_identify_the_papers_sinusoidal_case_which_motion_cannot(self):
        rng = np.random.default_rng(0)
        row, policy = rng.normal(size=(1, 6)), sinusoidal_policy(rng.uniform(-2, 2, (50, 6)), rng)
        velocities = policy @ null_space_projection(row)
        assert learn_constraint(velocities, rank=1).uncertainty_deg == 90
        told = learn_constraint(velocities, rank=1, commands=policy)
        assert degrees_off(told.rows, row) < 1e-4
        assert len(told.untested) == 3


@pytest.mark.parametrize(
    ("velocities", "options", "cause"),
    [
        ([], {}, "empty"),
        ([1, 2, 3], {}, "one row per sample"),
        ([[1, 2], [3]], {}, "equal length"),
        ([["a", "b"]] * 5, {}, "real numbers"),
        (np.ones((5, 2)) * 1j, {}, "real numbers"),
        ([[1, 2]] * 4 + [[np.nan, 0]], {}, r"non-finite value: nan at \[4, 0\]"),
        ([[1, 2]] * 4 + [[0, -np.inf]], {}, "non-finite"),
        (np.eye(4)[:3], {}, "too few samples"),
        (np.zeros((50, 3)), {}, "all zero"),
        (np.ones((3, 5000)), {}, "samples go in rows"),
        (np.eye(12), {"method": "grid"}, "GB of memory"),
        (np.eye(3), {"method": "svd"}, "robust, eigen, descent, grid"),
        (np.eye(3), {"rank": 4}, "from 0 to 2"),
        (np.eye(3), {"rank": 1.5}, "whole number"),
        (np.eye(3), {"commands": np.eye(2)}, "should have 3"),
        (np.eye(3), {"commands": np.ones((3, 2))}, "3 columns"),
    ],
)
def test_bad_input_is_refused_with_its_cause(velocities, options, cause):
    with pytest.raises(ValueError, match=cause):
        learn_constraint(velocities, **options)


def test_the_tables_normal_is_found_from_the_pandas_joint_velocities():
    env = gym.make("guiderail/Wipe-v0", control="joint")
    observation, _ = env.reset(seed=0)
    expert, arm = guiderail.expert(env), env.unwrapped.simulation.arm
    velocities, jacobians = [], []
    for _ in range(110):  # the descent is among them
        observation, *_ = env.step(expert.predict(observation)[0])
        velocities.append(arm.joint_velocities[0].copy())
        jacobians.append(arm.jacobian()[0])
    learned = learn_through_jacobian(velocities, jacobians)
    assert degrees_off(learned.rows, env.unwrapped.truth()["normal"]) < 0.5
    assert degrees_off(learned.rows @ jacobians[-1], env.unwrapped.constraint()[0]) < 1


@pytest.mark.parametrize("outliers", [False, True])
def test_a_task_term_is_recovered_with_its_constraint(outliers):
    rng = np.random.default_rng(0)
    rows, _, free = motion(rng, 5, 2, noise=0.01)
    features = np.column_stack([np.ones(500), rng.normal(size=(500, 2))])
    task = features @ rng.normal(size=(3, 2)) @ np.linalg.pinv(rows).T
    velocities = free + task
    if outliers:
        velocities[::6] += 100 * rng.normal(size=(84, 5))
    assert learn_constraint(velocities).rank < 2
    learned = learn_task_constraint(velocities, features)
    assert degrees_off(learned.constraint.rows, rows) < 0.5
    np.testing.assert_allclose(learned.target(features) @ learned.constraint.rows, task, atol=0.03)


def test_a_conveyor_is_a_constant_task_term():
    velocities = np.random.default_rng(0).normal(size=(100, 3))
    velocities[:, 1] = 0.25
    learned = learn_task_constraint(velocities)
    np.testing.assert_allclose(learned.constraint.rows, [[0, 1, 0]], atol=1e-9)
    assert learned.target() == pytest.approx([0.25])
