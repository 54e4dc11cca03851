import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss

import guiderail
from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.agents.cutting import MediumClassifier, MovementPrimitive, assess
from guiderail.bench.running.run import fit
from guiderail.tasks.cut.task import TASK

TIMES = np.linspace(0, 1, 120)
SCOOP = np.column_stack([TIMES, np.sin(np.pi * TIMES) / 3])


def test_a_primitive_repeats_a_noisy_demonstration_without_its_noise():
    shown = SCOOP + np.random.default_rng(0).normal(0, 0.002, SCOOP.shape)
    assert np.sqrt(np.mean((MovementPrimitive.fit(shown).rollout(120) - SCOOP) ** 2)) < 0.0015


def test_a_primitive_keeps_its_shape_between_new_ends():
    primitive = MovementPrimitive.fit(SCOOP)
    moved = primitive.rollout(120, start=(2, 1), goal=(3, 1))
    np.testing.assert_allclose(moved, np.add(SCOOP, (2, 1)), atol=0.002)
    # The two ends are at one depth, which would blow up a force that scales with their distance.
    raised = primitive.rollout(120, goal=(1, 0.1))
    assert raised[-1] == pytest.approx((1, 0.1), abs=0.012)
    assert np.abs(raised - SCOOP).max() < 0.1


def readings(rng, shares):
    """Two joints feel a force along the heading, between a pulp's toughness and a peel's."""
    count = len(shares)
    pulp, peel, headings = rng.uniform((2, 10, -0.7), (4, 14, 0.7), (count, 3)).T
    force = pulp + shares * (peel - pulp)
    torques = force[:, None] * np.column_stack([np.cos(headings), np.sin(headings)])
    return torques + rng.normal(0, 0.2, (count, 2)), headings


def test_a_classifier_of_pure_readings_is_calibrated_on_mixed_ones():
    rng, pure = np.random.default_rng(0), np.arange(600) % 2
    classifier = MediumClassifier.fit(*readings(rng, pure), pure == 1)
    shares = rng.random(5000)
    found = assess(classifier.probability(*readings(rng, shares)), shares > 0.5)
    assert found.accuracy > 0.92
    assert found.calibration_error < 0.02


def test_holding_out_by_cut_is_not_fooled_by_what_a_cuts_readings_share():
    rng, cuts = np.random.default_rng(0), np.arange(30).repeat(10)
    torques, labels = rng.normal(size=(30, 40))[cuts], cuts % 2 == 0
    by_cut = MediumClassifier.held_out(torques, 0 * cuts, labels, cuts)
    by_reading = MediumClassifier.held_out(torques, 0 * cuts, labels, np.arange(300))
    assert by_cut.accuracy < 0.75 < 0.95 < by_reading.accuracy


def test_an_assessment_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    believed = rng.random(500)
    labels = rng.random(500) < believed**2
    found = assess(believed, labels)
    assert found.brier == pytest.approx(brier_score_loss(labels, believed))
    np.testing.assert_allclose(
        found.reliability[:, 1::-1].T, calibration_curve(labels, believed, n_bins=10)
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: MovementPrimitive.fit(SCOOP[:10]), "more than bases"),
        (lambda: MovementPrimitive.fit(SCOOP * np.nan), "finite"),
        (lambda: MediumClassifier.fit(SCOOP, TIMES, TIMES > 2), "some of each"),
        (lambda: MediumClassifier.fit(SCOOP, TIMES[1:], TIMES > 0.5), "headings"),
        (lambda: MediumClassifier.fit(SCOOP * np.nan, TIMES, TIMES > 0.5), "finite"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_the_edge_follower_meets_its_targets_without_the_truth():
    agent = agent_class("edge-follower", "cut")(problem_for(TASK, 7))
    fit(agent, TASK)
    usual, shifted = (
        guiderail.evaluate(agent, TASK.env_id, 60, seed=7, split=split)
        for split in ("standard", "shifted")
    )
    assert "true state" not in agent.uses
    assert usual["safe_success"].mean() >= 0.9
    assert shifted["safe_success"].mean() >= 0.75
    assert usual["boundary_error_mm"].mean() <= 1.5


def test_the_edge_follower_measures_a_delay_and_bears_it_in_softer_fruit():
    agent = agent_class("edge-follower", "cut")(problem_for(TASK, 7))
    fit(agent, TASK)
    changes = {"sensors": {"joint_torques": {"delay": 4}}, "parameters": {"firmness": 0.5}}
    scores = guiderail.evaluate(agent, TASK.env_id, 20, seed=7, **changes)
    assert scores["safe_success"].mean() >= 0.8
    assert "200 ms late" in agent.explain()
