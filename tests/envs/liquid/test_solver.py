import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from guiderail.envs.liquid import (
    LIQUIDS,
    Cup,
    Fluid,
    Liquid,
    Solid,
    as_liquid,
    block,
    in_frame,
    pose,
)
from guiderail.envs.liquid.neighbours import (
    REACH,
    by_axis,
    find_pairs,
    room_for_pairs,
    sort_by_cell,
)
from guiderail.envs.liquid.validation import CUP, filled_cup

SPACING = 0.005


@pytest.mark.parametrize("seed", range(5))
def test_the_pairs_are_those_of_a_k_d_tree_however_far_the_liquid_is_spread(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, 7, (8, 60, 3)) + rng.normal(0, 10.0 ** (seed - 1), (8, 1, 3)) * 3
    points = np.pad(points.reshape(-1, 3), ((0, 0), (0, 1))).astype(np.float32)
    (order, cells), pairs = sort_by_cell(points), room_for_pairs(len(points))
    find_pairs(by_axis(points, order), cells, pairs)
    own = np.repeat(order, np.diff(pairs.first))
    found = [tuple(sorted(pair)) for pair in zip(own, order[pairs.other[: len(own)]], strict=True)]
    assert sorted(found) == sorted(KDTree(points).query_pairs(REACH))


@pytest.mark.parametrize("name", LIQUIDS)
def test_a_weightless_tumbling_block_keeps_its_momentum_and_its_spin(name):
    points = block((8, 6, 5), SPACING)
    fluid = Fluid.of(LIQUIDS[name], points - points.mean(axis=0), SPACING, gravity=0)
    fluid.velocities = np.cross([0, 1, 4], fluid.positions) + np.array([0.1, 0, 0])

    def momenta():
        x, v = fluid.positions[0], fluid.velocities[0]
        return v.mean(axis=0), np.cross(x - x.mean(axis=0), v).mean(axis=0)

    linear, angular = momenta()
    fluid.advance(0.3)
    np.testing.assert_allclose(momenta()[0], linear, atol=1e-3)
    np.testing.assert_allclose(momenta()[1], angular, atol=0.05 * np.linalg.norm(angular))


def test_the_solids_take_the_momentum_that_the_liquid_loses():
    fluid, liquid = filled_cup(LIQUIDS["water"], 500), LIQUIDS["water"]
    fluid.velocities = np.array([0.3, 0, 0])
    fluid.advance(0.1)
    lost = liquid.density * fluid.spacing**3 * np.sum(0.3 - fluid.velocities[0, :, 0])
    assert 0.1 * fluid.wrenches[0, :, 0].sum() == pytest.approx(lost, rel=1e-3)


def test_a_turning_cup_takes_a_thick_liquid_with_it():
    fluid, rate = filled_cup(Liquid(viscosity=3), 500), 2.0
    for step in range(1, 31):
        turned = np.column_stack(
            [Rotation.from_rotvec([0, 0, rate * step / 100]).as_matrix(), [0, 0, 0]]
        )
        fluid.advance(0.01, [turned, turned])
    np.testing.assert_allclose(
        fluid.velocities, np.cross([0, 0, rate], fluid.positions), atol=0.012
    )


@pytest.mark.parametrize("seed", range(4))
def test_nothing_tunnels_through_a_foil_cup_at_any_speed(seed):
    rng, foil = (
        np.random.default_rng(seed),
        Cup(radius=CUP.radius, height=3.0, wall=2e-4, base=2e-4),
    )
    start = filled_cup(LIQUIDS["water"], 300)
    fluid = Fluid.of(LIQUIDS["water"], start.positions[0], start.spacing, foil.solids, [pose()] * 2)
    fluid.velocities = rng.normal(0, 20, (300, 3))
    for _ in range(10):
        jerked = pose(fluid.poses[0, 0, :, 3] + rng.uniform(-0.03, 0.03, 3))
        fluid.advance(0.01, [jerked, jerked])
        assert foil.holds(in_frame(jerked, fluid.positions[0])).all()


def test_a_solids_distance_is_that_to_its_nearest_point():
    tube = Solid(inner=0.03, outer=0.04, bottom=0.0, top=0.1)
    points = np.array([[0, 0, 0.05], [0, 0.035, 0.05], [0.07, 0, 0.14], [0, -0.035, -0.02]])
    np.testing.assert_allclose(tube.distance(points), [0.03, -0.005, 0.05, 0.02])


def test_mixing_is_near_zero_in_halves_and_one_at_random():
    fluid, only = filled_cup(LIQUIDS["water"]), np.array([0])
    assert fluid.mixing(fluid.positions[..., 0] > 0, only) < 0.2
    at_random = np.random.default_rng(0).random((1, fluid.count)) < 0.5
    assert fluid.mixing(at_random, only) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("liquid", "message"),
    [
        ({"viscosity": 50}, "viscosity must be from 0.001 to 10 Pa·s"),
        ({"viscosity": np.nan}, "viscosity must be from"),
        ({"density": 1}, "density must be from 800 to 1400 kg/m³"),
        ({"yield_stress": -1}, "yield_stress must be from 0 to 50 Pa"),
        ({"cohesion": "high"}, "cohesion must be from 0 to 0.1 N/m"),
        ({"colour": 1}, "choose from viscosity, density"),
        ("honey", "choose from water, glycerin, gel"),
        (1.4, "choose from water"),
    ],
)
def test_a_liquid_outside_the_validated_range_is_refused(liquid, message):
    with pytest.raises(ValueError, match=message):
        as_liquid(liquid)


@pytest.mark.parametrize(
    ("period", "poses", "message"),
    [
        (0.01, np.nan, "finite"),
        (0.0, None, "period"),
        (np.nan, None, "period"),
        (1e6, None, "period"),
    ],
)
def test_a_bad_step_is_refused_and_changes_nothing(period, poses, message):
    fluid = filled_cup(LIQUIDS["water"], 300)
    before = {name: array.copy() for name, array in fluid.arrays.items()}
    with pytest.raises(ValueError, match=message):
        fluid.advance(period, poses)
    np.testing.assert_equal(fluid.arrays, before)


@pytest.mark.parametrize("particles", [200, 550])
def test_a_swirl_dies_away_however_coarse_the_liquid(particles):
    fluid = filled_cup(Liquid(cohesion=0, density=1400), particles)
    fluid.velocities = start = np.cross([0, 0, 3], fluid.positions)
    fluid.advance(6)
    assert np.linalg.norm(fluid.velocities) < 0.15 * np.linalg.norm(start)
