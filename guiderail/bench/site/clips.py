"""A short film of a result's first episode, from its stored actions: no agent's code runs."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from guiderail.bench.results import Result
from guiderail.bench.run import rehearse
from guiderail.bench.tables import printable
from guiderail.bench.video import write_poster, write_video
from guiderail.tasks import TASKS
from guiderail.tasks.counterexample import Playback
from guiderail.tasks.seeds import Stream, episode_seeds

_FRAMES, _WIDTH, _TITLE = 48, 480, 24  # at most; pixels; letters


class Clip(NamedTuple):
    result: Result
    path: Path

    @property
    def poster(self) -> Path:
        """What the page shows until the film is played. Browsers do not reliably preload one."""
        return self.path.with_suffix(".jpg")


def film(clip: Clip) -> str | None:
    """Returns why there is no film, if there is none."""
    result, stored = clip.result, clip.result.episode
    if stored is None:
        return "No film: this result holds no episode."
    if result.task not in TASKS or TASKS[result.task].env_id != result.env_id:
        return "No film: its environment is not installed."
    task = TASKS[result.task].for_run(result.seed)
    try:
        policy = Playback(np.array(stored.actions))
        same = np.isclose(
            rehearse(policy, task, result.seed).rewards.sum(), stored.total, 0.01, 0.01
        )
    except ValueError:
        same = False
    if not same:
        return "No film: its actions lead elsewhere on this machine."
    seeds = episode_seeds(result.seed, Stream.EVALUATION, 1)
    every = math.ceil(len(stored.actions) / _FRAMES)
    title = printable(result.agent)[-_TITLE:]
    write_video({title: policy}, task, seeds, clip.path, width=_WIDTH, every=every)
    write_poster(clip.path, clip.poster)
    return None
