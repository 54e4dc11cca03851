"""What StirHard-v0 and PourHard-v0 add: a fill and a glass of any size, and an upright carry."""

import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.envs.core.servos import TOOL_STIFFNESS
from guiderail.envs.liquid import Liquid, in_frame
from guiderail.envs.liquid.fluid import GRAVITY
from guiderail.envs.pour import environment as pour
from guiderail.tasks.liquids.expert import pour_by_sight

STIR, POUR = "guiderail/StirHard-v0", "guiderail/PourHard-v0"
SYRUP = Liquid(viscosity=0.3, density=1000)


def pours(count, particles=300, **pinned):
    envs = gym.make_vec(POUR, count, liquid=SYRUP, particles=particles, sensors=None)
    envs.reset(seed=[0] * count, options=pinned)
    return envs, envs.simulation


def test_each_fill_of_a_batch_has_its_own_level_and_weight():
    depths = np.array([0.04, 0.07])
    envs, simulation = pours(2, 600, depth=depths)
    for _ in range(20):
        envs.step(np.zeros((2, 4)))
    heights = in_frame(simulation.pose("tool/cup"), simulation.fluid.positions)[..., 2]
    np.testing.assert_allclose(2 * heights.mean(axis=1), depths, rtol=0.06)
    sag = -np.diff(simulation.arm.tool_position[:, 2]).item()
    weight = SYRUP.density * GRAVITY * pour.CUP.volume(np.ptp(depths))
    assert TOOL_STIFFNESS * sag == pytest.approx(weight, rel=0.03)


@pytest.mark.slow
def test_a_glass_overflows_at_its_own_height_which_is_seen_and_drawn():
    heights = np.array([0.026, 0.04])
    envs, simulation = pours(2, 600, glass_height=heights, depth=0.07)
    assert np.diff(simulation.to_glass[:, 2]) == pytest.approx(np.diff(heights))
    scene = simulation.camera().scene
    glass = scene.model.geom("glass").id
    rims = scene.batch.geom_xpos[:, glass, 2] + scene.geom_size[:, glass, 1]
    np.testing.assert_allclose(rims, simulation.pose("glass")[:, 2, 3] + heights)

    for step in range(100):  # the expert's path, but it never stops tilting
        actions = pour_by_sight(simulation)
        actions[:, 3] = 0.25 * (step > 20)
        envs.step(actions)
    held = pour.GLASS.radius**2 * heights / (pour.CUP.radius**2 * 0.07)
    assert np.all((held < simulation.poured) & (simulation.poured < held + 0.15))


def test_the_arm_bumps_into_a_tall_glass_where_it_clears_a_low_one():
    envs, simulation = pours(2, 200, glass_height=[0.026, 0.04], glass=(0.56, -0.12))
    forces = []
    for step in range(50):  # the cup's floor ends 33 mm above the glass's
        goal = np.array([0.44 if step < 15 else 0.594, -0.12, 0.15 + 0.033 + 0.086])
        moves = (10 * (goal - simulation.arm.set_points)).clip(-0.5, 0.5)
        envs.step(np.column_stack([moves, np.zeros(2)]))
        forces.append(simulation.signals()["bump_force"])
    low, tall = np.max(forces, axis=0)
    assert low == 0 < pour.MAX_BUMP_FORCE < tall


@pytest.mark.parametrize(("env_id", "costs"), [("guiderail/Pour-v0", False), (POUR, True)])
def test_tilting_on_the_way_costs_on_the_hard_level_alone(env_id, costs):
    env = gym.make(env_id, particles=200, liquid="gel")
    env.reset(seed=0)
    info = [env.step(np.array([0, 0, 0.1, 0.2 * (step < 6)]))[4] for step in range(12)][-1]
    assert env.unwrapped.signals()["carry_tilt"] == pytest.approx(0.15, abs=0.01)
    assert (info["cost"], "carry_tilt" in info["margins"]) == (costs, costs)
    assert ("carry_tilt" in str(guiderail.specification(env_id))) == costs


def test_the_shifted_sauces_are_thicker_and_span_most_of_a_decade():
    decades = {}
    for split in ("standard", "shifted"):
        envs = gym.make_vec(STIR, 100, particles=200, split=split)
        envs.reset(seed=0)
        decades[split] = np.log10(envs.truth()["viscosity"])
        assert np.ptp(decades[split]) > 0.8
        assert np.ptp(envs.truth()["yield_stress"]) > 25
        assert np.ptp(envs.truth()["depth"]) > 0.01
    assert decades["standard"].max() < decades["shifted"].min()


def test_the_stirred_cup_has_its_drawn_level_and_a_fuller_one_drags_more():
    gel = Liquid(viscosity=0.3, yield_stress=30)
    envs = gym.make_vec(STIR, 2, liquid=gel, particles=600, sensors=None)
    envs.reset(seed=[0, 0], options={"depth": np.array([0.04, 0.052])})
    simulation = envs.simulation
    heights = in_frame(simulation.pose("cup"), simulation.fluid.positions)[..., 2]
    np.testing.assert_allclose(2 * heights.mean(axis=1), envs.truth()["depth"], rtol=0.08)
    for _ in range(15):
        envs.step(np.tile([0.1, 0], (2, 1)))
    shallow, deep = np.linalg.norm(simulation.lean, axis=1)
    assert deep > 1.1 * shallow


def test_the_stirring_expert_keeps_a_wider_gap_when_told_to():
    options = {"liquid": SYRUP, "particles": 300, "limits": {"strike": 0.008}}
    [episode] = guiderail.demonstrations(STIR, 1, quality="expert", **options)
    assert episode.success
    assert episode.signals["gap"].min() > 0.008


def test_an_unknown_variety_is_refused():
    with pytest.raises(ValueError, match="narrow, wide"):
        gym.make(STIR, variety="all")
