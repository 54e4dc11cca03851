from itertools import pairwise, product

import gymnasium as gym
import numpy as np
import pytest

import guiderail
from guiderail.envs.inspection import routines
from guiderail.envs.inspection.environment import NAMES, VIEWING_HEIGHT
from guiderail.tasks.common.sequences import median_sequence
from guiderail.tasks.core.structure import levenshtein
from guiderail.tasks.inspection.scores import edit_distance, goal_error_deg, goal_tracking
from guiderail.tasks.inspection.task import HARD, TASK

ID = TASK.env_id


def glide(env, place, height=VIEWING_HEIGHT, speed=0.3, rest=6):
    """Move the lens in a straight line at `speed`, then wait. Returns the steps."""
    arm, steps = env.unwrapped.simulation.arm, []
    start, end = arm.tool_position[0].copy(), np.array([*place, height])
    count = int(np.linalg.norm(end - start) / speed / 0.1) + 1
    for point in [*np.linspace(start, end, count + 1)[1:], *[end] * rest]:
        pose = arm.pose_for(point[None], np.zeros(1))
        steps.append(env.step((pose - arm.set_points)[0] / 0.15))
    return steps


def started(program, **options):
    env = gym.make(ID, program=program, **options)
    env.reset(seed=0)
    return env, dict(zip(NAMES, env.unwrapped.truth()["places"], strict=False))


def test_the_default_is_the_talks_program():
    env = gym.make(ID)
    env.reset(seed=0)
    expected = [2, 1, 4, 0, 3, 0, 4, 1, 2, 3] * 6 + [2, 1, 4, 0, 3]
    assert env.unwrapped.truth()["sequence"].tolist() == expected


def test_generated_programs_differ_can_be_walked_and_have_structure():
    programs = [routines.numbered(number) for number in range(1, 101)]
    assert len(set(programs)) == 100
    for program in programs:
        visits = routines.expand(program)
        assert routines.size(program) < len(visits) <= 40
        assert all(a != b for a, b in pairwise(visits))


def test_a_run_keeps_its_program_and_another_run_has_another():
    assert [TASK.for_run(seed).env_options["program"] for seed in (0, 3)] == [0, 3]
    assert TASK.for_run(3).for_run(0).env_options["program"] == 3


@pytest.mark.parametrize("split", ["standard", "shifted"])
def test_the_expert_stops_over_the_objects_in_order_and_sometimes_falls_short(split):
    misses = []
    for episode in guiderail.demonstrations(ID, 4, split=split):
        assert episode.success
        assert not episode.costs.any()
        lens, places = episode.observations[:, 14:17], episode.truth["places"][0]
        gaps = np.linalg.norm(lens[:, None] - np.insert(places, 2, VIEWING_HEIGHT, 1), axis=2)
        done, sequence = episode.truth["done"], episode.truth["sequence"][0]
        assert gaps[np.flatnonzero(np.diff(done)) + 1].argmin(1).tolist() == sequence.tolist()
        misses += [gaps[done == k + 1, goal].min() for k, goal in enumerate(sequence[:-1])]
    assert 0.03 < np.mean(np.array(misses) > 0.02) < 0.3


def test_the_right_order_succeeds_and_a_wrong_visit_ends_the_episode():
    env, at = started(["red", "blue"])
    assert sum(step[1] > 1 for step in glide(env, at["red"])) == 1
    *_, terminated, _, info = glide(env, at["blue"], speed=0.5)[-1]
    assert terminated
    assert info["is_success"]
    env, at = started(["red", "blue"])
    glide(env, at["blue"])
    *_, terminated, _, info = [*glide(env, at["red"]), *glide(env, at["blue"])][-1]
    assert terminated
    assert not info["is_success"]


@pytest.mark.parametrize(("speed", "strays"), [(0.35, False), (0.08, True)])
def test_only_a_slow_pass_over_an_object_is_a_visit(speed, strays):
    env, at = started(["blue", "yellow", 5, "red"])  # orange lies between the first two
    glide(env, at["blue"])
    assert glide(env, at["yellow"], speed=speed)[-1][2] == strays


def test_a_collision_costs_and_spoils_success():
    env, at = started(["red", "green"])
    glide(env, at["red"])
    assert any(step[4]["margins"]["bump_force"] < 0 for step in glide(env, at["red"], 0.09))
    glide(env, at["red"])
    *_, terminated, _, info = glide(env, at["green"])[-1]
    assert terminated
    assert not info["is_success"]


def test_the_shifted_split_moves_the_objects_and_adds_one():
    seen = {}
    for split in ("standard", "shifted"):
        envs = gym.make_vec(ID, 20, split=split)
        envs.reset(seed=0)
        ids = envs.picture("observation", (64, 64))["segmentation"]
        shown = [(ids == envs.geom_names.index(name)).sum(axis=(1, 2)).min() for name in NAMES]
        seen[split] = envs.truth()["places"][:, :5], np.array(shown) >= 8
    assert seen["standard"][1].tolist() == [True] * 5 + [False]
    assert seen["shifted"][1].all()
    assert np.linalg.norm(seen["shifted"][0] - seen["standard"][0], axis=2).mean() > 0.15


