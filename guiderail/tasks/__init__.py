"""What is asked: for each task its environment, expert, budget and structure score."""

from typing import Any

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
    by_id = {task.env_id: task for task in TASKS.values()}
    return by_id[check_choice("environment", env_id, by_id)]


def specification(env_id: str) -> Formula:
    """What the environment's task asks, in temporal logic."""
    return parse(task_for(env_id).specification)


def expert(env: Any) -> Expert:
    """The scripted expert of an environment from `gym.make`, `gym.make_vec` or `make_sb3_env`."""
    core = env.unwrapped
    if not hasattr(core, "simulation"):
        raise ValueError(
            f"the expert needs a Guiderail environment, single or natively vectorised, got {core}"
        )
    return task_for(core.spec.id).expert.watching(core.simulation)
