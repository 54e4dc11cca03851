"""A small model, trained once, on scenes that it has not seen."""

import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.agents import agent_class
from guiderail.agents import relations as r
from guiderail.agents.core.problem import problem_for
from guiderail.agents.core.training import Demonstration, Use
from guiderail.bench.running.counter import BudgetCounter, BudgetError
from guiderail.bench.running.restricted import RestrictedTraining
from guiderail.envs.arrange.environment import DEPTH_STEP, NEAREST_DEPTH
from guiderail.tasks import TASKS

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("relations")]
ID, OPTIONS = "guiderail/Arrange-v0", {**TASKS["arrange"].env_options, "threads": 1}


@pytest.fixture(scope="module")
def learned():
    return r.learn_relations(r.labelled_scenes(range(700), **OPTIONS), updates=900)


def test_what_moves_is_found(learned):
    videos = guiderail.demonstrations(ID, 4, plan="on-off", **OPTIONS)
    right = [r.what_moves(learned.perceive(f.observations)) == f.truth["moved"][1:] for f in videos]
    assert np.concatenate(right).mean() > 0.9


def test_a_plan_is_read_and_carried_out_in_new_scenes(learned, tmp_path):
    options = OPTIONS | {"plan": "put yellow in cyan"}
    locator = r.learn_locator(learned, gym.make_vec(ID, 50, **OPTIONS), 1500, updates=400)
    shown = guiderail.demonstrations(ID, 5, **options)
    r.Arranger.shown(learned, locator, shown).save(tmp_path / "arranger.npz")
    arranger = r.Arranger.load(tmp_path / "arranger.npz")
    assert str(arranger) == "put yellow in cyan"
    scores = guiderail.evaluate(arranger, ID, 20, max_episode_steps=25, **options)
    assert scores["safe_success"].mean() >= 0.8

    others = guiderail.demonstrations(ID, 3, **OPTIONS)
    assert "share no plan" in str(r.infer_plan(learned, shown + others))


def test_a_depth_cameras_metres_and_holes_change_little(learned):
    scenes = r.labelled_scenes(range(5000, 5020), **OPTIONS)["observations"]
    metres = NEAREST_DEPTH + DEPTH_STEP * scenes["depth"][..., 0].astype(float)
    metres[:, ::9, ::9], metres[:, 4::9, 4::9] = np.nan, 0
    theirs = {"image": scenes["image"], "depth": metres, "masks": scenes["masks"] > 0}
    assert np.mean(learned.perceive(theirs).labels == learned.perceive(scenes).labels) > 0.98
    with pytest.raises(ValueError, match="must be metres"):
        learned.perceive(theirs | {"depth": scenes["depth"].astype(np.uint16)})
    with pytest.raises(ValueError, match='obs_mode="pixels"'):
        r.infer_plan(learned, guiderail.demonstrations(ID, 1))


def test_places_are_a_linear_map_of_the_true_ones():
    envs = gym.make_vec(ID, 60, **OPTIONS)
    scenes, _ = envs.reset(seed=0, options={"shapes": [1] * 5, "sizes": [0] * 5})
    places, true = r.views_of(scenes).places.reshape(-1, 3), envs.truth()["poses"].reshape(-1, 4)
    inputs = np.c_[places, np.ones(len(places))]
    assert np.abs(inputs @ np.linalg.lstsq(inputs, true[:, :2])[0] - true[:, :2]).max() < 0.005


def test_labels_must_be_declared_are_counted_and_hold_no_plan_or_pose():
    def training(plan, *uses):
        task = TASKS["arrange"].quick().for_run(plan)
        return RestrictedTraining(task, 0, frozenset(uses), counter, lambda _: None)

    counter = BudgetCounter(TASKS["arrange"].quick().budget)
    with pytest.raises(BudgetError, match="uses labels"):
        training(0, Use.DEMONSTRATIONS).labelled(1)
    first, second = (training(plan, Use.LABELS).labelled(4) for plan in (0, 2))
    assert (set(first), counter.steps) == ({"observations", "concepts", "relations"}, 24)
    np.testing.assert_array_equal(first["observations"]["image"], second["observations"]["image"])
    with pytest.raises(BudgetError, match="is spent"):
        training(0, Use.LABELS).labelled(1000)


def test_the_baselines_find_each_colour_in_its_own_place():
    for episode in guiderail.demonstrations(ID, 4, **OPTIONS):
        shown = {"observations": episode.observations, "actions": episode.actions}
        encoder = agent_class("bc", "arrange")(problem_for(TASKS["arrange"], 0)).encoder
        _, actions = encoder.examples(Demonstration(**shown, rewards=None, costs=None))
        moved = episode.truth["moved"]
        colours = episode.truth["concepts"][0, moved[moved >= 0], 0]
        assert actions[:, :6].argmax(axis=1).tolist() == colours.tolist()
