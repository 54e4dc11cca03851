import gymnasium as gym
import numpy as np
import pytest
from scipy import ndimage

import guiderail
from guiderail.envs.arrange.environment import DEPTH_STEP, NEAREST_DEPTH
from guiderail.envs.arrange.hand import Move
from guiderail.envs.arrange.labelled import labelled_scenes
from guiderail.envs.arrange.masks import dilate_and_shift
from guiderail.envs.arrange.plans import MOTIONS, in_words, plan_of
from guiderail.envs.arrange.scenes import MIDDLE
from guiderail.envs.arranging.words import (
    BOWL,
    CONCEPTS,
    CUBE,
    CUP,
    RELATIONS,
    SHAPES,
    SIZES,
    WORDS,
)
from guiderail.tasks.arrange.display import steps_of
from guiderail.tasks.arrange.scores import median_plan, plan_error, relation_accuracy, word_f1
from guiderail.tasks.arrange.task import HARD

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
@pytest.mark.parametrize("options", [("colour", False), ("shape", False), ("shape", True)])
def test_a_plan_reads_back_from_its_own_words(number, options):
    plan = plan_of(number, *options)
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
        ("bowl on cube", "two shapes"),
        ("cube on red", "all by shape"),
        ("small cube on cube", "give both a size"),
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


@pytest.mark.parametrize("split", ["standard", "shifted"])
@pytest.mark.parametrize("number", range(5))
def test_each_name_of_a_hard_plan_fits_one_object_whose_colour_says_nothing(number, split):
    envs = gym.make_vec(HARD.env_id, 60, plan=number, split=split)
    envs.reset(seed=0)
    truth = envs.truth()
    colours, shapes, sizes = np.moveaxis(truth["concepts"], 2, 0)
    steps = steps_of(truth["plan"][0])
    assert steps == list(plan_of(number, "shape", True).steps)
    names = {name for step in steps for name in step[::2]}
    assert len(names) == 4
    for name in names:
        *size, shape = name.split()
        fits = shapes == SHAPES.index(shape)
        if size:
            fits &= sizes == SIZES.index(*size)
        assert (fits.sum(axis=1) == 1).all()
        assert len(set(sizes[fits])) == 2 - len(size)
        assert len(set(colours[fits])) == 6 if split == "standard" else len(set(colours[fits])) > 6


@pytest.mark.parametrize(
    ("slot", "pose", "shift"),
    [
        (1, (0.006, -0.092), 0.01),
        (1, (0, -0.1, 0.05, 0, True), 0.05),
        (1, (0, -0.1, 0, 0.5), 0.5 * SIDE / np.sqrt(2)),
        (0, (-0.1, 0), 0),
        (4, (0.2, 0.12), 0),
    ],
)
def test_only_a_target_may_not_be_slid_lifted_or_turned(slot, pose, shift):
    env = gym.make(ID, limits={"target_shift": 0.012}).unwrapped
    pins = {"shapes": [CUBE] * 5, "sizes": [1] * 5, "slots": range(5), "headings": [0] * 5}
    env.reset(seed=0, options=pins | {"places": PLACES})
    info = put(env, slot, *pose)[4]
    assert info["margins"]["target_shift"] == pytest.approx(0.012 - shift, abs=5e-4)
    assert info["cost"] == (shift > 0.012)


def test_only_the_hard_specification_keeps_the_target_still():
    assert "target_shift" in guiderail.specification(HARD.env_id).signals
    assert "target_shift" not in guiderail.specification(ID).signals


@pytest.mark.parametrize("growth", [-2, -1, 0, 1, 2])
def test_masks_grow_and_move_as_in_scipy(growth):
    exact = (
        ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(20, 30, 5)), (3, 3, 0)) > 0
    )
    masks = 255 * exact[None].astype(np.uint8)
    dilate_and_shift(masks, np.tile([[[growth], [1], [-2]]], 5))
    disc = np.hypot(*np.ogrid[-2:3, -2:3])[..., None] <= abs(growth)
    change = ndimage.binary_dilation if growth > 0 else ndimage.binary_erosion
    expected = change(exact, disc, border_value=growth < 0)
    np.testing.assert_array_equal(masks[0, 1:, :-2], 255 * expected[:-1, 2:])


def test_a_masks_growth_lasts_an_episode_while_its_shift_flickers():
    def frames(**options):
        envs = gym.make_vec(ID, 4, obs_mode="pixels", image_size=(96, 128), **options)
        return [envs.reset(seed=0)[0], envs.step(np.zeros((4, 10)))[0]]

    exact, inexact = frames(), frames(mask_error=1)
    np.testing.assert_array_equal(exact[1]["image"], inexact[1]["image"])
    first, second = (
        np.sign((a["masks"] / 255 - b["masks"] / 255).sum(axis=(1, 2)))
        for a, b in zip(inexact, exact, strict=True)
    )
    assert (first == second).all()
    assert set(first.ravel()) == {-1, 0, 1}
    assert (inexact[0]["masks"] != inexact[1]["masks"]).any(axis=(1, 2)).mean() > 0.7


@pytest.mark.parametrize("option", [{"mask_error": 0.5}, {"naming": "size"}, {"long_plans": 4}])
def test_a_bad_option_is_refused_by_its_name(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        gym.make(ID, **option)


def test_the_hard_teacher_shows_the_same_scenes_through_the_hard_sensors():
    basic = labelled_scenes(range(8), **HARD.env_options)
    hard = HARD.labeller.scenes(range(8), **HARD.for_run(2).env_options)
    np.testing.assert_array_equal(hard["relations"], basic["relations"])
    for key, images in hard["observations"].items():
        assert (images != basic["observations"][key]).any(axis=(1, 2, 3)).all()


@pytest.mark.parametrize("plan", [0, 2, "c-shape"])
def test_an_unsteady_demonstrator_misses_by_millimetres_and_still_finishes(plan):
    exact, noisy = (
        guiderail.demonstrations(HARD.env_id, 12, plan=plan, quality=quality)
        for quality in ("expert", "noisy")
    )
    assert np.mean([each.success and not each.costs.any() for each in noisy]) > 0.8
    misses = [
        np.abs(a.truth["poses"][-1] - b.truth["poses"][-1])[:, :2].max()
        for a, b in zip(exact, noisy, strict=True)
    ]
    assert 0.003 < np.median(misses) < 0.015


def test_one_word_throughout_earns_half_the_accuracy_however_rare_the_other():
    true = np.array([[1, -1], [-1, -1], [-1, -1], [-1, -1], [-1, 0], [0, 0]])
    one_wrong = np.where(np.arange(6)[:, None] == 1, 1, true)
    believed = [true, np.ones_like(true), -np.ones_like(true), 0 * true, one_wrong]
    scores = relation_accuracy({"relations": believed}, {"relations": [true] * 5})
    assert scores.tolist() == [1, 0.5, 0.5, 0, (1 + 3 / 4) / 2]


def test_the_median_plan_takes_the_commonest_step_in_each_place():
    a, b, c, d = ([k, 8, k + 1] for k in range(4))
    runs = [{"plan": np.array([plan])} for plan in ([a, c], [d, b], [a, d], [c, b], [a, a], [b, b])]
    assert median_plan(runs)["plan"].tolist() == [a, b]
