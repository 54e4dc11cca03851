"""The scripted demonstrator of Arrange-v0: the plan's moves, and some irrelevant ones."""

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.envs.arrange.environment import Arrange
from guiderail.envs.arrange.hand import NOTHING, STRIDE, THERE, Move, carry
from guiderail.envs.arrange.placing import goal_poses

STRAYING = 0.8
"""The share of episodes in which it moves a bystander."""
_WOBBLE = 0.003  # m: how far from the exact place it may put an object
_AIR, _SKIM, _VAULT = 0.02, 0.004, 0.07  # m under a load: over others, the table, and a target
_SLACK = 0.012  # m: three times an unsteady hand's error, and less than any step of a climb


def follow_plan(env: Arrange) -> Array:
    """Carries each object over the others, rests after it lets go, and moves a bystander too."""
    table, rows, poses = env.table, np.arange(env.size), env.table.poses()
    when, again, wobble_x, wobble_y, pace, patience = env.parameters["whims"].T
    subjects, targets = env.pair(env.due)
    goals = goal_poses(table, env.words[env.due], subjects, targets)
    goals[:, :2] += _WOBBLE * (2 * np.c_[wobble_x, wobble_y] - 1)
    tops = poses[..., 2] + 2 * table.form.half_height

    straying, bystanders, spots = _stray(env, when, again)
    subjects = np.where(straying, bystanders, subjects)
    heights = np.where(np.arange(tops.shape[1]) == subjects[:, None], 0, tops).max(axis=1) + _AIR
    lets_go = np.ones(env.size, bool)
    if motion := env.plan.motion:
        leg = env.due - (len(env.words) - len(motion.legs))
        moving, words = (leg >= 0) & ~straying, env.words[env.due]
        vault, last = tops[rows, targets] + _VAULT, leg == len(motion.legs) - 1
        goals[moving, :2] += np.array([place for _, place in motion.legs])[leg[moving]]
        beside = moving & ~np.isin(words, ("on", "in"))
        goals[beside, 2] = np.where(words == "above", vault, _SKIM * ~last)[beside]
        heights[moving], lets_go[moving] = (
            (vault if motion.over else 0 * vault)[moving],
            last[moving],
        )
    goals[straying] = np.c_[spots, 0 * when, poses[rows, subjects, 3]][straying]

    now = _overlooking_errors(env, subjects, goals, heights)
    ahead, arrived = carry(now, goals, heights, 0.7 + 0.6 * pace)
    resting = (table.held == NOTHING) & (env.idle < 1 + (patience > 0.5))
    return Move(np.where(resting, NOTHING, subjects), ahead, ~(arrived & lets_go)).actions()


def _overlooking_errors(env: Arrange, subjects: Ids, goals: Floats, heights: Floats) -> Floats:
    """The subjects' poses. One that was just sent to its height or over its goal is taken to be
    there if it nearly is, or an unsteady hand would never get on."""
    poses, held = env.table.poses()[np.arange(env.size), subjects], env.table.held == subjects
    across, short = np.linalg.norm(goals[:, :2] - poses[:, :2], axis=1), heights - poses[:, 2]
    on_its_way = (np.linalg.norm(env.stride[:, :2], axis=1) > 0.65 * STRIDE) | (
        env.stride[:, 2] > _SLACK
    )
    over = held & ~on_its_way & (across > THERE) & (across < _SLACK)
    high = held & (short > THERE) & (short < _SLACK)
    poses[over, :2], poses[high, 2] = goals[over, :2], heights[high]
    return poses


def _stray(env: Arrange, when: Floats, again: Floats) -> tuple[Mask, Ids, Floats]:
    """Whether a bystander is to move now, its slot, and where to.

    It goes to the empty place before one of the plan's steps, and may go back before a later one.
    """
    slots, places = env.parameters["slots"][:, -1], env.parameters["places"]
    chances = 1 if env.plan.motion else len(env.words)
    leaves = np.where(when < STRAYING, np.floor(when / STRAYING * chances), np.inf)
    away = (env.done >= leaves) & ((env.done == leaves) | (again < 0.5) | (chances == 1))
    spots = np.where(away[:, None], places[:, -1], places[:, -2])
    held, there = env.table.held, env.table.poses()[np.arange(env.size), slots, :2]
    misplaced = (np.linalg.norm(there - spots, axis=1) > 0.01) & (env.done >= leaves)
    return (held == slots) | (misplaced & (held == NOTHING)), slots, spots
