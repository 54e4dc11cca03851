"""The sponge touches the quadric that `truth()` describes, and the picture shows that quadric."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.optimize import minimize

import guiderail
from guiderail.envs.wipe.base import CENTRE, SPOTS, Wiping
from guiderail.envs.wipe.dirt import SPONGE_RADIUS

HARD = "guiderail/WipeHard-v0"


def height(truth, place):
    def fall(p):
        return (p - truth["summit"]) @ truth["curvature"] @ (p - truth["summit"]) / 2

    return truth["height"] + fall(CENTRE) - fall(place)


def normal(truth, place):
    slopes = [
        (height(truth, place + d) - height(truth, place - d)) / 2e-6 for d in 1e-6 * np.eye(2)
    ]
    return np.r_[np.negative(slopes), 1] / np.hypot(1, np.hypot(*slopes))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("control", ["tool", "joint"])
def test_the_sponge_slides_a_radius_from_the_surface_and_is_pushed_along_its_normal(seed, control):
    env = gym.make(HARD, sensors=None, control=control)
    observation, _ = env.reset(seed=seed)
    truth, expert, touched = env.unwrapped.truth(), guiderail.expert(env), 0
    spots = observation[Wiping.STATE["dirt_positions"]].reshape(SPOTS, 2).astype(float)
    np.testing.assert_allclose(truth["normal"], [normal(truth, each) for each in spots], atol=1e-5)
    for step in range(90):
        observation, *_ = env.step(expert.predict(observation)[0])
        if step % 10 or env.unwrapped.simulation.force[0] < 1:
            continue
        tool = observation[Wiping.STATE["tool_position"]].astype(float)
        nearest = minimize(
            lambda p, tool=tool: 1e4 * np.sum((np.r_[p, height(truth, p)] - tool) ** 2), tool[:2]
        )
        assert -0.003 < np.sqrt(nearest.fun) / 100 - SPONGE_RADIUS < 0
        if control == "tool":
            [row] = env.unwrapped.constraint()[0]
            np.testing.assert_allclose(row, normal(truth, nearest.x), atol=0.01)
        touched += 1
    assert touched >= 6


def test_all_five_shapes_come_with_their_summits_anywhere_and_the_shifted_ones_are_more_curved():
    def drawn(split):
        envs = gym.make_vec(HARD, 400, split=split)
        envs.reset(seed=0)
        return envs.truth()

    standard, shifted = drawn("standard"), drawn("shifted")
    curvatures, more = (np.linalg.eigvalsh(each["curvature"]) for each in (standard, shifted))
    kinds, counts = np.unique(
        np.sign(curvatures) * (abs(curvatures) > 0.4), axis=0, return_counts=True
    )
    assert kinds.tolist() == [[-1, -1], [-1, 0], [-1, 1], [0, 1], [1, 1]]
    assert counts.min() > 25
    assert abs(curvatures).max() <= abs(more).max(axis=1).min()
    assert (np.ptp(standard["summit"], axis=0) > (0.24, 0.34)).all()
    assert np.degrees(np.arccos(shifted["normal"][..., 2].min())) < 31


def test_the_drawn_sheet_is_the_surface():
    env = gym.make(HARD)
    env.reset(seed=1)
    scene, truth = env.unwrapped.simulation.camera().scene, env.unwrapped.truth()
    tiles = scene.geoms_named("tile")
    tops = scene.batch.geom_xpos[0, tiles] + 0.004 * scene.batch.geom_xmat[0, tiles, 2::3]
    np.testing.assert_allclose(tops[:, 2], [height(truth, top[:2]) for top in tops], atol=4e-4)


def test_a_surface_that_is_too_steep_is_refused():
    steep = {"curvature": 2.5, "curvature_ratio": 1.0, "summit": (0.37, -0.19)}
    with pytest.raises(ValueError, match="slope under the dirt is over"):
        gym.make(HARD, parameters=steep).reset(seed=0)
