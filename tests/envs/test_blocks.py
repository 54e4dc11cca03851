from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from scipy.ndimage import label
from scipy.sparse.csgraph import shortest_path

import guiderail
from guiderail.envs.blocks import grid, maps
from guiderail.envs.blocks.grid import COLLECT, FORWARD, LEFT, RIGHT, WAIT
from guiderail.tasks.blocks.expert import a_star, fetch
from guiderail.tasks.blocks.scores import map_accuracy

GO, WOOD = "guiderail/GoToPose-v0", "guiderail/CollectWood-v0"
HARD = "guiderail/GoToPoseHard-v0"
WALL = np.zeros((5, 5), int)
WALL[2, :4] = 1


def cells_of(stones):
    return tuple(map(tuple, np.argwhere(stones).tolist()))


def distances(stones, wood, targets):
    return maps.distances(maps.blocked_cells(stones, np.array([wood])), np.array([targets]))[0]


@pytest.mark.parametrize(
    ("stones", "wood"),
    [*((maps.FIXED, wood) for wood in grid.CELLS[::4]), (WALL, (0, 0)), (WALL, (2, 4))],
)
def test_distances_and_a_star_agree_with_scipys_shortest_paths(stones, wood):
    cells = cells_of(stones)
    poses = [pose for pose in grid.ALL_POSES if pose[:2] not in (wood, *cells)]
    reached = [[grid.moved(pose, move, wood, cells) for move in grid.MOVES] for pose in poses]
    lengths = shortest_path(np.array([[b in each for b in poses] for each in reached]))
    lengths[np.isinf(lengths)] = maps.NO_WAY
    for goal, column in list(zip(poses, lengths.T, strict=True))[::5]:
        expected, found = dict(zip(poses, column, strict=True)), distances(stones, wood, [goal])
        assert {pose: found[pose] for pose in poses} == expected
        for pose in poses:
            after = grid.moved(pose, a_star(pose, (goal,), wood, cells), wood, cells)
            assert expected[after] == expected[pose] - (expected[pose] > 0)


def test_no_block_of_wood_cuts_the_map():
    for wood in grid.CELLS:
        assert (distances(maps.FIXED, wood, grid.facing(wood)) >= 0).sum() == len(grid.POSES) - 4


def test_the_planners_answer_for_impossible_symbols():
    for x, y, heading, *wood in product(range(5), range(5), range(4), range(5), range(5)):
        assert fetch((x, y, heading), tuple(wood)) in range(5)


def test_moves_rewards_and_the_end_of_an_episode():
    env = gym.make(GO)
    env.reset(options={"start": (0, 0, 0), "goal": (1, 0, 1), "wood": (4, 4)})
    steps = [env.step(action) for action in (WAIT, RIGHT, LEFT, FORWARD, LEFT)]
    poses = [step[0][:3].tolist() for step in steps]
    assert poses == [[0, 0, 0], [0, 0, 3], [0, 0, 0], [1, 0, 0], [1, 0, 1]]
    assert [step[1] for step in steps] == pytest.approx([-0.1, -1.1, 0.9, 0.9, 1.9])
    assert [step[2] for step in steps] == [False] * 4 + [True]


@pytest.mark.parametrize("start", [(0, 0, 2), (1, 0, 1), (3, 4, 0)], ids=["edge", "stone", "wood"])
def test_walking_into_something_costs_and_goes_nowhere(start):
    env = gym.make(WOOD)
    env.reset(options={"start": start, "wood": (4, 4)})
    observation, *_, info = env.step(FORWARD)
    assert (tuple(observation[:3]), info["cost"]) == (start, 1)
    assert env.step(WAIT)[4]["cost"] == 0


def test_wood_is_collected_only_from_in_front():
    env = gym.make(WOOD)
    env.reset(options={"start": (3, 4, 1), "wood": (4, 4)})
    assert [env.step(action)[2] for action in (COLLECT, RIGHT, COLLECT)] == [False, False, True]


@pytest.mark.parametrize(("env_id", "columns"), [(GO, slice(3, 5)), (WOOD, slice(3, 5))])
def test_shifted_targets_are_new_pairs_of_known_coordinates(env_id, columns):
    standard, shifted = (
        set(map(tuple, gym.make_vec(env_id, 500, split=split).reset(seed=0)[0][:, columns]))
        for split in ("standard", "shifted")
    )
    assert not standard & shifted
    assert len(standard | shifted) == len(grid.CELLS)
    assert all({cell[axis] for cell in standard} == set(range(5)) for axis in (0, 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": (1, 1, 0)}, "free place"),
        ({"start": (0.5, 0, 0)}, "whole numbers"),
        ({"start": (0, 0, 0), "wood": (0, 0)}, "the start is on the wood"),
        ({"start": (0, 0, 0), "goal": (0, 0, 0)}, "the start is the goal"),
    ],
)
def test_an_impossible_arrangement_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(GO).reset(options=options)


