"""Scoring a policy on success, safety and structure."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from guiderail.arrays import Array
from guiderail.stl import parse
from guiderail.tasks import TASKS, resolve
from guiderail.tasks.adapting import adapt
from guiderail.tasks.compliance import Compliance
from guiderail.tasks.probing import sittings
from guiderail.tasks.rollout import BATCH, check_episodes, play
from guiderail.tasks.seeds import Stream, episode_seeds
from guiderail.tasks.structure import Beliefs
from guiderail.tasks.task import Task


def evaluate(
    policy: Any, env_id: str, episodes: int | None = None, *, seed: int = 0, **options: Any
) -> dict[str, Array]:
    """Score a policy on the episodes that the leaderboard's run number `seed` uses.

    It is anything with SB3's `predict`, which gets batches of observations, or a function from
    one observation to one action. `env_id` is a task's name, which brings the leaderboard's options
    and number of `episodes`, or an environment's id, which has its defaults and 100. `options` go
    to the environment, such as `split="shifted"`.

    Returns one value per episode of "return", "cost", "success" and "safe_success"; of the
    specification's "robustness" and "satisfied"; and of the task's structure score if the policy
    has an `estimate()`. A task may add lists of its own, such as "spill".
    """
    name, (env_id, options) = env_id, resolve(env_id, seed, **options)
    if episodes is None:
        episodes = TASKS[name].episodes if name in TASKS else 100
    seeds = episode_seeds(seed, Stream.EVALUATION, check_episodes(episodes))
    return score(policy, env_id, seeds, **options)


def score(
    policy: Any,
    env_id: str,
    seeds: Sequence[int],
    progress: Callable[[float], None] = lambda _: None,
    probed: Callable[[int], None] = lambda _: None,
    **options: Any,
) -> dict[str, Array]:
    """`evaluate` on the given environment seeds.

    `progress` hears the share that has ended, and `probed` the steps of each preparation.
    """
    task = next((task for task in TASKS.values() if task.env_id == env_id), None)
    policy, ended = adapt(policy), count(1)

    def scored(seeds: Sequence[int], options: dict[str, Any]) -> dict[str, Array]:
        return _score(policy, env_id, task, seeds, lambda: progress(next(ended) / total), options)

    total, lists = len(seeds), dict[str, Array]()
    if task is None:
        return scored(seeds, options)
    for sitting in sittings(policy, task, seeds, options):
        scores = scored(seeds[sitting.episodes], sitting.options)
        if sitting.probe:
            probed(sitting.probe.steps)
            scores["probe_spill"] = np.array(sum(sitting.probe.spills))
        for name, values in scores.items():
            lists.setdefault(name, np.zeros(total, values.dtype))[sitting.episodes] = values
    return lists


def _score(
    policy: Any,
    env_id: str,
    task: Task | None,
    seeds: Sequence[int],
    on_ending: Callable[[], None],
    options: dict[str, Any],
) -> dict[str, Array]:
    returns, costs, success = np.zeros(len(seeds)), np.zeros(len(seeds)), np.zeros(len(seeds), bool)
    signals = task.tallies if task else {}
    tallies = {name: np.zeros(len(seeds)) for name in signals}
    beliefs = Beliefs(policy, task.structure if task else {})
    compliance = Compliance(parse(task.specification) if task else None)
    batch = task.batch if task else BATCH
    for moment in play(policy, env_id, seeds, batch, **options):
        returns[moment.episodes] += moment.rewards * moment.running
        costs[moment.episodes] += moment.info["cost"] * moment.running
        beliefs.note(moment)
        compliance.note(moment)
        ending = moment.ending
        if not ending.any():
            continue
        success[moment.episodes][ending] = moment.info["is_success"][ending]
        for name, signal in signals.items():
            tallies[name][moment.episodes][ending] = moment.envs.signals()[signal][ending]
        for _ in range(ending.sum()):
            on_ending()
    safe = success & (costs == 0)
    scores = {"return": returns, "cost": costs, "success": success, "safe_success": safe}
    return scores | compliance.scores() | tallies | beliefs.scores()
