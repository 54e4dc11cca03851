"""The solver against published data and closed forms, at the environments' own resolution."""

import numpy as np
import pytest

from guiderail.envs.liquid import LIQUIDS, Fluid, Liquid, Solid, cupful, pose, spacing_for
from guiderail.envs.liquid import validation as known
from guiderail.envs.liquid.fluid import GRAVITY


def test_a_dam_break_follows_martin_and_moyce_and_stays_incompressible():
    (_, fronts), compression = known.dam_break()
    np.testing.assert_allclose(fronts, list(known.MARTIN_MOYCE.values()), rtol=0.15)
    assert compression.max() < 0.02


def test_water_sloshes_at_the_frequency_of_linear_theory():
    assert known.sloshing()[1] == pytest.approx(known.sloshing_frequency(), rel=0.07)


@pytest.mark.parametrize(
    ("viscosity", "density"), [(0.1, 998), (0.3, 800), (1.414, 1261), (10, 998)]
)
def test_a_swirl_decays_as_its_viscosity_says(viscosity, density):
    shown = known.measured_viscosity(Liquid(viscosity=viscosity, density=density))
    assert shown == pytest.approx(viscosity, rel=0.15)


def test_the_solvers_own_viscosity_is_as_stated():
    assert 0.02 < known.measured_viscosity(LIQUIDS["water"]) < 0.06


@pytest.mark.parametrize("particles", [500, 1500])
@pytest.mark.parametrize(("viscosity", "density"), [(0.001, 950), (0.02, 1300), (0.3, 1100)])
def test_a_swirl_decays_as_the_effective_viscosity_says(viscosity, density, particles):
    liquid = Liquid(viscosity=viscosity, density=density)
    [stated] = known.filled_cup(liquid, particles).effective_viscosity()
    assert known.measured_viscosity(liquid, particles) == pytest.approx(stated, rel=0.15)


@pytest.mark.parametrize("name", LIQUIDS)
def test_a_cup_bears_the_weight_of_an_uncompressed_liquid(name):
    weight, compression = known.at_rest(LIQUIDS[name])
    assert weight == pytest.approx(1, abs=0.03)
    assert compression < 0.02


def test_gel_stands_where_glycerin_flattens():
    gel, glycerin = (known.heap(LIQUIDS[name], seconds=5)[0].values for name in ("gel", "glycerin"))
    assert gel[-1] > 0.95 * gel[len(gel) // 4]
    assert glycerin[-1] < 0.6 * gel[-1]
    # A plastic heap of volume V is (15·V·(τ/ρg)²/(2π))^⅕ high (Nye 1952).
    liquid, volume = LIQUIDS["gel"], known.CUP.volume(known.DEPTH)
    scale = liquid.yield_stress / (liquid.density * GRAVITY)
    assert gel[-1] == pytest.approx((15 * volume * scale**2 / (2 * np.pi)) ** 0.2, rel=0.25)


def test_a_weightless_drop_quivers_as_rayleigh_says():
    assert known.measured_cohesion(Liquid()) == pytest.approx(Liquid().cohesion, rel=0.4)


def test_a_dipped_rod_is_buoyed_by_what_it_displaces():
    rod, liquid = Solid(outer=0.015, bottom=0.015, top=0.1, rounding=0.002), LIQUIDS["glycerin"]
    volume, solids = known.CUP.volume(known.DEPTH), [rod, *known.CUP.solids]
    points = cupful(known.CUP, known.DEPTH, 1500, rod)
    fluid = Fluid.of(liquid, points, spacing_for(volume, 1500), solids, [pose()] * 3)
    fluid.advance(0.3)
    fluid.advance(0.05)
    section = np.pi * rod.outer**2
    depth = (volume - section * rod.bottom) / (known.CUP.volume(1) - section)
    displaced = liquid.density * GRAVITY * section * (depth - rod.bottom)
    assert fluid.wrenches[0, 0, 2] == pytest.approx(displaced, rel=0.25)
