import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.envs.liquid import LIQUIDS
from guiderail.tasks.liquids.probing import PROBE_STEPS
from guiderail.tasks.liquids.scores import SCORES, log10_viscosity_error
from guiderail.tasks.liquids.task import POUR, POUR_HARD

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


@pytest.mark.parametrize("options", [{}, {"liquid": "water"}])
def test_the_hard_task_offers_a_stir_and_no_trial_pour(options):
    task, spaces = POUR_HARD.with_options(**options), []
    next(task.groups(Idle(lambda probe: spaces.append(probe.action_space)), [0]))
    assert [space.shape for space in spaces] == [(2,)]
    with pytest.raises(ValueError, match=r"probe for pour-hard 'pour'; choose from stir$"):
        next(task.groups(Idle(spaces.append, "pour"), [0]))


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


@pytest.mark.parametrize(("split", "low", "high"), [("standard", 0.02, 3), ("shifted", 3, 6)])
def test_the_hard_task_draws_a_liquid_from_the_split_for_every_two_episodes(split, low, high):
    groups = list(POUR_HARD.with_options(split=split, particles=200).groups(None, range(59)))
    assert [i for group in groups for i in range(59)[group.episodes]] == list(range(59))
    liquids = [group.options["liquid"] for group in groups]
    assert len(set(liquids)) == 30
    assert all(low <= liquid.viscosity <= high for liquid in liquids)
    assert 8 <= sum(liquid.yield_stress > 0 for liquid in liquids) <= 22


def test_a_range_that_a_user_sets_draws_the_liquid_of_a_probe_and_of_its_episodes():
    task = POUR_HARD.with_options(parameters={"viscosity": (7, 8), "depth": 0.05}, particles=200)
    [group] = task.groups(None, [0, 1])
    envs = gym.make_vec(task.env_id, 2, **group.options)
    envs.reset(seed=[5, 6])
    assert 7 <= group.options["liquid"].viscosity <= 8
    np.testing.assert_array_equal(envs.truth()["viscosity"], group.options["liquid"].viscosity)
    np.testing.assert_array_equal(envs.truth()["depth"], 0.05)


def test_water_is_scored_by_how_it_flows_and_viscosity_stands_in():
    class Believer(Idle):
        def estimate(self):
            return {"viscosity": np.array([0.05])}

    options = {"liquid": "water", "particles": 1500, "max_episode_steps": 1}
    scores = guiderail.evaluate(Believer(lambda _: None), POUR.env_id, 1, **options)
    assert scores["log10_viscosity_error"] == pytest.approx(1.7, abs=0.01)
    assert scores["log10_effective_viscosity_error"] < 0.01


def test_an_interval_pays_for_its_coverage_with_its_width():
    intervals = [(0.1, 1), (0.5, 5), (1e-3, 10), (0, np.inf), (1, 0.1), (np.nan, 1)]
    sides = {"viscosity_interval": np.array(intervals)}, {"effective_viscosity": np.full(6, 0.3)}
    np.testing.assert_array_equal(SCORES["viscosity_coverage"].measure(*sides), [1, 0, 1, 1, 0, 0])
    np.testing.assert_allclose(
        SCORES["log10_interval_width"].measure(*sides), [1, 1, 4, 10, 10, 10]
    )
