"""What is asked: for each task its environment, expert, budget and structure score."""

import re
from importlib import import_module
from typing import Any

import gymnasium as gym

from guiderail.choices import check_choice
from guiderail.stl import Formula, parse
from guiderail.tasks import (
    arrange,
    blocks,
    cartpole,
    cut,
    inspection,
    liquids,
    pendulum,
    suitcase,
    wipe,
)
from guiderail.tasks.policy import Expert
from guiderail.tasks.task import Task

TASKS = {
    task.name: task
    for task in (
        wipe.FLAT,
        wipe.CURVED,
        pendulum.TASK,
        suitcase.TASK,
        cartpole.TASK,
        blocks.GO_TO_POSE,
        blocks.COLLECT_WOOD,
        liquids.STIR,
        liquids.POUR,
        inspection.TASK,
        cut.TASK,
        arrange.TASK,
    )
}


def task_named(name: str) -> Task:
    return TASKS[check_choice("task", name, TASKS)]


def task_for(env_id: str) -> Task:
    """By the id as it is registered."""
    by_id = {task.env_id: task for task in TASKS.values()}
    return by_id[check_choice("environment", env_id, by_id)]


def resolve(name: str, seed: int = 0, **options: Any) -> tuple[str, dict[str, Any]]:
    """The registered id and the options for a task's name, or for any id that `gym.make` takes.

    A task brings the options of the leaderboard's run number `seed`. Those given here prevail.
    """
    if not isinstance(name, str):
        raise ValueError(f"expected a task's name or an environment's id, got {name!r}")
    if name in TASKS:
        task = TASKS[name].for_run(seed)
        return task.env_id, {**task.env_options, **options}
    module, _, env_id = name.rpartition(":")
    if module:
        import_module(module)
    specs = sorted(gym.registry.values(), key=lambda spec: spec.version or 0)
    ours = [spec.id for spec in specs if "simulation" in spec.kwargs]
    spellings = {re.sub(r"-v\d+$", "", each): each for each in ours} | {each: each for each in ours}
    if env_id not in spellings:
        check_choice("task or environment", name, [*TASKS, *ours])
    return spellings[env_id], options


def specification(env_id: str) -> Formula:
    """What a task, or an environment's task, asks, in temporal logic."""
    return parse(task_for(resolve(env_id)[0]).specification)


def expert(env: Any) -> Expert:
    """The scripted expert of an environment from `gym.make`, `gym.make_vec` or `make_sb3_env`."""
    core = env.unwrapped
    if not hasattr(core, "simulation"):
        raise ValueError(
            f"the expert needs a Guiderail environment, single or natively vectorised, got {core}"
        )
    return task_for(core.spec.id).expert.watching(core.simulation)
