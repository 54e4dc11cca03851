from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

import guiderail
from guiderail.envs.blocks import grid
from guiderail.envs.blocks.grid import COLLECT, FORWARD, LEFT, RIGHT, WAIT
from guiderail.tasks.blocks.expert import a_star, fetch

GO, WOOD = "guiderail/GoToPose-v0", "guiderail/CollectWood-v0"


@pytest.mark.parametrize("wood", grid.CELLS[::4])
def test_distances_and_a_star_agree_with_scipys_shortest_paths(wood):
    poses = [pose for pose in grid.POSES if pose[:2] != wood]
    links = [[b in [grid.moved(a, m, wood) for m in grid.MOVES] for b in poses] for a in poses]
    lengths = shortest_path(np.array(links), unweighted=True)
    for goal, column in list(zip(poses, lengths.T, strict=True))[::3]:
        expected = dict(zip(poses, column, strict=True))
        assert grid.distances((goal,), wood) == expected
        for pose in poses:
            after = grid.moved(pose, a_star(pose, (goal,), wood), wood)
            assert expected[after] == max(expected[pose] - 1, 0)


def test_no_block_of_wood_cuts_the_map():
    for wood in grid.CELLS:
        assert len(grid.distances(grid.facing(wood), wood)) == len(grid.POSES) - 4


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


@pytest.mark.parametrize("env_id", [GO, WOOD])
def test_the_expert_takes_the_fewest_actions_and_touches_nothing(env_id):
    for episode in guiderail.demonstrations(env_id, 200):
        assert episode.success and not episode.costs.any()
        assert len(episode) == episode.signals["actions_to_go"][0]
