import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.envs.liquid import LIQUIDS
from guiderail.tasks.liquids.probing import PROBE_STEPS
from guiderail.tasks.liquids.scores import log10_viscosity_error
from guiderail.tasks.liquids.task import POUR

pytestmark = pytest.mark.usefixtures("small_worlds")


class Idle:
    def __init__(self, handle, probe="stir"):
        self.prepare, self.probe = handle, probe

    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        return np.zeros((len(observation), 4)), None


def test_each_liquid_is_probed_once_before_its_episodes_in_no_telling_order():
    leans, orders = [], set()

    def handle(probe):
        probe.reset()
        leans.append(np.mean([probe.step(np.array([0.1, 0]))[0][4] for _ in range(10)]))

    met = {}
    for group in POUR.groups(Idle(handle), range(12)):
        met[group.options["liquid"]] = (
            range(12)[group.episodes],
            leans[-1],
            group.steps,
        )
    episodes, trails, steps = zip(*(met[liquid] for liquid in LIQUIDS.values()), strict=True)
    assert (episodes, steps, len(leans)) == (tuple(range(k, 12, 3) for k in range(3)), (10,) * 3, 3)
    assert trails[0] > trails[1] > trails[2]  # so each probe had the liquid that followed
    for seed in range(20):
        orders.add(tuple(each.episodes.start for each in POUR.groups(None, [seed] * 3)))
    assert len(orders) > 3


def test_a_probe_shows_nothing_of_the_liquid_and_its_steps_run_out():
    def handle(probe):
        assert probe.unwrapped is probe
        assert not any(isinstance(value, gym.Env) for value in vars(probe).values())
        with pytest.raises(ValueError, match="choose the liquid"):
            probe.reset(options={"viscosity": 1})
        assert probe.reset()[1] == {}
        _, reward, _, _, info = probe.step(np.zeros(2))
        assert np.isnan(reward) and info == {}
        for _ in range(PROBE_STEPS):
            probe.step(np.zeros(2))

    with pytest.raises(RuntimeError, match="400 steps"):
        guiderail.evaluate(Idle(handle), POUR.env_id, 1, particles=200)
    with pytest.raises(ValueError, match="choose from stir, pour"):
        guiderail.evaluate(Idle(handle, "shake"), POUR.env_id, 1)


def test_what_trial_pours_spill_is_reported_apart():
    def tip_out_twice(probe):
        for _ in range(2):
            probe.reset()
            for _ in range(40):
                probe.step(np.array([0, 0, 0.1, 1]))

    scores = guiderail.evaluate(
        Idle(tip_out_twice, "pour"), POUR.env_id, 2, liquid="water", max_episode_steps=5
    )
    np.testing.assert_allclose(scores["probe_spill"], [2, 2], atol=0.2)
    np.testing.assert_array_equal(scores["spill"], [0, 0])


def test_the_viscosity_error_is_in_decades_and_always_finite():
    believed = {"viscosity": np.array([1.0, 0.01, 0.0, -1.0, np.nan, np.inf])}
    errors = log10_viscosity_error(believed, {"viscosity": np.full(6, 0.1)})
    np.testing.assert_allclose(errors, [1, 1, 10, 10, 10, 10])
