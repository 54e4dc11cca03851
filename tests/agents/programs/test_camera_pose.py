"""Finding the camera and the light, against the offsets and gains that drew the pictures."""

import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.agents.programs import Rig
from guiderail.agents.programs.camera_pose import align, centre_on_objects, locate_by_arm

pytestmark = pytest.mark.slow


def test_objects_are_placed_within_a_centimetre_after_the_camera_and_the_light_change():
    env, nominal = gym.make("guiderail/InspectHard-v0", obs_mode="pixels"), Rig.of_inspect()

    def scene(seed):
        """Its first picture, its light, and how far off a rig puts its objects."""
        image = env.reset(seed=seed)[0]["image"]
        drawn, places = (
            env.unwrapped.simulation._conditions.appearance,
            env.unwrapped.truth()["places"],
        )
        true = nominal.moved(np.array(nominal.camera_axes) @ drawn.offsets[0])
        pixels = true.pixels(places, image.shape)

        def error(rig):
            return np.linalg.norm(rig.on_table(pixels, image.shape) - places, axis=1).mean()

        return image, drawn.gains[0].copy(), error

    [shown] = guiderail.demonstrations("inspect-hard", 1, seed=1001, max_episode_steps=200)
    images, angles = (shown.observations[key][::6] for key in ("image", "proprioception"))
    (_, light, error), still = scene(shown.seed), np.median(images, axis=0)
    by_arm = locate_by_arm(nominal, images, angles)
    rig = centre_on_objects(by_arm, still, shown.truth["places"][0])[0]
    assert error(rig) < 0.005 < 0.03 < error(nominal)
    assert error(by_arm) < 0.02

    errors = []
    for image, now, error in map(scene, range(10)):
        moved, gains = align(rig, still, image)
        np.testing.assert_allclose(gains, now / light, rtol=0.04)
        errors.append(error(moved))
    assert np.mean(errors) < 0.01
