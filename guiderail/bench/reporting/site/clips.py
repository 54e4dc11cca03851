"""A short video of a result's first episode, from its stored actions: no agent's code runs."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from guiderail.bench.running.results import Result
from guiderail.bench.running.run import first_eval_episode
from guiderail.bench.video.encoding import write_poster
from guiderail.bench.video.recording import write_video
from guiderail.tasks.core.counterexample import Playback
from guiderail.tasks.core.registry import task_named
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.text import printable

_FRAMES, _WIDTH, _TITLE = 48, 480, 24  # at most; pixels; letters


class Clip(NamedTuple):
    result: Result
    path: Path
    task: str | None
    """The name by which a worker finds the result's task; None if it is not known."""

    @property
    def poster(self) -> Path:
        """What the page shows until the video is played. Browsers do not reliably preload one."""
        return self.path.with_suffix(".jpg")


def record_clip(clip: Clip) -> str | None:
    """Returns why there is no video, if there is none."""
    result, stored = clip.result, clip.result.episode
    if stored is None:
        return "No video: this result holds no episode."
    if clip.task is None or task_named(clip.task).env_id != result.env_id:
        return "No video: its task is not known. Name your own with --task."
    task = result.as_run(task_named(clip.task)).for_run(result.seed)
    try:
        policy = Playback(np.array(stored.actions))
        same = np.isclose(
            first_eval_episode(policy, task, result.seed).rewards.sum(), stored.total, 0.01, 0.01
        )
    except ValueError:
        same = False
    if not same:
        return "No video: its actions lead elsewhere on this machine."
    seeds = episode_seeds(result.seed, Stream.EVALUATION, 1)
    every = math.ceil(len(stored.actions) / _FRAMES)
    title = printable(result.entrant)[-_TITLE:]
    write_video({title: policy}, task, seeds, clip.path, width=_WIDTH, every=every)
    write_poster(clip.path, clip.poster)
    return None
