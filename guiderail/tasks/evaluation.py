"""Scoring a policy on success, safety and structure."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Array
from guiderail.tasks import TASKS
from guiderail.tasks.policy import Policy, Privileged
from guiderail.tasks.rollout import check_episodes, play
from guiderail.tasks.seeds import Stream, episode_seeds
from guiderail.tasks.structure import Beliefs


def evaluate(
    policy: Policy | Privileged, env_id: str, episodes: int = 100, *, seed: int = 0, **options: Any
) -> dict[str, Array]:
    """Score a policy on the episodes that the leaderboard's run number `seed` uses.

    `policy.predict` gets batches of observations. `options` go to the environment, such as
    `split="shifted"`. Returns one value per episode of "return", "cost", "success" and
    "safe_success", and of the task's structure score if the policy has an `estimate()`.
    """
    seeds = episode_seeds(seed, Stream.EVALUATION, check_episodes(episodes))
    return score(policy, env_id, seeds, **options)


def score(
    policy: Policy | Privileged,
    env_id: str,
    seeds: Sequence[int],
    progress: Callable[[float], None] | None = None,
    **options: Any,
) -> dict[str, Array]:
    """`evaluate` on the given environment seeds. `progress` hears the share that has ended."""
    count = len(seeds)
    returns, costs, success = np.zeros(count), np.zeros(count), np.zeros(count, bool)
    measures = next((task.structure for task in TASKS.values() if task.env_id == env_id), {})
    beliefs = Beliefs(policy, measures)
    finished = 0
    for moment in play(policy, env_id, seeds, **options):
        returns[moment.episodes] += moment.rewards * moment.running
        costs[moment.episodes] += moment.info["cost"] * moment.running
        beliefs.note(moment)
        ending = moment.ending
        if not ending.any():
            continue
        success[moment.episodes][ending] = moment.info["is_success"][ending]
        finished += ending.sum()
        if progress:
            progress(finished / count)
    safe = success & (costs == 0)
    scores = {"return": returns, "cost": costs, "success": success, "safe_success": safe}
    return scores | beliefs.scores()
