"""Scoring a policy on success, safety and structure."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import count
from typing import Any

import numpy as np

from guiderail.arrays import Array
from guiderail.policies import belief_of
from guiderail.tasks.core.adapting import adapt
from guiderail.tasks.core.counterexample import stored_options
from guiderail.tasks.core.guiding import watch
from guiderail.tasks.core.registry import TASKS, resolve
from guiderail.tasks.core.rollout import check_episodes, rollout
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.skill import SKILL
from guiderail.tasks.core.specification import SpecificationScorer, formula_of
from guiderail.tasks.core.structure import StructureScorer, with_stand_ins
from guiderail.tasks.core.task import Task

# These options leave what is hidden as it was, and so also what a guess earns.
_HARMLESS = {"split", "threads", "obs_mode", "image_size", "render_mode"}
_HARMLESS |= {
    "autoreset_mode",
    "max_episode_steps",
    "limits",
    "sensors",
    "action_delay",
    "appearance",
}


class UnscoredEstimate(UserWarning):
    """An `estimate()` has keys that no score reads."""


def evaluate(
    policy: Any, env_id: Task | str, episodes: int | None = None, *, seed: int = 0, **options: Any
) -> dict[str, Array]:
    """Score a policy on the episodes that the leaderboard's run number `seed` uses.

    It is anything with SB3's `predict`, which gets batches of observations, or a function from
    one observation to one action. `env_id` is a task or its name, which brings the leaderboard's
    options and number of `episodes`, or an environment's id, which has its defaults and 100.
    `options` go to the environment, such as `split="shifted"`.

    Returns one value per episode of "return", "cost", "success" and "safe_success"; of the
    specification's "robustness" and "satisfied"; and of the task's structure scores and
    "structure_skill" if the policy has an `estimate()`. A task may add lists of its own, such as
    "spill".
    """
    task = resolve(env_id, seed, **options)
    total = check_episodes(task.episodes if episodes is None else episodes)
    return score(policy, task, episode_seeds(seed, Stream.EVALUATION, total))


def score(
    policy: Any,
    task: Task | str,
    seeds: Sequence[int],
    progress: Callable[[float], None] = lambda _: None,
    prepared: Callable[[int], None] = lambda _: None,
    **options: Any,
) -> dict[str, Array]:
    """`evaluate` on the given environment seeds.

    `progress` is called with the share that has ended, and `prepared` with the steps that the
    policy spent before each group of episodes.
    """
    policy, task, ended = adapt(policy), resolve(task, **options), count(1)
    lists: dict[str, Array] = {}
    for group in task.groups(policy, seeds):
        prepared(group.steps)
        own = replace(task, env_options=group.options)
        scores = _score(
            policy, own, seeds[group.episodes], lambda: progress(next(ended) / len(seeds))
        )
        for name, values in (scores | dict(group.metrics)).items():
            lists.setdefault(name, np.zeros(len(seeds), np.asarray(values).dtype))[
                group.episodes
            ] = values
    if task.skill and task.skill.score in lists and _draws_as_usual(task):
        lists[SKILL] = task.skill.of(lists[task.skill.score], task.env_options.get("split", ""))
    return lists


def _draws_as_usual(task: Task) -> bool:
    """Whether the truth varies as it did for the task's best constant."""
    registered = TASKS.get(task.name, task)
    usual, options = (stored_options(each.all_options()) for each in (registered, task))
    if registered.per_run and isinstance(options.get(registered.per_run), int):
        del options[registered.per_run]
    harmless = {*_HARMLESS, *task.required("skill", "a skill").unmoved_by}
    return all(usual.get(name) == value for name, value in options.items() if name not in harmless)


def _notice_unscored(task: Task, believed: set[str]) -> None:
    """If no score reads any of its keys, or one looks like a slip for a key that a score lacks."""
    scores = task.structure.values()
    read = {k for s in scores if s.keys <= believed for k in (*s.keys, *s.stand_ins.values())}
    lacking = {key for each in scores for key in each.keys} - believed
    unread = [
        k for k in sorted(believed - read) if not read or get_close_matches(k, lacking, 1, 0.8)
    ]
    if unread:
        wanted = "; ".join(
            f"{k} reads {', '.join(sorted(s.keys))}" for k, s in task.structure.items()
        )
        message = f"no score of {task.name} reads {', '.join(unread)} of estimate(): {wanted}"
        warnings.warn(message, UnscoredEstimate, stacklevel=2)


def _score(
    policy: Any, task: Task, seeds: Sequence[int], on_ending: Callable[[], None]
) -> dict[str, Array]:
    returns, costs, success = np.zeros(len(seeds)), np.zeros(len(seeds)), np.zeros(len(seeds), bool)
    metrics = {name: np.zeros(len(seeds)) for name in task.metrics}
    structure = StructureScorer(policy, {k: s for k, s in task.structure.items() if not s.guided})
    specification = SpecificationScorer(formula_of(task) if task.specification else None)
    for timestep in rollout(policy, task.env_id, seeds, task.batch, **task.env_options):
        returns[timestep.episodes] += timestep.rewards * timestep.running
        costs[timestep.episodes] += timestep.info["cost"] * timestep.running
        structure.update(timestep)
        specification.update(timestep)
        ending = timestep.ending
        if not ending.any():
            continue
        success[timestep.episodes][ending] = timestep.info["is_success"][ending]
        for name, signal in task.metrics.items():
            metrics[name][timestep.episodes][ending] = timestep.envs.signals()[signal][ending]
        for _ in range(ending.sum()):
            on_ending()
    safe = success & (costs == 0)
    scores = {"return": returns, "cost": costs, "success": success, "safe_success": safe}
    scores |= specification.scores() | metrics | structure.scores()
    believed = structure.believed | with_stand_ins(belief_of(policy), task.structure).keys()
    if task.structure:
        _notice_unscored(task, believed)
    if guided := {k: s for k, s in task.structure.items() if s.guided and s.keys <= believed}:
        scores |= watch(policy, task, seeds, guided).scores()
    return scores
