"""Stir-v0 and Pour-v0."""

from dataclasses import asdict

import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.envs.core.servos import TOOL_STIFFNESS
from guiderail.envs.liquid import LIQUIDS, Liquid, in_frame
from guiderail.envs.liquid import simulation as handling
from guiderail.envs.liquid.fluid import GRAVITY
from guiderail.envs.pour import environment as pour
from guiderail.envs.stir import environment as stir
from guiderail.experiments.leaks import shake

STIR, POUR = "guiderail/Stir-v0", "guiderail/Pour-v0"
both = pytest.mark.parametrize("env_id", [STIR, POUR])


def started(env_id, **options):
    env = gym.make(env_id, **options)
    env.reset(seed=0)
    return env, env.unwrapped.simulation


@both
def test_the_scene_shows_the_solids_that_the_liquid_meets(env_id):
    _, simulation = started(env_id, particles=300)
    scene = simulation.camera().scene
    for site, cup in simulation.CUPS.items():
        geom = scene.model.geom(site)
        sides = (cup.radius + cup.wall, (cup.height + cup.base) / 2, cup.wall, cup.base)
        np.testing.assert_allclose([*geom.size[:2], *geom.user], sides)
        centre = in_frame(simulation.pose(site), scene.batch.geom_xpos[:, None, geom.id])
        np.testing.assert_allclose(centre[0, 0], [0, 0, (cup.height - cup.base) / 2], atol=1e-9)
    np.testing.assert_allclose(scene.model.geom("bench").size[0], handling.BENCH.outer)


def test_the_stick_is_the_rod_that_agents_are_told_of():
    _, simulation = started(STIR, particles=300)
    body, (pivot, cup) = (
        simulation.physics.model.body("tool/stick"),
        map(simulation.pose, ("tool/pivot", "cup")),
    )
    assert (body.mass[0], -2 * body.ipos[2]) == (stir.STICK_MASS, stir.STICK_LENGTH)
    assert body.inertia[0] == pytest.approx(stir.STICK_MASS * stir.STICK_LENGTH**2 / 12, rel=0.01)
    np.testing.assert_allclose((pivot - cup)[0, :, 3], [0, 0, stir.PIVOT_HEIGHT], atol=1e-9)


@both
def test_a_liquid_is_fixed_by_name_or_by_properties_and_otherwise_drawn(env_id):
    syrup = Liquid(viscosity=7, density=1380)
    for given, liquid in (("gel", LIQUIDS["gel"]), (syrup, syrup), (asdict(syrup), syrup)):
        env, _ = started(env_id, liquid=given, particles=300)
        assert env.unwrapped.truth().items() >= asdict(liquid).items()
    env.reset(options={"viscosity": 2})
    assert env.unwrapped.truth().items() >= (asdict(syrup) | {"viscosity": 2}).items()
    with pytest.raises(ValueError, match=r"between 0\.001 and 10"):
        env.reset(options={"viscosity": 20})

    envs = gym.make_vec(env_id, 300, particles=200)
    observations, truth = envs.reset(seed=0)[0], envs.truth()
    assert np.mean(truth["yield_stress"] > 0) == pytest.approx(1 / 3, abs=0.08)
    assert np.log(truth["viscosity"]).mean() == pytest.approx(np.log(0.02 * 3) / 2, abs=0.3)
    others = envs.reset(seed=0, options=asdict(syrup))[0]
    np.testing.assert_array_equal(observations, others)  # nothing shows before it is handled


@pytest.mark.parametrize("particles", [10, 10**7, 1500.5, "many"])
def test_an_absurd_number_of_particles_is_refused(particles):
    with pytest.raises(ValueError, match="from 200 to 20,000"):
        gym.make(STIR, particles=particles)


@pytest.mark.parametrize(("env_id", "liquid"), [(STIR, "water"), (POUR, "water"), (POUR, "gel")])
def test_saturated_actions_spill_but_never_leak(env_id, liquid):
    leaks = shake(env_id, 0, liquid=liquid, max_episode_steps=60)
    assert leaks[:3] == (0, 0, 0)
    assert leaks.spilled > 0


def test_the_leak_check_sees_a_leak(monkeypatch):
    monkeypatch.setattr("guiderail.envs.liquid.Solid.section", lambda _: np.array([0, -9, 1, 1, 0]))
    monkeypatch.setattr(
        "guiderail.envs.stir.environment.cupful", lambda *_: np.full((200, 3), 0.02)
    )
    assert shake(STIR, 0, particles=200, max_episode_steps=4).through == 200


def test_the_arm_sags_by_the_weight_of_the_liquid():
    heights = []
    for density in (800, 1400):
        env, simulation = started(POUR, liquid=Liquid(viscosity=1, density=density), particles=300)
        for _ in range(20):
            env.step(np.zeros(4))
        heights.append(simulation.arm.tool_position[0, 2])
    weight = 600 * GRAVITY * pour.CUP.volume(pour.DEPTH)
    assert TOOL_STIFFNESS * (heights[0] - heights[1]) == pytest.approx(weight, rel=0.03)


