"""Facts about the dome and the ridge."""

import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.envs.wipe.base import SPOTS, Wiping

CURVED = "guiderail/WipeCurved-v0"


@pytest.mark.parametrize("split", ["standard", "shifted"])
def test_the_true_normals_and_the_drawn_dirt_lie_on_mujocos_surface(split):
    envs = gym.make_vec(CURVED, 200, split=split)
    observations, _ = envs.reset(seed=0)
    truth, simulation = envs.truth(), envs.simulation
    assert 0.35 < truth["is_ridge"].mean() < 0.65

    simulation.physics.qpos[:, 0] = 2.5  # swing the arm out of the rays' way
    spots = observations[:, Wiping.STATE["dirt_positions"]].reshape(200, SPOTS, 2)
    above = np.dstack([spots, np.ones((200, SPOTS))])
    drop, geom, normal = simulation.physics.batch.ray(above, [0, 0, -1], normal=True)
    assert (geom == simulation.physics.model.geom("table").id).all()
    np.testing.assert_allclose(truth["normal"], normal, atol=1e-5)
    assert (1 - drop).min() > 0.03  # clear of the floor

    scene = simulation.camera().scene
    drawn = scene.geoms_named("dirt")
    np.testing.assert_allclose(scene.batch.geom_xpos[:, drawn, 2], 1 - drop, atol=1e-6)
    np.testing.assert_allclose(scene.batch.geom_xmat[:, drawn, 2::3], normal, atol=1e-5)


def test_the_constraint_turns_with_the_surface():
    env = gym.make(CURVED)
    observation, _ = env.reset(seed=0)
    expert, rows, velocities = guiderail.expert(env), [], []
    for step in range(120):
        observation, *_ = env.step(expert.predict(observation)[0])
        if step >= 30:
            rows.extend(env.unwrapped.constraint()[0])
            velocities.append(observation[Wiping.STATE["tool_velocity"]])
    through = np.vecdot(rows, velocities)
    assert np.sqrt(np.mean(through**2)) < 0.03 * np.linalg.norm(velocities, axis=1).mean()
    assert np.degrees(np.arccos((np.array(rows) @ np.transpose(rows)).min())) > 30


@pytest.mark.parametrize("ridge", [0, 1])
def test_the_shifted_split_is_more_curved_than_any_standard_one(ridge):
    radii = {}
    for split in ("standard", "shifted"):
        envs = gym.make_vec(CURVED, 100, split=split)
        envs.reset(seed=0, options={"ridge": ridge})
        radii[split] = envs.truth()["radius"]
    assert radii["shifted"].max() < radii["standard"].min()
