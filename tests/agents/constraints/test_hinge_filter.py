"""The hinge filter, on lids that SciPy turns."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import guiderail
from guiderail.agents import agent_class
from guiderail.agents.constraints import HingeFilter
from guiderail.agents.core.problem import problem_for
from guiderail.tasks import TASKS

COUNT, STEPS = 200, 60


def lifted(slide, delay):
    """The true hinges, and their estimates after a lift with so many metres of sliding."""
    rng, hinges = np.random.default_rng(0), HingeFilter(COUNT)
    turn, length = rng.uniform(0, 2 * np.pi, COUNT), rng.uniform(0.1, 0.26, COUNT)
    towards = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
    point = length[:, None] * towards + np.outer(rng.normal(0.02, 0.008, COUNT), (0, 0, 1))
    axis, angles = np.cross((0, 0, 1), towards), np.linspace(0, 0.9, STEPS)
    for step, angle in enumerate(angles):
        on_lid = slide * np.array([np.sin(step / 3), np.cos(step / 3), 0])
        places = point + Rotation.from_rotvec(angle * axis).apply(on_lid - point)
        read = np.full(COUNT, angles[max(step - delay, 0)])
        hinges.update(places + rng.normal(0, 0.0015, places.shape), read, np.ones(COUNT, bool))
    return point, axis, hinges.estimate()


@pytest.mark.parametrize("delay", [0, 2])
def test_it_finds_any_level_hinge_under_an_unknown_delay_and_its_intervals_hold(delay):
    point, axis, found = lifted(0.03, delay)
    off = np.arccos(np.vecdot(axis, found.axis).clip(-1, 1))
    assert np.median(off) < np.radians(2)
    assert np.mean(off < 2 * found.direction_spread + np.radians(1)) > 0.9
    errors = np.linalg.norm(found.point[:, :2], axis=1) - np.linalg.norm(point[:, :2], axis=1)
    assert np.median(np.abs(errors)) < 0.005
    assert np.mean(np.abs(errors) < 2 * found.length_spread) > 0.9
    turned = Rotation.from_rotvec(0.5 * found.axis).apply(-found.point)
    np.testing.assert_allclose(
        found.touching(np.full(COUNT, 0.5)), found.point + turned, atol=1e-12
    )


def test_it_knows_that_it_knows_nothing_before_a_touch_and_after_a_reset():
    hinges = HingeFilter(2)
    for step in range(20):
        angle = np.full(2, step / 30)
        places = np.column_stack([0.2 * (1 - np.cos(angle)), 0 * angle, 0.2 * np.sin(angle)])
        hinges.update(places, angle, np.array([True, False]))
    assert (hinges.estimate().direction_spread > 3).tolist() == [False, True]
    hinges.reset(np.array([True, False]))
    assert (hinges.estimate().direction_spread > 3).all()


@pytest.mark.slow
def test_the_follower_opens_a_case_whichever_side_its_hinge_is_on():
    agent = agent_class("hinge-follower", "suitcase-hard")(problem_for(TASKS["suitcase-hard"], 0))
    scores = guiderail.evaluate(agent, "suitcase-hard", 24, seed=77)
    assert scores["safe_success"].mean() > 0.9
    assert scores["structure_skill"].mean() > 0.8