def test_the_stick_trails_further_in_a_thicker_liquid_and_only_gel_holds_it_there():
    moving, stopped = [], []
    for liquid in (Liquid(viscosity=0.5), LIQUIDS["glycerin"], Liquid(viscosity=10), "gel"):
        env, simulation = started(STIR, liquid=liquid)
        leans = []
        for step in range(80):
            env.step(np.array([0.06 * (step < 15), 0]))
            leans.append(-simulation.lean[0, 0])
        moving.append(np.mean(leans[5:15]))
        stopped.append(leans[-1])
        assert np.abs(np.diff(leans[40:])).max() < 0.003  # the coupling does not shake it
    assert 0 < moving[0] < moving[1] < moving[2]
    assert np.abs(stopped[:3]).max() < 0.04 < 0.08 < stopped[3]


def test_the_inclination_is_read_with_the_stated_noise():
    env, simulation = started(STIR, liquid="gel", particles=200)
    errors = [env.step(np.zeros(2))[0][4:6] - np.arcsin(simulation.lean[0]) for _ in range(150)]
    assert np.std(errors) == pytest.approx(stir.NOISE, rel=0.15)


def test_the_stick_strikes_the_wall_and_does_not_pass_it():
    env, simulation = started(STIR, liquid="water")
    margins = [env.step(np.array([1.0, 0.3]))[4]["margins"]["strike"] for _ in range(15)]
    assert margins[0] > 0 > margins[-1]
    assert simulation.gap()[0] > -0.002


def test_the_cup_is_to_stay_upright_on_the_way_and_the_expert_keeps_to_that():
    env, _ = started(POUR, particles=300)
    expert, observation, rows, done = guiderail.expert(env), env.reset(seed=1)[0], [], False
    while not done:
        (matrix, target), action = env.unwrapped.constraint(), expert.predict(observation)[0]
        np.testing.assert_array_equal(matrix @ action, target)
        rows.append(len(matrix))
        observation, _, done, _, _ = env.step(action)
    assert rows == sorted(rows, reverse=True)
    assert (rows[0], rows[-1]) == (1, 0)


def test_tipping_it_on_the_way_spills_all_of_it():
    env, _ = started(POUR, liquid="water", particles=300)
    rewards, infos = zip(
        *(env.step(np.array([0, 0, 0.1, 1]))[1::3] for _ in range(40)), strict=True
    )
    assert infos[-1]["margins"]["spill"] < -0.85
    assert sum(rewards) < -0.85 * pour.PER_SHARE


class TestPictures:
    def test_the_surface_is_level_at_the_depth_of_the_liquid_and_inside_the_glass(self):
        env, simulation = started(STIR, liquid="glycerin")
        picture, scene = env.unwrapped.picture(), simulation.camera().scene
        camera = scene.model.camera("video")
        rows, columns = np.nonzero(picture["segmentation"] == scene.geom_names.index("liquid"))
        focal = 240 / np.tan(np.radians(camera.fovy[0]) / 2)
        rays = np.column_stack(
            [(columns - 319.5) / focal, (239.5 - rows) / focal, -np.ones(len(rows))]
        )
        seen = (rays * picture["depth"][rows, columns, None]) @ camera.mat0.reshape(
            3, 3
        ).T + camera.pos0
        x, y, z = in_frame(simulation.pose("cup")[0], seen).T
        radius, displaced = np.hypot(x, y), (stir.STICK_RADIUS / stir.CUP.radius) ** 2
        on_top = z[(radius > 0.015) & (radius < 0.028)]
        assert on_top.mean() == pytest.approx(stir.DEPTH * (1 + displaced), abs=0.0015)
        assert on_top.std() < 0.0006  # the particles are 5 mm apart
        assert np.median(radius[(z > 0.01) & (z < 0.04)]) == pytest.approx(
            stir.CUP.radius, abs=0.0015
        )
        assert scene.geom_names.index("cup") in picture["segmentation"]

    def test_a_lone_drop_on_the_bench_shows(self):
        env, simulation = started(POUR, liquid="water")
        liquid, areas = env.unwrapped.geom_names.index("liquid"), []
        for _ in range(2):
            for _ in range(4):
                env.step(np.zeros(4))
            areas.append(np.sum(env.unwrapped.picture()["segmentation"][:, 300:] == liquid))
            drop = np.array([0.62, -0.2, 0.125]) / simulation.fluid.spacing
            simulation.fluid.arrays["liquid.position"][0, 0, :3] = drop
            simulation.fluid.arrays["liquid.pressure"][0, 0] = 0
        assert areas[0] == 0
        assert 30 < areas[1] < 300

    def test_pixel_observations_show_two_colours_become_green(self):
        env = gym.make(STIR, liquid="water", obs_mode="pixels", particles=500)
        observation, expert, counts = (
            env.reset(seed=1, options={"dye_angle": 0.7})[0],
            guiderail.expert(env),
            [],
        )
        for step in range(41):
            if step % 40 == 0:
                r, g, b = observation["image"].astype(int).transpose(2, 0, 1)
                counts.append([np.sum(b > g + 50), np.sum((g > r + 15) & (g > b + 15))])
            observation = env.step(expert.predict(observation)[0])[0]
        (blue, green), (blue_after, green_after) = counts
        assert blue > 100 > 2 * blue_after
        assert green_after > max(200, 2 * green)
