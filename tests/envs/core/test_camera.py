"""The ray caster against MuJoCo's own rays, and its light against geometry."""

import mujoco
import numpy as np
import pytest

from guiderail.envs.core.camera import Camera, RenderScene
from guiderail.envs.core.physics import Physics
from guiderail.envs.wipe.environment import Wipe

OVERHEAD = '<light pos="0 0 4" dir="0 0 -1" cutoff="30"/>'


def camera_on(bodies, view='pos="0 0 2"', light=OVERHEAD, assets=""):
    scene = mujoco.MjSpec.from_string(
        f'<mujoco><asset>{assets}</asset><worldbody>{light}<camera name="view" {view} fovy="60"/>'
        f"{bodies}</worldbody></mujoco>"
    )
    physics = Physics(scene, size=1, substeps=1, threads=1)
    scene = RenderScene(physics)
    scene.follow(physics)
    return Camera(scene)


def assert_matches_mujoco(camera, view, height, width):
    batch, index = camera.scene.batch, camera.scene.views.index(view)
    focal = height / 2 / np.tan(np.radians(camera.scene.model.cam_fovy[index]) / 2)
    rows, columns = np.mgrid[:height, :width] + 0.5
    local = np.dstack(
        [(columns - width / 2) / focal, (height / 2 - rows) / focal, -np.ones_like(rows)]
    )
    # A ray of unit depth makes MuJoCo's distance the depth along the optical axis.
    rays = local.reshape(-1, 3) @ batch.cam_xmat[:, index].reshape(-1, 3, 3).mT
    distance, geom = batch.ray(batch.cam_xpos[:, index, None], rays)

    depth, segmentation = (
        part.reshape(geom.shape) for part in camera.geometry(view, (height, width))
    )
    agree = segmentation == geom
    assert agree.mean() > 0.9995  # float32 may differ where a ray grazes an edge
    hit = agree & (geom >= 0)
    np.testing.assert_allclose(depth[hit], distance[hit], rtol=2e-4)
    assert np.isinf(depth[segmentation < 0]).all()
    return geom


@pytest.mark.parametrize("seed", range(8))
def test_random_primitives_match_mujocos_rays(seed):
    rng = np.random.default_rng(seed)

    def numbers(values):
        return " ".join(map(str, values))

    kinds = ["sphere", "capsule", "ellipsoid", "cylinder", "box", "plane"] * 4
    geoms = "".join(
        f'<geom type="{kind}" size="{numbers(rng.uniform(0.03, 0.3, 3))}" '
        f'pos="{numbers(rng.uniform(-1, 1, 3))}" quat="{numbers(rng.normal(size=4))}"/>'
        for kind in kinds
    )
    # A beam that passes beside the lens and on behind it, and a ball that is wholly behind.
    geoms += (
        '<geom type="box" size="0.05 0.05 1" pos="0.313 0.107 2"/><geom size="0.2" pos="0 0 3"/>'
    )
    seen = assert_matches_mujoco(camera_on(geoms), "view", *rng.integers(50, 120, 2).tolist())
    assert {kinds[geom] for geom in np.unique(seen) if 0 <= geom < len(kinds)} >= set(kinds[:5])
    assert len(kinds) in seen


@pytest.mark.parametrize("kind", ["capsule", "cylinder", "box"])
def test_a_ray_exactly_along_a_shapes_axis(kind):
    camera = camera_on(f'<geom type="{kind}" size="0.2 0.3 0.3"/>')
    assert_matches_mujoco(camera, "view", 33, 33)
    assert camera.geometry("view", (33, 33))[1][0, 16, 16] == 0


@pytest.mark.parametrize("view", ["video", "observation"])
def test_a_batch_of_wiping_scenes_matches_mujocos_rays(view):
    env = Wipe(size=5, threads=2)
    env.reset(np.arange(5), range(5))
    camera = env.camera()
    camera.scene.batch.set_const()  # so that MuJoCo's bounding volumes follow the dirt
    seen = assert_matches_mujoco(camera, view, 96, 128)
    assert np.isin(camera.scene.geoms_named("dirt"), seen).mean() > 0.8


def test_up_is_up_and_colours_are_the_geoms():
    camera = camera_on(
        '<geom size="0.3" pos="0 0.6 0" rgba="1 0 0 1"/>'
        '<geom size="0.3" pos="0.6 0 0" material="m"/>',
        assets='<material name="m" rgba="0 1 0 1"/>',
    )
    image = camera.color("view", (64, 64))[0]
    assert image[15, 32].argmax() == 0
    assert image[32, 49].argmax() == 1


def test_edges_are_anti_aliased_and_centred():
    camera = camera_on('<geom type="box" size="0.5 0.5 0.001" euler="0 0 20" rgba="0 0 0 1"/>')
    linear = (camera.color("view", (64, 64))[0, :, :, 2] / 255) ** 2
    cover = (linear.max() - linear) / np.ptp(linear)
    side = 32 / np.tan(np.radians(30)) / 2
    assert cover.sum() == pytest.approx(side**2, rel=0.02)
    assert ((cover > 0.2) & (cover < 0.8)).sum() > side
    np.testing.assert_allclose(
        (np.mgrid[:64, :64] * cover).sum(axis=(1, 2)) / cover.sum(), 31.5, atol=0.05
    )


def test_a_shadow_falls_where_the_light_is_blocked():
    # The ball is out of view, a fifth of the way from the light to the floor.
    camera = camera_on(
        '<geom type="box" size="3 3 0.1" pos="0 0 -0.1"/><geom size="0.08" pos="0.1 0 3.2"/>'
    )
    plain, shaded = (
        camera.color("view", (200, 200), shadows=on)[0, ..., 0] for on in (False, True)
    )
    metres = (np.arange(200) - 99.5) * 2 * np.tan(np.radians(30)) / 100
    distance = np.hypot(metres[None] - 0.5, metres[:, None])
    assert (shaded[distance < 0.36] < 0.8 * plain[distance < 0.36]).all()
    assert (shaded[distance > 0.45] == plain[distance > 0.45]).all()


def test_transparent_and_high_group_geoms_are_hidden():
    camera = camera_on(
        '<geom size="0.3" rgba="1 0 0 0"/><geom size="0.3" pos="0.5 0 0" group="3"/>'
    )
    assert (camera.geometry("view", (32, 32))[1] == -1).all()


def test_a_mesh_is_refused_rather_than_left_out():
    mesh = '<mesh name="m" vertex="0 0 0 1 0 0 0 1 0 0 0 1"/>'
    with pytest.raises(ValueError, match="primitive shapes only"):
        camera_on('<geom type="mesh" mesh="m"/>', assets=mesh)