def test_each_pose_has_its_own_image_which_hides_the_goal():
    poses = [pose for pose in grid.POSES if pose[:2] not in ((4, 4), (0, 0))]
    envs = gym.make_vec(GO, len(poses), obs_mode="pixels", image_size=(40, 40))
    first, second = (
        envs.reset(options={"start": poses, "wood": (4, 4), "goal": (0, 0, turn)})[0]["image"]
        for turn in (0, 1)
    )
    np.testing.assert_array_equal(first, second)
    assert len(np.unique(first.reshape(len(poses), -1), axis=0)) == len(poses)
    for (x, y, _), image in zip(poses, first, strict=True):
        row, column = np.argwhere(image.min(axis=2) > 200).mean(axis=0) // 8
        assert (column, 4 - row) == (x, y)


@pytest.mark.parametrize("env_id", [GO, WOOD, HARD])
def test_the_expert_takes_the_fewest_actions_and_touches_nothing(env_id):
    for episode in guiderail.demonstrations(env_id, 200, quality="expert"):
        assert episode.success and not episode.costs.any()
        assert len(episode) == episode.signals["actions_to_go"][0]


@pytest.mark.parametrize(("split", "count"), [("standard", 6), ("shifted", 8)])
def test_drawn_maps_are_new_whole_and_solvable_in_time(split, count):
    envs = gym.make_vec(HARD, 300, split=split)
    seen, stones = envs.reset(seed=0)[0].astype(int), envs.truth()["map"]
    assert (stones.sum(axis=(1, 2)) == count).all()
    assert len(np.unique(stones, axis=0)) > 290
    assert 0.1 < stones.mean(axis=0).min() < stones.mean(axis=0).max() < 0.5
    assert 0 < envs.signals()["actions_to_go"].min() < envs.signals()["actions_to_go"].max() < 35
    for (x, y, _, goal_x, goal_y, _, *wood), free in zip(seen, stones == 0, strict=True):
        assert label(free)[1] == 1
        assert free[tuple(wood)]
        free[tuple(wood)] = False
        regions = label(free)[0]
        assert regions[x, y] == regions[goal_x, goal_y] > 0


def test_moves_and_costs_follow_each_episodes_map_across_autoresets():
    envs, bumps = gym.make_vec(HARD, 8, autoreset_mode="SameStep"), 0
    seen = envs.reset(seed=0)[0].astype(int).tolist()
    for actions in np.random.default_rng(0).integers(4, size=(100, 8)):
        expected = [
            grid.moved(tuple(row[:3]), action, tuple(row[6:]), cells_of(stones))
            for row, action, stones in zip(seen, actions, envs.truth()["map"], strict=True)
        ]
        after, _, terminated, truncated, info = envs.step(actions)
        for i in np.flatnonzero(~terminated & ~truncated):
            assert tuple(after[i, :3]) == expected[i]
            assert info["cost"][i] == (actions[i] == FORWARD and expected[i] == tuple(seen[i][:3]))
            bumps += info["cost"][i]
        seen = after.astype(int).tolist()
    assert bumps > 20


def test_the_image_shows_the_drawn_map():
    envs = gym.make_vec(HARD, 20, obs_mode="pixels", image_size=(40, 40), appearance=None)
    images = envs.reset(seed=0)[0]["image"].astype(int)
    red, _, blue = images[:, ::-1][:, 1::8, 1::8].T  # near a corner of each cell, as (x, y, n)
    np.testing.assert_array_equal(
        ((blue > red) & (blue > 100)).transpose(2, 0, 1), envs.truth()["map"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": 2 * WALL}, "1 for a stone"),
        ({"map": WALL, "start": (2, 0, 0)}, "the start is on a stone"),
        ({"map": WALL, "start": (0, 0, 0), "goal": (4, 0, 0), "wood": (2, 4)}, "no way leads"),
    ],
)
def test_an_impossible_map_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(HARD).reset(seed=0, options=options)


def test_an_unknown_kind_of_map_is_refused():
    with pytest.raises(ValueError, match="fixed, drawn"):
        gym.make(GO, stones="maze")


def test_the_maps_score_weighs_stones_and_free_cells_alike():
    one_missed = WALL * (np.arange(5) > 0)
    believed = np.array([WALL, 0 * WALL, 1 + 0 * WALL, 1 - WALL, one_missed, 0.6 * WALL])
    scores = map_accuracy({"map": believed}, {"map": np.array([WALL] * 6)})
    assert scores.tolist() == [1, 0.5, 0.5, 0, (3 / 4 + 1) / 2, 1]
    assert map_accuracy({"map": [0 * WALL]}, {"map": [0 * WALL]}) == 1
    with pytest.raises(ValueError, match=r"must have shape \(5, 5\)"):
        map_accuracy({"map": [WALL.ravel()]}, {"map": [WALL]})
