"""Demonstrations with lasting errors, noisy readings and hesitations."""

import numpy as np
import pytest
import torch

import guiderail
from guiderail.agents.switching import SwitchingDensityNetwork, describe, learn_switching
from guiderail.agents.switching.clipping import law_limits
from guiderail.agents.switching.shrinkage import shrunk
from guiderail.agents.switching.steps import as_steps
from guiderail.agents.switching.stillness import hesitations
from guiderail.envs.suitcase import GAINS, Suitcase

GAIN = np.array([6.0, 3.0])


def regulated(seed, episodes=10, steps=120):
    """A mass is brought to rest by one law, whose error lasts. Its speed is read with noise."""
    rng = np.random.default_rng(seed)
    state, error = rng.normal(0, 0.3, (episodes, 2)), rng.normal(0, 0.2, episodes)
    states, actions = [], []
    for _ in range(steps):
        error = 0.85 * error + rng.normal(0, 0.2 * np.sqrt(1 - 0.85**2), episodes)
        states.append(state + rng.normal(0, (0.001, 0.03), state.shape))
        actions.append(error - state @ GAIN)
        speed = state[:, 1] + 0.05 * actions[-1]
        state = np.column_stack([state[:, 0] + 0.05 * speed, speed])
    return np.swapaxes(states, 0, 1), np.transpose(actions)[..., None]


@pytest.mark.slow
def test_gains_are_unbiased_where_least_squares_is_not_and_their_intervals_hold():
    found, plain, held = [], [], []
    for seed in range(20):
        states, actions = regulated(seed)
        network = learn_switching(states, actions, modes=1)
        found.append(network.gains()["P"].ravel())
        plain.append(-np.linalg.lstsq(states.reshape(-1, 2), actions.ravel())[0])
        low, high = network.gain_intervals()["P"].reshape(2, 2)
        held.append((low <= GAIN) & (high >= GAIN))
    assert np.abs(np.mean(plain, axis=0) / GAIN - 1).max() > 0.2
    np.testing.assert_allclose(np.mean(found, axis=0), GAIN, rtol=0.04)
    assert np.mean(held) >= 0.85


@pytest.mark.slow
def test_one_noisy_law_is_one_mode():
    assert learn_switching(*regulated(0), updates=400).design.modes == 1


@pytest.mark.slow
@pytest.mark.parametrize("reading_noise", [0.0, 0.001])
def test_the_suitcases_gains_bear_noise(reading_noise, tmp_path):
    rng, layout = np.random.default_rng(0), Suitcase.STATE
    episodes = guiderail.demonstrations("suitcase", 20, seed=1001)
    seen = [rng.normal(each.observations[:-1], reading_noise) for each in episodes]
    network = learn_switching(
        [each[:, layout["joint_angles"]] for each in seen],
        [rng.normal(1.5 * each.actions, 0.03).clip(-1.5, 1.5) for each in episodes],
        [each[:, layout.columns(("to_handle", "lid_angle"))] for each in seen],
        context=[each[[0] * len(each), layout["case_pose"]] for each in seen],
        law="PID",
        period=Suitcase.CONTROL_PERIOD,
        diagonal=True,
        updates=900,
    )
    assert network.design.modes == 2

    def by_joint(terms):
        return np.stack([each.diagonal(0, -2, -1) for each in terms.values()], axis=-2)

    low, high = by_joint(network.gain_intervals())
    assert ((low <= GAINS) & (high >= GAINS)).mean() >= 0.9
    if not reading_noise:
        off = np.abs(by_joint(network.gains())[:, 0] / GAINS[:, 0] - 1) > 0.15
        off[1, [2, 4]] = False
        assert not off.any()
    # Joints 3 and 5 hardly move while it lifts.
    assert by_joint(network.open_gains())[1, 0, [1, 2, 4]].tolist() == [False, True, True]
    network.save(tmp_path / "network.npz")
    assert "The data leave open Kp on" in describe(
        SwitchingDensityNetwork.load(tmp_path / "network.npz")
    )


def test_a_hesitation_is_told_from_a_law_that_rests():
    states = np.sin(np.linspace(0, 40, 600))[:, None]
    actions = np.where(states > 0.8, 0.0, 2 - states)
    paused = np.isin(np.arange(600), [*range(50, 55), *range(240, 244)])
    actions[paused] = 0
    steps = as_steps([states], [actions], None, None, 0)
    assert hesitations(steps, torch.zeros(600, dtype=torch.bool)).tolist() == paused.tolist()


def test_an_error_after_the_clip_is_told_from_one_before_it():
    rng, limits = np.random.default_rng(0), torch.tensor([[-1.0], [1.0]])
    asked, error = rng.normal(0, 2, (500, 1)), rng.normal(0, 0.05, (500, 1))
    before, after = (torch.tensor(each + error).clamp(-1, 1) for each in (asked, asked.clip(-1, 1)))
    assert law_limits(before, limits).isinf().all()
    assert law_limits(after, limits).equal(limits)


def test_shrinkage_moves_only_what_is_in_doubt():
    weights = torch.tensor([[0.0, 1.0], [0.0, 1.2], [0.0, 0.8], [0.0, 9.0]]).double()
    covariance = torch.tensor([[1, 1e-6]] * 3 + [[1, 100.0]]).double().diag_embed()
    pooled, sparse = (shrunk(weights, covariance, torch.ones(4, 1), each) for each in (True, False))
    assert pooled[:, 1].tolist() == pytest.approx([1, 1.2, 0.8, 1], abs=0.01)
    assert sparse[:, 1].tolist() == pytest.approx([1, 1.2, 0.8, 0], abs=0.01)
