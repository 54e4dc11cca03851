"""Labelled scenes of Arrange-v0: a script jumbles some objects, and names what it sees.

They have nothing to do with any plan.
"""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, cast

import gymnasium as gym
import numpy as np

from guiderail.arrays import Array, Floats, Tree, map_arrays
from guiderail.envs import VectorEnv
from guiderail.envs.arrange.environment import Arrange
from guiderail.envs.arrange.hand import Move
from guiderail.envs.arrange.placing import goal_poses
from guiderail.envs.arrange.scenes import MIDDLE
from guiderail.envs.arranging.words import BALL, BLOCKS, BOWL, CONCEPTS, CUP, OBJECTS

SCENE_STEPS = 3
"""The moves that jumble a scene. They count against a budget."""
_BATCH = 128
_WORDS = np.array(["on", "in", "facing", "close"])
_WEIGHTS = np.array([1.0, 2.0, 20.0, 0.25])  # of a pair that allows each, so that all are common
_CUPS = 0.3  # the share of scenes that are given two cups, since facing is the hardest to learn


def labelled_scenes(
    seeds: Sequence[int],
    among: Mapping[str, int] | None = None,
    moves: int = SCENE_STEPS,
    *,
    env_id: str = "guiderail/Arrange-v0",
    **options: Any,
) -> Tree:
    """One scene per seed: `observations`, and the `concepts` and `relations` of `truth()`.

    `among` says from how many of each concept's words the objects are drawn; by default from
    those of the standard split. `options` go to the environment `env_id`, whose preset they join.
    """
    counts = {name: len(words) for name, words in CONCEPTS.items()} | dict(among or {})
    options = {"obs_mode": "pixels", **options, "plan": 0, "naming": "colour", "long_plans": False}
    batches = (seeds[first : first + _BATCH] for first in range(0, len(seeds), _BATCH))
    parts = [_scenes(batch, counts, moves, env_id, options) for batch in batches]
    return map_arrays(lambda *arrays: np.concatenate(arrays), *parts)


def _scenes(
    seeds: Sequence[int],
    counts: Mapping[str, int],
    moves: int,
    env_id: str,
    options: dict[str, Any],
) -> Tree:
    generators = [np.random.default_rng([seed, 1]) for seed in seeds]
    pins = {
        "colours": [g.permutation(counts["colour"])[:OBJECTS] for g in generators],
        "shapes": [g.integers(counts["shape"], size=OBJECTS) for g in generators],
        "sizes": [g.integers(counts["size"], size=OBJECTS) for g in generators],
    }
    for shapes, generator in zip(pins["shapes"], generators, strict=True):
        if moves and generator.random() < _CUPS:
            shapes[:2] = CUP
    with closing(gym.make_vec(env_id, len(seeds), **options)) as envs:
        env = cast(Arrange, cast(VectorEnv, envs).simulation)
        env.reset(np.arange(env.size), seeds, pins)
        for step in range(moves):
            chance = np.array([g.random(10) for g in generators])
            env.step(_jumble(env, chance, last=step == moves - 1))
        truth = env.truth()
        return {"observations": env.sense()} | {k: truth[k] for k in ("concepts", "relations")}


def _jumble(env: Arrange, chance: Floats, *, last: bool) -> Array:
    """Put one object on, in, facing or near another, more or less. The last may stay in the air."""
    shapes, rows = env.table.shapes, np.arange(env.size)
    bearing: Any = (env.relations()[..., 4:6] > 0).any(axis=(1, 3))
    free = ~bearing[:, :, None] & ~bearing[:, None] & ~np.eye(OBJECTS, dtype=bool)
    blocks, cups = np.isin(shapes, BLOCKS), shapes == CUP
    allowed = [
        ((shapes != BOWL) & (shapes != BALL))[:, :, None] & blocks[:, None],
        (shapes != BOWL)[:, :, None] & (shapes == BOWL)[:, None],
        cups[:, :, None] & cups[:, None],
        np.ones_like(free),
    ]
    weights = (np.stack(allowed, axis=3) * free[..., None] * _WEIGHTS).reshape(env.size, -1)
    picks = (weights.cumsum(axis=1) > chance[:, :1] * weights.sum(axis=1)[:, None]).argmax(axis=1)
    subjects, targets, kinds = np.unravel_index(picks, (OBJECTS, OBJECTS, len(_WORDS)))

    words = _WORDS[kinds]
    goals, noise = goal_poses(env.table, words, subjects, targets), 2 * chance[:, 1:5] - 1
    near, facing, held = words == "close", words == "facing", last & (chance[:, 5] < 0.6)
    spread = np.select([near, facing, held], [0.13, 0.03, 0.08 * chance[:, 6] ** 2], 0.008)
    goals[:, :2] += spread[:, None] * noise[:, :2]
    goals[:, 3] += np.pi * noise[:, 2] * np.where(facing, chance[:, 7] ** 3, 1)
    goals[:, 2] += held * 0.13 * chance[:, 8] ** 2
    # What would be let go on the edge of something is put down where it was.
    poses, reach = env.table.poses(), env.table.form.reach
    gaps = np.linalg.norm(poses[..., :2] - goals[:, None, :2], axis=2) - reach
    gaps[rows, subjects] = np.inf
    gaps[rows[~near], targets[~near]] = np.inf
    strays = (np.abs(goals[:, :2]) > MIDDLE + 0.04).any(axis=1)
    staying = ~held & ((gaps.min(axis=1) < 0.8 * reach[rows, subjects]) | strays)
    goals[staying, :3] = poses[rows, subjects, :3][staying]
    return Move(subjects, goals, held).actions().astype(float)
