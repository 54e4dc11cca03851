import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.envs.arrange.environment import DEPTH_STEP, NEAREST_DEPTH
from guiderail.envs.arrange.hand import Move
from guiderail.envs.arrange.labelled import labelled_scenes
from guiderail.envs.arrange.plans import MOTIONS, in_words, plan_of
from guiderail.envs.arrange.scenes import MIDDLE
from guiderail.envs.arranging.words import BOWL, CONCEPTS, CUBE, CUP, RELATIONS, WORDS
from guiderail.tasks.arrange.display import steps_of
from guiderail.tasks.arrange.scores import plan_error, word_f1

ID = "guiderail/Arrange-v0"
SIDE = 0.054  # of a big cube
PLACES = [(-0.2, -0.1), (0, -0.1), (0.2, -0.1), (-0.2, 0.12), (0, 0.12), (0.2, 0.12)]


@pytest.fixture
def env():
    """Big cubes that are blue, red and green, a bowl and a cup, in that order."""
    env = gym.make(ID).unwrapped
    shapes = [CUBE, CUBE, CUBE, BOWL, CUP]
    pins = {"shapes": shapes, "sizes": [1] * 5, "slots": range(5), "headings": [0] * 5}
    env.reset(seed=0, options=pins | {"places": PLACES})
    return env


def put(env, slot, x, y, z=0.0, yaw=0.0, hold=False):
    move = Move(np.array([slot]), np.array([[x, y, z, yaw]]), np.array([hold]))
    return env.step(move.actions()[0])


def words(env, subject, target):
    labels = env.truth()["relations"][subject, target]
    return {pair[int(label < 0)] for pair, label in zip(RELATIONS, labels, strict=True) if label}


@pytest.mark.parametrize(("offset", "stays"), [(0.022, True), (0.032, False)])
def test_a_cube_stays_on_another_only_with_its_middle_over_it(env, offset, stays):
    info = put(env, 0, offset, -0.1, SIDE)[4]
    assert ("on" in words(env, 0, 1), info["cost"] == 0) == (stays, stays)
    assert env.truth()["poses"][0, 2] == pytest.approx(SIDE * stays, abs=1e-3)
    assert (info["margins"]["topple"] > 0) == stays


@pytest.mark.parametrize("height", [0.01, 0.02, 0.1])
def test_the_drop_is_the_height_from_which_it_was_let_go(env, height):
    assert put(env, 0, -0.1, 0, height, hold=True)[4]["cost"] == 0
    env.step(np.zeros(10))
    assert env.truth()["poses"][0, 2] == pytest.approx(height, abs=1e-3)
    margin = put(env, 0, -0.1, 0, height)[4]["margins"]["drop"]
    # A fast landing sinks in for a moment.
    assert margin == pytest.approx(0.015 - height, abs=0.08 * height + 1e-3)


def test_the_hand_stops_on_contact(env):
    assert put(env, 0, 0, -0.1, 0)[4]["cost"] == put(env, 2, -0.2, 0.12, 0)[4]["cost"] == 0
    assert env.truth()["poses"][[0, 2], 2] == pytest.approx([SIDE, 0.005], abs=1e-3)
    assert words(env, 0, 1) == {"above", "close", "on", "out", "away"}
    assert words(env, 1, 0) == {"below", "close", "off", "out", "away"}
    assert words(env, 2, 3) >= {"in", "off", "close"}
    assert words(env, 1, 3) == {"right", "front", "far", "off", "out", "away"}


def test_taking_away_a_support_drops_its_load_and_undoes_the_step(env):
    reward = put(env, 0, 0, -0.1)[1]
    assert env.truth()["done"] == 1
    _, loss, _, _, info = put(env, 1, -0.2, -0.1)
    assert info["margins"]["drop"] == pytest.approx(0.015 - SIDE, abs=5e-3)
    assert env.truth()["done"] == 0
    assert reward + loss < 0


def test_the_order_matters_and_a_goal_must_be_let_go():
    env = gym.make(ID, plan="put blue on red, then green in cyan").unwrapped
    env.reset(seed=0, options={"slots": range(5), "places": PLACES})
    put(env, 2, *PLACES[3])
    put(env, 0, *PLACES[1], hold=True)
    assert env.truth()["done"] == 0
    assert not put(env, 0, *PLACES[1])[4]["is_success"]
    assert put(env, 2, *PLACES[3])[4]["is_success"]


@pytest.mark.parametrize(("turn", "said"), [(0, {"facing"}), (35, set()), (60, {"away"})])
def test_cups_face_when_both_fronts_point_at_the_other(turn, said):
    env = gym.make(ID, plan="turn blue to face red").unwrapped
    places = [(-0.2, -0.1), (0, -0.1), (-0.2, 0.1), (-0.03, 0.12), (0.14, 0.14), (0.28, 0.22)]
    env.reset(seed=0, options={"slots": range(5), "places": places, "headings": [0] * 5})
    success = put(env, 0, 0.11, -0.1, yaw=np.radians(180 + turn))[4]["is_success"]
    assert words(env, 0, 1) & {"facing", "away"} == words(env, 1, 0) & {"facing", "away"} == said
    assert success == (turn == 0)


