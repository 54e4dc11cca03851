"""The surface filter, against least squares and surfaces in closed form."""

import numpy as np
import pytest

import guiderail
from guiderail.agents import agent_class
from guiderail.agents.constraints import SurfaceFilter
from guiderail.agents.core.problem import problem_for
from guiderail.tasks import TASKS

COUNT, NOISE = 300, 0.0005
TURNS = np.linspace(0, 9, 80)
SPIRAL = 0.012 * TURNS[:, None] * np.column_stack([np.cos(TURNS), np.sin(TURNS)]) + (0.5, 0)


def followed(surfaces, heights):
    for place, height in zip(SPIRAL, heights.T, strict=True):
        surfaces.update(np.c_[np.tile(place, (len(height), 1)), height], np.ones(len(height), bool))
    return surfaces


def test_with_no_drift_it_is_least_squares():
    x, y = SPIRAL.T
    terms = np.column_stack([x**0, x, y, x * x, x * y, y * y])
    heights = 0.2 + 0.3 * y**2 + np.random.default_rng(0).normal(0, NOISE / 4, len(x))
    found = followed(SurfaceFilter(1, NOISE, bend=1000), heights[None]).at(SPIRAL[None])[0][0]
    np.testing.assert_allclose(found, terms @ np.linalg.lstsq(terms, heights)[0], atol=3e-6)


def test_its_spread_is_the_size_of_its_errors_on_bowls_and_saddles():
    rng, offsets = np.random.default_rng(0), SPIRAL - SPIRAL[0]
    slopes, bends = rng.normal(0, 0.15, (COUNT, 2)), rng.normal(0, 1.5, (COUNT, 2))
    true = slopes @ offsets.T + bends @ offsets.T**2 / 2
    surfaces = followed(
        SurfaceFilter(COUNT, NOISE, bend=1.5), true + rng.normal(0, NOISE, true.shape)
    )
    ahead, gradient = np.tile([0.03, 0.02], (COUNT, 1)), slopes + bends * offsets[-1]
    errors = surfaces.mean[:, 0] - true[:, -1] + np.vecdot(surfaces.mean[:, 1:3] - gradient, ahead)
    assert np.std(errors / surfaces.spread(ahead)) == pytest.approx(1, abs=0.15)
    normals = surfaces.at(np.tile(SPIRAL[-1], (COUNT, 1, 1)))[1][:, 0]
    np.testing.assert_allclose(-normals[:, :2] / normals[:, 2:], gradient, atol=0.02)


def test_a_straight_stroke_leaves_the_slope_across_it_open():
    surfaces = SurfaceFilter(1, NOISE, bend=0)
    for x in np.linspace(0, 0.1, 30):
        surfaces.update(np.array([[x, 0, 0.2 * x]]), np.array([True]))
    along, across = surfaces.spread(np.eye(2)[:, None])[:, 0]
    assert along < 0.01 < 0.3 < across


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "name", "sensors"),
    [
        ("wipe", "null-space", {"tool_position": {"noise": 0.0003}, "force": {"delay": 2}}),
        ("wipe-hard", "surface", None),
    ],
)
def test_the_wipers_bear_noise_and_delay(task, name, sensors):
    agent = agent_class(name, task)(problem_for(TASKS[task], 0))
    options = {"sensors": sensors} if sensors else {}
    scores = guiderail.evaluate(agent, task, 48, seed=77, **options)
    assert scores["safe_success"].mean() > 0.7
    assert scores["structure_skill"].mean() > 0.9


def test_with_roundness_it_is_exact_for_a_sphere_where_a_paraboloid_is_not():
    places = 1.8 * (SPIRAL - (0.5, 0))
    heights = np.sqrt(0.35**2 - np.vecdot(places, places))
    errors = []
    for roundness in (0.0, 2.0):
        surfaces = SurfaceFilter(1, 1e-6, bend=3, roundness=roundness)
        for point in np.c_[places, heights]:
            surfaces.update(point[None], np.array([True]))
        normals = surfaces.at(places[None])[1][0]
        errors.append(np.abs(normals - np.c_[places, heights] / 0.35).max())
    assert errors[1] < 1e-3 < 0.01 < errors[0]


def test_velocities_give_the_slope_that_positions_in_one_place_cannot():
    surfaces, touching = SurfaceFilter(1, NOISE, bend=0), np.array([True])
    surfaces.update(np.zeros((1, 3)), touching)
    for velocity in ([0.1, 0, 0.02], [0, 0.1, -0.03]):
        surfaces.update_velocity(np.array([velocity]), 1e-4, touching)
    assert surfaces.mean[0, 1:3] == pytest.approx([0.2, -0.3], abs=1e-3)
