import numpy as np
import pytest
import torch
from scipy import optimize, stats

from guiderail.agents.switching import (
    Controller,
    SwitchingDensityNetwork,
    describe,
    learn_switching,
)
from guiderail.agents.switching.steps import as_steps

pytestmark = pytest.mark.slow


QUICK = {"updates": 400}


def pairing(network, data):
    """For each true law, the learned one with the nearest gains."""
    gains = network.gains()["P"]
    return np.abs(gains - data.gains[:, None]).max(axis=(2, 3)).argmin(axis=1)


@pytest.fixture(scope="module")
def fetched(make):
    data = make.errand(0)
    options = {"law": "PID", "period": data.period, "window": data.window, "diagonal": True}
    network = learn_switching(
        data.states, data.actions, data.seen, context=data.targets, **options, **QUICK
    )
    return data, network


@pytest.mark.parametrize(
    ("seed", "options", "tolerance"),
    [
        (0, {}, 1e-5),
        (1, {"limit": 4.0}, 0.02),
        (2, {"noise": 0.3}, 0.1),
        (3, {"noise": 0.2, "tails": 3}, 0.25),
    ],
)
def test_it_finds_how_many_laws_their_gains_and_goals_and_where(make, seed, options, tolerance):
    data = make.zones(seed, **options)
    network = learn_switching(data.states, data.actions, **QUICK)
    assert network.design.modes == 3
    pairs = pairing(network, data)
    np.testing.assert_allclose(network.gains()["P"][pairs], data.gains, atol=tolerance)
    np.testing.assert_allclose(network.goals()[pairs], data.goals, atol=2 * tolerance)
    modes = Controller(network)(data.states)[1]
    assert (modes == pairs[data.modes]).mean() > 0.97


@pytest.mark.parametrize("slope", [0.0, 1.5])
def test_heavy_tailed_noise_is_not_taken_for_modes(slope):
    rng = np.random.default_rng(0)
    states = rng.normal(size=(4, 150, 2))
    actions = slope * states[..., :1] + 0.3 * rng.standard_t(2, (4, 150, 1))
    assert learn_switching(states, actions, **QUICK).design.modes == 1


def test_a_clipped_law_is_scipys_censored_regression():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    u = (3 * (0.2 - x) + rng.normal(size=400)).clip(-1, 2)

    def loss(guess):
        normal = stats.norm(guess[0] * (guess[1] - x), guess[2])
        censored = np.where(u == 2, normal.logsf(u), normal.logcdf(u))
        return -np.where((u == -1) | (u == 2), censored, normal.logpdf(u)).sum()

    best = optimize.minimize(loss, [3, 0.2, 1])
    network = learn_switching([x[:, None]], [u[:, None]], modes=1)
    found = [network.gains()["P"].item(), network.goals().item(), network.noise.item()]
    assert found == pytest.approx(best.x, abs=0.04)  # it gives outliers less weight
    width = np.ptp(network.gain_intervals()["P"])
    assert width == pytest.approx(2 * 1.96 * np.sqrt(best.hess_inv[0, 0]), rel=0.3)
    steps = as_steps([x[:, None]], [u[:, None]], None, None, 0)
    total = network.log_likelihood(*steps.inputs, steps.actions).sum().item()
    assert total == pytest.approx(-loss(found))


def test_pid_gains_and_moving_goals_are_recovered(fetched):
    data, network = fetched
    gains = np.stack([each.diagonal(0, 1, 2) for each in network.gains().values()], axis=1)
    np.testing.assert_allclose(gains, data.gains, atol=2e-3)
    expected = [[[1.2, 1.9], [0, 0]], [[1.7, 1.1], [0, 0]]]
    np.testing.assert_allclose(network.goals([[1.2, 1.9], [1.7, 1.1]]), expected, atol=1e-3)


def test_the_controller_repeats_unseen_demonstrations_one_after_another(make, fetched):
    controller, unseen = Controller(fetched[1]), make.errand(1, episodes=2)
    for *inputs, actions in zip(
        unseen.states, unseen.seen, unseen.targets, unseen.actions, strict=True
    ):
        steps = enumerate(zip(*inputs, strict=True))
        chosen = [controller(*step, starting=t == 0)[0] for t, step in steps]
        np.testing.assert_allclose(chosen, actions, atol=5e-3)


def test_the_description_gives_laws_conditions_and_transitions(fetched):
    lines = describe(fetched[1], ["x", "y"], observations=["holding", "x", "y"]).splitlines()
    assert lines[3].startswith("Mode 0, ")
    assert lines[3].endswith("with holding 0")
    table = [line.split() for line in lines[4:8]]
    assert table == [["x", "y"], ["Kp", "2", "1.2"], ["Ki", "0.6", "0.3"], ["Kd", "0.2", "0.4"]]
    assert lines[-1] == "Transitions: start → 0 (12×), 0 → 1 (12×)"
    with pytest.raises(ValueError, match="expected 2 name"):
        describe(fetched[1], ["x"])


def test_a_saved_network_loads_whole(fetched, tmp_path):
    data, network = fetched
    network.save(tmp_path / "network.npz")
    loaded = SwitchingDensityNetwork.load(tmp_path / "network.npz")
    assert describe(loaded) == describe(network)
    inputs = data.states[0], data.seen[0], data.targets[0]
    np.testing.assert_array_equal(Controller(loaded)(*inputs)[0], Controller(network)(*inputs)[0])


