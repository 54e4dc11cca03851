"""Noisy demonstrations err and hesitate as their `Imperfection` says, and still recover."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail import Expert, Imperfection
from guiderail.tasks import TASKS


def actions_of(imperfection, quality="noisy", wanted=0.25):
    """(episodes, steps), where the expert always wants the same."""
    steady = Expert(lambda env: np.full((env.size, 1), wanted, np.float32))
    task = replace(TASKS["pendulum"], expert=steady, imperfection=imperfection)
    return np.array([e.actions[:, 0] for e in guiderail.demonstrations(task, 120, quality=quality)])


def test_errors_are_an_ornstein_uhlenbeck_process():
    errors = actions_of(Imperfection(error=0.1, correlation_time=0.5, pause_every=np.inf)) - 0.25
    assert (errors[:, 0].std(), errors.std()) == pytest.approx((0.1, 0.1), rel=0.15)
    after_half_a_second = np.corrcoef(errors[:, 10:].ravel(), errors[:, :-10].ravel())[0, 1]
    assert after_half_a_second == pytest.approx(np.exp(-1), abs=0.06)


def test_hesitations_come_and_last_as_stated():
    pausing = actions_of(Imperfection(error=0, pause_every=2.0, pause_length=0.25)) == 0
    starts = np.count_nonzero(np.diff(pausing.astype(int), prepend=0) == 1)
    assert 0.05 * pausing.sum() / starts == pytest.approx(0.25, rel=0.15)
    assert 0.05 * (~pausing).sum() / starts == pytest.approx(2.0, rel=0.15)
    held = actions_of(Imperfection(error=0.1, pause_every=2.0, pause_length=0.25, holds=True))
    np.testing.assert_array_equal(np.diff(held) == 0, pausing[:, 1:])


def test_mixed_episodes_are_flawless_noisy_or_three_times_as_noisy():
    flaws = Imperfection(error=0.05, correlation_time=0.01, pause_every=np.inf)
    levels = np.rint(actions_of(flaws, "mixed").std(axis=1) / 0.05)
    np.testing.assert_allclose([np.mean(levels == k) for k in (0, 1, 3)], 1 / 3, atol=0.12)


@pytest.mark.parametrize("name", ["wipe-hard", "go-to-pose"])
def test_they_replay_do_not_depend_on_their_batch_and_differ_from_the_experts(name):
    task = TASKS[name].with_options(obs_mode="state")
    noisy = guiderail.demonstrations(task, 8, quality="noisy")
    alone = guiderail.demonstrations(replace(task, batch=1), 8, quality="noisy")
    flawless = guiderail.demonstrations(task, 8, quality="expert")
    np.testing.assert_equal([e.actions for e in noisy], [e.actions for e in alone])
    assert any(
        not np.array_equal(a.actions, b.actions) for a, b in zip(noisy, flawless, strict=True)
    )
    env = gym.make(task.env_id)
    env.reset(seed=noisy[0].seed)
    seen = [env.step(action)[0] for action in noisy[0].actions]
    np.testing.assert_array_equal(seen, noisy[0].observations[1:])


def test_a_task_chooses_the_quality_unless_one_is_named():
    for name, quality in (("pendulum", "expert"), ("pendulum-hard", "noisy")):
        usual, named = (guiderail.demonstrations(name, 1, quality=q)[0] for q in (None, quality))
        np.testing.assert_array_equal(usual.actions, named.actions)
    with pytest.raises(ValueError, match="choose from expert, noisy, mixed"):
        guiderail.demonstrations("pendulum", 1, quality="human")