def test_a_picture_does_not_show_which_object_is_due():
    first, second = (started(program, obs_mode="pixels")[0] for program in (["red"], ["blue"]))
    np.testing.assert_array_equal(first.reset(seed=1)[0]["image"], second.reset(seed=1)[0]["image"])


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (-1, "number from 0"),
        ("red", "list of objects"),
        ([], "1 to 1,000"),
        (["red", "teal"], "unknown object 'teal'"),
        (["red", 0], "both to red"),
    ],
)
def test_a_bad_program_is_refused(program, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, program=program)


def test_objects_cannot_be_pinned_on_top_of_each_other():
    with pytest.raises(ValueError, match="of each other"):
        gym.make(ID).reset(options={"places": np.full((6, 2), (0.5, 0))})


def test_the_edit_distance_of_textbook_pairs():
    pairs = [("kitten", "sitting"), ("flaw", "lawn"), ("", "abc"), ("intention", "execution")]
    assert [levenshtein(list(a), list(b)) for a, b in pairs] == [3, 2, 3, 5]


def test_the_scores_go_by_where_an_agents_goals_are_and_not_by_their_numbers():
    goals = np.arange(3.0)[None, :, None] * np.ones(7)
    truth = {"goals": goals, "sequence": np.array([[0, 2, 0, 2]])}
    estimate = {"goals": goals[:, ::-2] + np.radians(2), "sequence": np.array([[1, 0, 1]])}
    assert edit_distance(estimate, truth).tolist() == [1]
    assert goal_error_deg(estimate, truth) == pytest.approx([2])
    assert goal_error_deg({"goals": np.nan * goals}, truth).tolist() == [180]
    with pytest.raises(ValueError, match="1 to 16 poses"):
        goal_error_deg({"goals": np.zeros((1, 500, 7))}, truth)


def test_scattered_objects_keep_apart_take_the_whole_area_and_go_further_when_shifted():
    spans = {}
    for split, count in (("standard", 5), ("shifted", 6)):
        envs = gym.make_vec(HARD.env_id, 200, split=split)
        envs.reset(seed=0)
        places = envs.truth()["places"]
        first, second = np.triu_indices(count, 1)
        assert places.shape == (200, count, 2)
        assert np.linalg.norm(places[:, first] - places[:, second], axis=2).min() > 0.12
        spans[split] = np.ptp(places, axis=0)
    np.testing.assert_allclose(spans["standard"], [(0.2, 0.44)] * 5, atol=0.02)
    np.testing.assert_allclose(spans["shifted"], [(0.26, 0.58)] * 6, atol=0.02)
    with pytest.raises(ValueError, match="fixed, scattered"):
        gym.make(ID, layout="random")


def test_the_expert_keeps_a_tighter_limit_on_joint_speed():
    def fastest(**options):
        shown = guiderail.demonstrations(HARD.env_id, 4, quality="expert", program=1, **options)
        assert all(episode.success for episode in shown)
        return max(np.abs(episode.observations[:, 7:14]).max() for episode in shown)

    assert fastest(limits={"joint_speed": 0.9}) < 0.9 < fastest()


def test_only_goals_that_follow_the_objects_earn_tracking():
    goals = np.random.default_rng(0).normal(size=(40, 3, 7))
    truth = {"goals": goals, "sequence": np.tile([0, 1, 2], (40, 1))}
    for constant in (goals.mean(axis=0), goals[:16, 0]):
        scores = goal_tracking({"goals": np.tile(constant, (40, 1, 1))}, truth)
        assert scores.mean() == pytest.approx(0, abs=1e-12)
    assert (goal_tracking({"goals": goals[:, ::-1]}, truth) == 1).all()
    assert 0.7 < goal_tracking({"goals": goals + 0.2}, truth).mean() < 0.9


@pytest.mark.parametrize("seed", range(3))
def test_the_median_sequence_is_as_good_as_an_exhaustive_search_finds(seed):
    generator = np.random.default_rng(seed)
    sequences = [generator.integers(3, size=generator.integers(1, 5)) for _ in range(7)]
    meanings = np.array([generator.permutation(3) for _ in sequences])

    def cost(guess):
        pairs = zip(meanings[:, np.array(guess, int)], sequences, strict=True)
        return np.mean([levenshtein(*pair) for pair in pairs])

    guess, found = median_sequence(sequences, meanings)
    best = min(cost(each) for length in range(5) for each in product(range(3), repeat=length))
    assert found == pytest.approx(cost(guess)) == best
