"""Whether a task's names are its environment's: a slip would otherwise show after training."""

from contextlib import closing
from typing import cast

import gymnasium as gym

from guiderail.choices import check_choice
from guiderail.envs import Env
from guiderail.stl import parse
from guiderail.tasks.core.task import Task


def check_declarations(task: Task) -> None:
    if task.episodes < 1 or task.batch < 1:
        raise ValueError(f"{task.name} needs at least one episode, and a batch of at least one")
    if "split" in task.env_options:
        raise ValueError(f"{task.name} may not set the option split: each run plays both")
    with closing(gym.make(task.env_id, **task.for_run(0).env_options)) as env:
        env.reset(seed=0)
        signals, truth = cast(Env, env.unwrapped).signals(), cast(Env, env.unwrapped).truth()
        limits = cast(Env, env.unwrapped).simulation.LIMITS.values()
    named = {
        "specification": parse(task.specification).signals if task.specification else (),
        "metrics": task.metrics.values(),
        "limits": [each.signal for each in limits if each.signal],
        "gauges": [gauge.signal for gauge in task.gauges],
    }
    for part, names in named.items():
        for name in names:
            check_choice(f"signal in the {part} of {task.name},", name, signals)
    for name, score in task.structure.items():
        if score.guided:
            task.required("expert", f"the guided score {name}")
        for key in sorted({*score.keys, *score.context}):
            check_choice(f"key of truth() in the score {name},", key, truth)
