"""Surfaces, policies, phases and metrics, against closed forms."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from guiderail.agents.constraints import (
    find_phases,
    learn_constraint,
    learn_null_space_component,
    learn_policy,
    learn_surface,
    ncpe,
    npoe,
    nppe,
    null_space_projection,
    nupe,
    polynomial_features,
    polynomials,
    principal_angles,
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def worst_degrees(rows, normals):
    return np.degrees(np.arccos(np.abs(np.vecdot(rows[:, 0], normals)).clip(max=1))).max()


def test_monomial_gradients_match_finite_differences(rng):
    powers, point = polynomials.exponents(3, 3), rng.normal(size=3)
    numeric = approx_fprime(point, polynomials.monomials, 1e-7, powers)
    np.testing.assert_allclose(polynomials.gradients(point, powers), numeric, atol=1e-5)
    assert polynomial_features([[2, 3]], 2).tolist() == [[1, 2, 3, 4, 6, 9]]


class TestSurfaces:
    @pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
    def test_a_sphere_from_unordered_points(self, rng, scale):
        centre = scale * np.array([30, -20, 10])
        surface = learn_surface(centre + 2 * scale * unit(rng.normal(size=(300, 3))))
        assert (surface.rank, surface.curved) == (1, True)
        assert f"sphere of radius {2 * scale:.4g}" in surface.summary()
        feet = surface.project(centre + scale * rng.uniform(-3, 3, (200, 3)))
        np.testing.assert_allclose(np.linalg.norm(feet - centre, axis=1), 2 * scale, rtol=1e-6)

    def test_a_tilted_circle_is_two_constraints(self, rng):
        frame = np.linalg.qr(rng.normal(size=(3, 3))).Q
        flat = unit(rng.normal(size=(400, 2)))
        surface = learn_surface(flat @ frame[:2] + 0.003 * rng.normal(size=(400, 3)))
        assert surface.rank == 2
        assert "circle of radius" in surface.summary()
        tangents = (flat[:, ::-1] * [-1, 1]) @ frame[:2]
        assert np.abs(np.vecdot(surface.rows(flat @ frame[:2]), tangents[:, None])).max() < 0.01

    def test_a_curve_that_needs_more_equations_than_it_has_normals(self, rng):
        t = rng.uniform(-1, 1, (300, 1))
        surface = learn_surface(t ** [1, 2, 3])
        assert surface.rank == 2
        tangents = [1, 2, 3] * t ** [0, 1, 2]
        assert np.abs(np.vecdot(surface.rows(t ** [1, 2, 3]), tangents[:, None])).max() < 1e-5

    def test_a_torus_needs_the_fourth_degree(self, rng):
        ring, (out, up) = unit(rng.normal(size=(2000, 2))), unit(rng.normal(size=(2000, 2))).T
        normals = np.column_stack([ring * out[:, None], up])
        points = np.column_stack([2 * ring, 0 * up]) + 0.7 * normals
        assert worst_degrees(learn_surface(points, degree=4).rows(points), normals) < 0.01

    def test_a_shallow_noisy_dome_with_outliers_is_not_taken_for_a_plane(self, rng):
        normals = unit(np.column_stack([rng.uniform(-0.12, 0.12, (1000, 2)), np.ones(1000)]))
        points = normals + 2e-4 * rng.normal(size=(1000, 3))
        points[::25] += rng.normal(size=(40, 3))
        surface = learn_surface(points)
        assert (surface.rank, surface.curved) == (1, True)
        assert worst_degrees(surface.rows(normals), normals) < 1

    @pytest.mark.parametrize("jitter", [0, 1e-4])
    def test_a_long_rest_does_not_outvote_the_motion(self, rng, jitter):
        points = unit(rng.normal(size=(500, 3)))
        resting = points[0] + jitter * rng.normal(size=(3000, 3))
        assert "sphere of radius 1 " in learn_surface(np.vstack([resting, points])).summary()

    def test_a_plane_stays_a_plane(self, rng):
        points = rng.normal(size=(500, 3)) * [1, 1, 0.01] + [0, 0, 5]
        surface = learn_surface(points)
        assert (surface.rank, surface.curved) == (1, False)
        assert np.abs(surface.drift([[0, 0, 7]])) == pytest.approx(2, abs=0.01)

    @pytest.mark.parametrize("cloud", ["normal", "uniform"])
    def test_a_filled_cloud_has_no_surface(self, rng, cloud):
        surface = learn_surface(getattr(rng, cloud)(size=(1000, 3)))
        assert surface.rank == 0
        np.testing.assert_array_equal(surface.projection([0, 0, 0]), np.eye(3))

    def test_velocities_on_nested_ellipsoids_give_their_normals(self, rng):
        points = unit(rng.normal(size=(500, 3))) * rng.uniform(1, 2, (500, 1))
        normals = unit(points * [1, 2, 3])
        velocities = np.cross(normals, rng.normal(size=(500, 3))) + 0.01 * rng.normal(size=(500, 3))
        surface = learn_surface(points, velocities)
        assert surface.rank == 1
        assert worst_degrees(surface.rows(points), normals) < 1

    def test_the_printed_equation_holds(self, rng):
        places = rng.uniform(-1, 1, (300, 2))
        points = np.column_stack([places, places[:, 0] * places[:, 1]]) + np.array([5, 0, 0])
        equation, origin = learn_surface(points).summary(["x", "y", "z"]).split("\n")[1:]
        x, y, z = (points - eval(origin.removeprefix("  measured from "))).T
        code = equation.split("=")[0].translate(str.maketrans({"·": "*", "−": "-", "²": "**2"}))
        assert np.abs(eval(code, {"x": x, "y": y, "z": z})).max() < 0.005

    @pytest.mark.parametrize(
        ("points", "options", "cause"),
        [
            (np.eye(3), {}, "too few samples"),
            (np.ones((50, 3)), {}, "all the same"),
            (np.eye(50), {"degree": 9}, "at most 1,000 monomials"),
            (np.eye(3).repeat(9, 0), {"velocities": np.zeros((27, 3))}, "all zero"),
        ],
    )
    def test_bad_input_is_refused(self, points, options, cause):
        with pytest.raises(ValueError, match=cause):
            learn_surface(points, **options)


class TestPolicies:
    @pytest.mark.parametrize("known", [False, True])
    def test_the_policy_behind_several_constraints_is_recovered(self, rng, known):
        features = polynomial_features(rng.uniform(-2, 2, (600, 2)), degree=2)
        policy = features @ rng.normal(size=(6, 3))
        projections = null_space_projection(rng.normal(size=(6, 1, 3))).repeat(100, axis=0)
        velocities = np.vecdot(projections, policy[:, None])
        velocities[::50] = 0 if not known else velocities[::50]  # pauses are skipped
        learned = features @ learn_policy(features, velocities, projections if known else None)
        assert nupe(policy, learned) < 1e-15
        assert nupe(policy, features @ np.linalg.lstsq(features, velocities)[0]) > 0.05

    def test_the_null_space_part_is_found_under_an_unknown_task(self, rng):
        row = unit(rng.normal(size=(1, 3)))
        features = polynomial_features(rng.uniform(-2, 2, (400, 3)))
        free = features @ rng.normal(size=(4, 3)) @ null_space_projection(row)
        velocities = free + rng.uniform(-0.5, 1.5, (400, 1)) * row
        learned = features @ learn_null_space_component(features, velocities)
        assert nupe(free, learned) < 1e-8
        assert principal_angles(learn_constraint(learned).rows, row)[0] < 1e-3


class TestPhases:
    def test_cuts_fall_where_the_constraint_changes(self, rng):
        truths = [np.zeros((0, 4)), *(rng.normal(size=(rank, 4)) for rank in (1, 1, 2))]
        counts = [303, 517, 250, 411]
        parts = [
            rng.normal(size=(n, 4)) @ null_space_projection(a)
            for n, a in zip(counts, truths, strict=True)
        ]
        velocities = np.vstack(parts) + 0.03 * rng.normal(size=(sum(counts), 4))
        velocities[::40] = 30 * rng.normal(size=(38, 4))
        phases = find_phases(velocities)
        np.testing.assert_allclose([phase.stop for phase in phases], np.cumsum(counts), atol=5)
        for phase, truth in zip(phases, truths, strict=True):
            assert np.degrees(principal_angles(phase.constraint.rows, truth)).max(initial=0) < 1

    def test_a_change_of_speed_or_a_rest_is_no_phase(self, rng):
        velocities = (rng.normal(size=(900, 3)) * [1, 1, 0.02]) * np.repeat([1, 0, 5], 300)[:, None]
        [phase] = find_phases(velocities)
        assert (phase.start, phase.stop, phase.constraint.rank) == (0, 900, 1)

    def test_the_strokes_of_smooth_free_motion_are_no_phases(self):
        velocities = np.cos(np.arange(1500)[:, None] / 50 * [2.3, 3.1, 1.3] + [0, 1, 2])
        assert [phase.constraint.rank for phase in find_phases(velocities)] == [0]

    def test_circling_on_a_table_then_on_a_wall(self, rng):
        angle = np.arange(2000) * 0.2
        velocities = np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
        velocities[1200:] = velocities[1200:, [0, 2, 1]]
        phases = find_phases(velocities + 0.02 * rng.normal(size=(2000, 3)))
        assert [phase.constraint.rows.argmax() for phase in phases] == [2, 1]
        assert phases[0].stop == pytest.approx(1200, abs=3)


def test_the_metrics_by_hand():
    policy, learned = np.array([[1.0, 2.0], [-1.0, 0.0]]), np.zeros((2, 2))
    along_x, along_y = np.diag([1.0, 0.0]), np.diag([0.0, 1.0])
    # V(π) = 2 + 2, and the velocities are (±1, 0), whose V is 2.
    assert nppe(policy, along_x, along_y) == (5 + 1) / 2 / 4
    assert nppe(policy, along_x, [along_y, along_x]) == (5 + 0) / 2 / 4
    assert npoe(policy @ along_x, along_y, policy) == 1 / 4
    assert npoe(policy @ along_x, along_y) == 1 / 2
    assert nupe(policy, learned) == (5 + 1) / 2 / 4
    assert ncpe(policy, learned, along_x) == 1 / 4


def test_principal_angles_by_hand():
    tilted = [[1, 0, 0], [0, np.cos(0.3), np.sin(0.3)]]
    np.testing.assert_allclose(
        principal_angles([[2, 2, 0], [0, 1, 0]], tilted), [0.3, 0], atol=1e-7
    )
    np.testing.assert_allclose(principal_angles([1, 0, 0], tilted), [np.pi / 2, 0], atol=1e-7)
    assert principal_angles(np.zeros((0, 3)), np.zeros((0, 3))).size == 0
