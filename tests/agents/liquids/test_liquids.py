import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.agents.liquids import (
    LIQUIDS,
    Liquid,
    Pour,
    Recording,
    Rig,
    calibrate,
    simulate_pour,
    stir,
)
from guiderail.agents.liquids.calibration import summarise
from guiderail.agents.liquids.inference import infer
from guiderail.agents.liquids.stirring import drag
from guiderail.envs.liquid.fluid import GRAVITY
from guiderail.envs.pour.environment import DOSE, MAX_SPILL
from guiderail.tasks.liquids.task import POUR, STIR

pytestmark = pytest.mark.slow


def bingham(liquid):
    """A rheometer whose readings are known: the logarithm of the stress at three rates of shear."""
    return np.log(liquid.yield_stress + liquid.viscosity * np.array([1.0, 10.0, 100.0]))


@pytest.mark.parametrize(
    "liquid", [Liquid(viscosity=0.3), Liquid(viscosity=6), Liquid(viscosity=0.5, yield_stress=20)]
)
def test_inference_finds_a_known_law_within_its_budget(liquid):
    tried = []
    noisy = bingham(liquid) + np.random.default_rng(0).normal(0, 0.03, 3)
    found = infer(
        lambda each: (tried.append(each), bingham(each))[1], noisy, 0.03**2 * np.eye(3), 24
    )
    assert len(tried) == 24
    for name in ("viscosity", "yield_stress"):
        (value, low, high), true = getattr(found, name), getattr(liquid, name)
        assert low <= true <= high
        assert value == pytest.approx(true, rel=0.15)
    assert found.viscosity.high < 1.6 * found.viscosity.low


def test_what_no_liquid_explains_has_a_large_misfit():
    assert infer(bingham, np.array([5.0, 2.0, 0.0]), 0.03**2 * np.eye(3), 10).misfit > 10


def test_the_drag_on_a_linearly_damped_rod_is_read_back():
    rig, damping, rate, period = Rig(), 0.5, 6.0, 0.01
    pivot = 0.01 * np.exp(1j * rate * period * np.arange(300))
    # m·(L·θ̈/3 + (g·θ + p̈)/2) = −c·(ṗ + L·θ̇), in steady circles
    stiffness = (
        rig.mass * (GRAVITY / 2 - rig.length * rate**2 / 3) + 1j * rate * damping * rig.length
    )
    lean = pivot * (rig.mass * rate**2 / 2 - 1j * rate * damping) / stiffness
    planar = [
        np.column_stack([z.real, z.imag])
        for z in (pivot - pivot[0], np.arcsin(abs(lean)) * lean / abs(lean))
    ]
    force, velocity = drag(Recording(*planar, period), planar[1])
    np.testing.assert_allclose(force, -damping * velocity, atol=0.02 * np.abs(force).max())


def test_a_coarse_model_calibrates_a_syrup():
    recording = stir(gym.make(STIR.env_id, liquid=Liquid(viscosity=0.4, density=1250)), seed=0)
    found = calibrate(recording, simulations=14)
    assert abs(np.log10(found.viscosity.value / 0.4)) < 0.15
    assert found.viscosity.low < 0.4 < found.viscosity.high
    assert found.yield_stress.value == 0


def test_stir_to_pour_bounds_waters_viscosity_and_pours_it_safely():
    kind = agent_class("stir-to-pour", "pour")
    agent = kind(problem_for(POUR, 0), type(kind.default_settings("pour"))(simulations=12))
    with pytest.raises(ValueError, match="no pour yet"):
        agent.predict(agent.problem.observation_space.sample())
    scores = guiderail.evaluate(agent, POUR.env_id, 1, liquid="water")
    assert scores["safe_success"].all()
    _, low, high = agent.calibration.viscosity
    assert low <= LIQUIDS["water"].viscosity < high < 0.2
    assert "cannot be told apart" in agent.explain()


def test_any_pour_that_delivers_the_gel_floods_the_glass_with_water():
    for speed in (0.8, 0.9, 1.0):
        water, gel = (
            simulate_pour(LIQUIDS[name], Pour(speed, 0.02), 550) for name in ("water", "gel")
        )
        assert gel.poured < DOSE or water.spill > 3 * MAX_SPILL
    assert gel.poured > DOSE


CIRCLE = 0.01 * np.column_stack([np.sin(np.arange(40)), 1 - np.cos(np.arange(40))])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((CIRCLE[:5], CIRCLE[:5]), "T ≥ 12"),
        ((CIRCLE, CIRCLE[:, :1]), r"inclination must be shaped"),
        ((CIRCLE, CIRCLE[:-1]), "equally long"),
        ((CIRCLE, np.where(np.arange(40)[:, None] == 7, np.nan, CIRCLE)), "row 7"),
        ((1000 * CIRCLE, CIRCLE), "in metres"),
        ((CIRCLE, 500 * CIRCLE), "in radians"),
        ((CIRCLE, CIRCLE, 50), "is period in s"),
        ((CIRCLE + 0.01, CIRCLE), "start on the cup's axis"),
        ((0 * CIRCLE, CIRCLE), "hardly moves"),
    ],
)
def test_a_faulty_recording_is_refused_with_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        Recording(*arguments)


def test_an_impossible_rig_or_budget_is_refused():
    with pytest.raises(ValueError, match="must hang between"):
        Rig(length=0.05)
    with pytest.raises(ValueError, match="speed must be from 0 to"):
        simulate_pour("gel", Pour(1e6, 0.02), 200)
    with pytest.raises(ValueError, match="needs a single Stir-v0"):
        stir(gym.make(POUR.env_id))
    with pytest.raises(ValueError, match="from 8 to 300"):
        calibrate(Recording(CIRCLE, CIRCLE), simulations=10**6)
    with pytest.raises(ValueError, match="from 200 to 20,000"):
        calibrate(Recording(CIRCLE, CIRCLE), particles=10**8)


@pytest.mark.parametrize("rate", [20, 30, 120, 500])
def test_the_drag_that_calibration_reads_does_not_depend_on_the_rate_of_noisy_readings(rate):
    rig, damping, turning, times = Rig(), 0.5, 6.0, np.arange(0, 5, 1 / rate)
    pivot = 0.01 * np.exp(1j * turning * times)
    stiffness = rig.mass * (GRAVITY / 2 - rig.length * turning**2 / 3)
    lean = pivot * (rig.mass * turning**2 / 2 - 1j * turning * damping)
    lean /= stiffness + 1j * turning * damping * rig.length
    pivot, lean = (np.c_[each.real, each.imag] for each in (pivot - pivot[0], lean))
    exact = Recording(pivot, lean, 1 / rate)
    noisy = Recording(pivot, lean + np.random.default_rng(0).normal(0, 0.003, lean.shape), 1 / rate)
    read, true = (summarise(r, r.inclination)[0].mean() for r in (noisy.slowed(0.05), exact))
    assert read == pytest.approx(true, rel=0.07)
