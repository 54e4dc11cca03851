"""Demonstrations on disk, as Minari datasets."""

import pickle
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import gymnasium as gym
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from guiderail.files import replacing
from guiderail.tasks.core.demonstrations import demonstrate
from guiderail.tasks.core.episodes import Episode
from guiderail.tasks.core.task import Task

_OVERHEAD = 1 << 19  # bytes; HDF5 adds a few thousand to each array


def write_dataset(
    task: Task,
    dataset_id: str,
    episodes: int,
    options: Mapping[str, Any],
    *,
    seed: int = 0,
    on_episode: Callable[[], None] = lambda: None,
) -> Path:
    """Store the task's demonstrations where `minari.load_dataset(dataset_id)` finds them.

    `options` go to the environment, and are part of the one that Minari recovers.
    """
    namespace, _, _ = parse_dataset_id(dataset_id)
    folder = Path(get_dataset_path(dataset_id))
    if folder.exists():
        raise ValueError(
            f"the dataset {dataset_id} already exists in {folder}; choose another id, or remove "
            f"it with `minari delete {dataset_id}`"
        )
    task = task.with_options(**options)
    recorded = demonstrate(replace(task, per_run=None), episodes, seed)
    # Part of a dataset would load as if it were whole, so it grows in a folder that Minari skips.
    with closing(gym.make(task.env_id, **task.env_options)) as env, replacing(folder) as draft:
        draft.mkdir()
        _check_room(draft, 0)
        storage = _create(draft / "data", dataset_id, env, task)
        for episode in recorded:
            buffer = _buffer(episode)
            _check_room(draft, len(pickle.dumps(buffer)))
            storage.update_episodes([buffer])
            on_episode()
        if namespace is not None and namespace not in list_local_namespaces():
            create_namespace(namespace)
    return folder


def _check_room(folder: Path, size: int) -> None:
    """HDF5 crashes the process on a full disk, so a plain file meets that first, or a quota."""
    try:
        with TemporaryFile(dir=folder) as probe:
            probe.write(bytes(2 * size + _OVERHEAD))
            probe.flush()
    except OSError as error:
        raise OSError(f"there is no room for the dataset in {folder.parent}: {error}") from None


def _create(path: Path, dataset_id: str, env: gym.Env, task: Task) -> MinariStorage:
    assert env.spec
    flawed = f", with errors and hesitation ({task.quality})" * (task.quality != "expert")
    spaces = env.observation_space, env.action_space
    storage = MinariStorage.new(path, *spaces, env.spec, jpeg_encoding=False)
    storage.update_metadata(
        {
            "dataset_id": dataset_id,
            "minari_version": minari.__version__,
            "eval_env_spec": env.spec.to_json(),
            "algorithm_name": f"scripted expert of guiderail {version('guiderail')}{flawed}",
            "description": f"{task.summary}. Scripted demonstrations; each replays from its seed.",
        }
    )
    return storage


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