@pytest.mark.parametrize("plan", [1, 2, 3, 4, *MOTIONS])
def test_the_expert_shows_every_step_in_order_and_breaks_no_limit(plan):
    episodes = guiderail.demonstrations(ID, 12, plan=plan, split="shifted")
    bystanders = 0
    for episode in episodes:
        truth, frame = episode.truth, 0
        assert episode.success and not episode.costs.any()
        assert steps_of(truth["plan"][0]) == list(plan_of(plan).steps)
        slot = {colour: i for i, colour in enumerate(truth["concepts"][0, :, 0])}
        for subject, word, target in truth["plan"][0]:
            labels = truth["relations"][frame + 1 :, slot[subject], slot[target], word // 2]
            frame += 1 + labels.tolist().index(1 - 2 * (word % 2))
        named = {slot[colour] for colour in truth["plan"][0, :, 0]}
        bystanders += bool(set(truth["moved"]) - named - {-1})
        assert (truth["moved"][1:] == -1).any()
    assert bystanders > 5


def test_masks_and_depth_agree_with_the_camera_and_the_colours():
    env = gym.make(ID, obs_mode="pixels", image_size=(96, 128))
    seen, _ = env.reset(seed=3)
    state = gym.make(ID).reset(seed=3)[0]
    depth = env.unwrapped.picture("observation", (96, 128))["depth"]
    on_objects = seen["masks"].any(axis=2)
    metres = NEAREST_DEPTH + DEPTH_STEP * seen["depth"][..., 0]
    assert np.abs(metres - depth)[on_objects].max() <= DEPTH_STEP / 2 + 1e-6
    assert seen["masks"].astype(int).sum(axis=2).max() == 255
    colours = state[env.unwrapped.simulation.STATE["colours"]].reshape(5, 3)
    means = [seen["image"][mask > 0].mean(axis=0) for mask in np.moveaxis(seen["masks"], 2, 0)]
    assert (np.corrcoef(means, colours)[:5, 5:].argmax(axis=1) == np.arange(5)).all()


def test_the_shifted_split_has_new_colours_and_places():
    standard, shifted = (gym.make_vec(ID, 200, split=split) for split in ("standard", "shifted"))
    for envs, new in ((standard, False), (shifted, True)):
        envs.reset(seed=0)
        truth = envs.truth()
        outness = np.abs(truth["poses"][..., :2] / MIDDLE).max(axis=2)
        assert outness.min() > 0.999 if new else outness.max() < 1.001
        unseen = (truth["concepts"][..., 0] >= len(CONCEPTS["colour"])).sum(axis=1)
        assert (unseen == 2 * new).all()
    assert shifted.simulation.parameters["shades"][..., 1].max() < 0.75


def test_the_teachers_scenes_show_every_word_and_mirror_their_pairs():
    scenes = labelled_scenes(range(128), image_size=(8, 8))
    labels, mirrored = scenes["relations"], scenes["relations"].swapaxes(1, 2)
    assert min((labels == sign).sum(axis=(0, 1, 2)).min() for sign in (1, -1)) >= 20
    assert (labels[..., :3] == -mirrored[..., :3]).all()
    assert (labels[..., [3, 6]] == mirrored[..., [3, 6]]).all()
    assert not ((labels > 0) & (mirrored > 0))[..., 4:6].any()
    assert (labelled_scenes([77], image_size=(8, 8))["relations"] == labels[77]).all()


@pytest.mark.parametrize("number", range(12))
def test_a_plan_reads_back_from_its_own_words(number):
    plan = plan_of(number)
    assert plan_of(f" {in_words(plan.steps).upper()}. ") == plan


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("put blue under red", "not a step"),
        ("put pink on red", "unknown colour"),
        ("", "2 to 4 objects"),
        (-1, "number from 0 up"),
        ("blue on blue", "one object twice"),
        ("blue on red, red on green", "undo"),
        ("blue on red, green on red", "taken"),
        ("blue in red, green facing blue", "two shapes"),
    ],
)
def test_a_plan_that_cannot_be_done_is_refused(plan, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, plan=plan)


def test_the_scores_on_cases_worked_by_hand():
    # The first word: 2 of 3 found and 1 false. The second: 1 of 2 found and none false.
    true, believed = np.array([[1, 1, 1, -1, -1, 0], [1, 1, 0, 1, -1, 1]])[..., None]
    assert word_f1(believed, true)[0] == pytest.approx([2 / 3, 2 / 3])
    on, inside = WORDS.index("on"), WORDS.index("in")
    truth = {"plan": np.array([[[4, on, 0], [2, on, 4]]])}
    plans = (truth["plan"], np.zeros((1, 0, 3)), [[[4, inside, 0], [2, on, 4]]])
    assert [plan_error({"plan": plan}, truth)[0] for plan in plans] == [0, 2, 1]
