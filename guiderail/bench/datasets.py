"""Demonstrations on disk, as Minari datasets."""

import shutil
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium as gym
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.storage import get_dataset_path

from guiderail.tasks.demonstrations import Episode, demonstrate
from guiderail.tasks.task import Task


def write_dataset(
    task: Task,
    dataset_id: str,
    episodes: int,
    options: Mapping[str, Any],
    *,
    seed: int = 0,
    on_episode: Callable[[], None] = lambda: None,
) -> Path:
    """Store the expert's episodes where `minari.load_dataset(dataset_id)` finds them.

    `options` go to the environment, and are part of the one that Minari recovers.
    """
    parse_dataset_id(dataset_id)
    folder = Path(get_dataset_path(dataset_id))
    if folder.exists():
        raise ValueError(
            f"the dataset {dataset_id} already exists in {folder}; choose another id, or remove "
            f"it with `minari delete {dataset_id}`"
        )
    options = {**task.env_options, **options}
    with closing(gym.make(task.env_id, **options)) as env:
        recorded = demonstrate(task.env_id, episodes, seed, **options)
        try:
            dataset = _create(dataset_id, env, task)
            for episode in recorded:
                dataset.update_dataset_from_buffer([_buffer(episode)])
                on_episode()
        except BaseException:
            # Half a dataset would load as if it were whole.
            shutil.rmtree(folder, ignore_errors=True)
            raise
    return folder


def _create(dataset_id: str, env: gym.Env, task: Task) -> minari.MinariDataset:
    with warnings.catch_warnings():
        # Minari asks for an author and a link, which are the user's to add.
        warnings.filterwarnings("ignore", "`(author|author_email|code_permalink)` is set to None")
        return minari.create_dataset_from_buffers(
            dataset_id,
            [],
            env=env,
            eval_env=env,
            algorithm_name=f"scripted expert of guiderail {version('guiderail')}",
            description=f"{task.summary}. Scripted demonstrations; each replays from its seed.",
            jpeg_encoding=False,
        )


def _buffer(episode: Episode) -> EpisodeBuffer:
    last = np.arange(len(episode)) == len(episode) - 1
    # Minari's infos start at the reset, where nothing has been broken or achieved.
    infos = {
        "cost": np.append(0.0, episode.costs),
        "is_success": np.append(False, last & episode.success),
        "margins": episode.margins,
        "truth": episode.truth,
    }
    arrays: dict[str, Any] = {
        "observations": episode.observations,
        "actions": episode.actions,
        "rewards": episode.rewards,
        "terminations": last & episode.terminated,
        "truncations": last & (not episode.terminated),
    }
    return EpisodeBuffer(seed=episode.seed, infos=infos, **arrays)
