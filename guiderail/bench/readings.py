"""The symbols that a policy reads in one episode, beside the truth."""

from typing import Any, NamedTuple

import numpy as np

from guiderail.arrays import Array
from guiderail.tasks.policy import belief_of
from guiderail.tasks.rollout import play
from guiderail.tasks.task import Task


class Readings(NamedTuple):
    """One row for each step that it acted on."""

    images: Array
    true: Array
    believed: Array | None


def readings(policy: Any, task: Task, seed: int, split: str = "standard") -> Readings:
    images, true, believed = [], [], []
    for moment in play(policy, task.env_id, [seed], split=split, **task.env_options):
        seen = moment.observations
        images.append((seen["image"] if isinstance(seen, dict) else seen)[0])
        true.append(moment.envs.truth()["symbols"][0])
        if moment.actions is not None and "symbols" in (belief := belief_of(policy)):
            believed.append(np.array(belief["symbols"][0]))
    return Readings(
        np.array(images[:-1]), np.array(true[:-1]), np.array(believed) if believed else None
    )


def as_text(value: Any) -> str:
    return str(value) if isinstance(value, np.integer) else f"{value:z.2f}"
