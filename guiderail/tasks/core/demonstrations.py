"""Episodes of the scripted experts, regenerated from seeds."""

from collections.abc import Iterator
from typing import Any

from guiderail.tasks.core.episodes import Episode, record
from guiderail.tasks.core.registry import resolve
from guiderail.tasks.core.rollout import check_episodes
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.task import Task


def demonstrations(
    env_id: Task | str,
    episodes: int = 20,
    *,
    seed: int = 0,
    quality: str | None = None,
    **options: Any,
) -> list[Episode]:
    """Scripted episodes, on starts that evaluation never uses. None is filtered out.

    `quality` is "expert", "noisy" or "mixed", and by default that which the task gives its agents.
    `options` go to the environment, such as `control="joint"`.
    """
    return list(demonstrate(env_id, episodes, seed, quality, **options))


def demonstrate(
    env_id: Task | str, episodes: int, seed: int, quality: str | None = None, **options: Any
) -> Iterator[Episode]:
    """`demonstrations`, one at a time."""
    seeds = episode_seeds(seed, Stream.DEMONSTRATIONS, check_episodes(episodes))
    task = resolve(env_id, seed, **options)
    demonstrator = task.demonstrator(task.quality if quality is None else quality)
    return record(demonstrator, task.env_id, seeds, batch=task.batch, **task.env_options)