def test_a_thermostat_reads_as_two_constants():
    warmth = np.random.default_rng(0).uniform(15, 25, (2, 150, 1))
    network = learn_switching(warmth, warmth < 20, **QUICK)
    assert np.isnan(network.goals()).all()
    assert sorted(network.feedforward()[:, 0]) == pytest.approx([0, 1], abs=1e-6)
    assert "and it adds 1 to u0" in describe(network)


def test_units_and_origins_do_not_matter(make):
    data = make.zones(0, episodes=2)
    network = learn_switching(1e5 + 1e-2 * data.states, 1e6 * data.actions, modes=3, **QUICK)
    data.gains *= 1e8
    pairs = pairing(network, data)
    np.testing.assert_allclose(network.gains()["P"][pairs], data.gains, atol=1e4)
    np.testing.assert_allclose(network.goals()[pairs], 1e5 + 1e-2 * data.goals, rtol=0, atol=1e-6)


def test_gumbel_training_solves_an_easy_problem():
    x = np.random.default_rng(0).normal(size=(2, 200, 1))
    actions = np.where(x > 0, 2 * (2 - x), 0.5 * (-6 - x))
    network = learn_switching(x, actions, modes=2, training="gumbel", updates=400)
    np.testing.assert_allclose(np.sort(network.gains()["P"].ravel()), [0.5, 2], atol=0.1)


def test_the_seed_decides_and_torchs_own_generator_is_left_alone(make):
    data, before = make.zones(0, episodes=1), torch.get_rng_state()
    first, second = (learn_switching(data.states, data.actions, modes=2, updates=5) for _ in "ab")
    np.testing.assert_equal(first.arrays(), second.arrays())
    assert torch.equal(before, torch.get_rng_state())


def lights(seed):
    """Under a green spot, go to it; under a red one, go home."""
    rng, grid = np.random.default_rng(seed), np.linspace(-1, 1, 12)
    states, spots = rng.uniform(-1, 1, (1, 300, 2)), rng.uniform(-0.6, 0.6, (1, 300, 2))
    red = rng.random((1, 300, 1)) < 0.4
    rows, columns = (grid - spots[..., axis, None] for axis in (0, 1))
    glow = 255 * np.exp(-(rows[..., None] ** 2 + columns[..., None, :] ** 2) / 0.05)
    images = (glow[..., None] * np.where(red, [1, 0], [0, 1])[:, :, None, None]).astype(np.uint8)
    return states, np.where(red, -0.5 * states, 2 * (spots - states)), images


def test_the_gate_and_the_goals_can_read_images():
    states, actions, images = lights(0)
    network = learn_switching(states, actions, images, context=images, modes=2, updates=200)
    states, actions, images = lights(1)
    assert np.abs(Controller(network)(states, images, images)[0] - actions).mean() < 0.02


ONES = np.ones((30, 2))
SPOILED = np.where(np.arange(30)[:, None] == 7, np.nan, ONES)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"states": [ONES, ONES[:20]]}, r"states\[1\] has 20 steps, but actions\[1\] has 30"),
        ({"actions": [ONES[1:], ONES[1:]]}, "drop the last one"),
        ({"context": [ONES]}, "context holds 1 demonstrations, but actions holds 2"),
        ({"actions": [ONES, SPOILED]}, r"actions\[1\] holds nan at step 7"),
        ({"observations": [ONES, ONES * np.inf]}, r"observations\[1\] holds inf at step 0"),
        ({"states": [ONES, ONES[:, :1]]}, r"states\[1\] has steps of shape \(1,\)"),
        ({"states": ONES}, "one such array per demonstration"),
        ({"states": [[["a", "b"]], ONES]}, "must be real numbers"),
        ({"states": [], "actions": []}, "no demonstrations"),
        ({"states": [ONES, ONES[:0]]}, r"states\[1\] is empty"),
        ({"modes": 8}, "60 steps of demonstration are too few for 8 mode"),
        ({"modes": 0}, "modes should be greater than or equal to 1"),
        ({"modes": 99}, "modes should be less than or equal to 16"),
        ({"law": "pid"}, "law should be 'P', 'PI', 'PD' or 'PID'"),
        ({"law": "PD"}, "needs the period"),
        ({"law": "PD", "period": -1}, "period should be greater than 0"),
        ({"training": "em"}, "likelihood, gumbel"),
        ({"limits": (-0.5, 0.5)}, "not within limits"),
        ({"limits": 2.0}, r"must be \(low, high\)"),
        ({"diagonal": True, "states": [ONES[:, :1]] * 2}, "as many states as actions"),
        ({"context": [np.ones((30, 100))] * 2}, "the limit is 500"),
    ],
)
def test_bad_demonstrations_and_options_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        learn_switching(**{"states": [ONES, ONES], "actions": [ONES, ONES]} | changes)


def test_the_controller_refuses_what_it_was_not_trained_on(fetched):
    controller = Controller(fetched[1])
    with pytest.raises(ValueError, match=r"context of shape \(2,\)"):
        controller([0, 0], [0, 0, 0])
    with pytest.raises(ValueError, match=r"observation of shape .* got None"):
        controller([0, 0], context=[1, 1])
    with pytest.raises(ValueError, match="state must be finite"):
        controller([0, np.nan], [0, 0, 0], [1, 1])
