"""What is asked: for each task its environment, expert, budget, scores and display."""

from importlib import import_module

from guiderail.tasks.core.registry import TASKS, register_task, task_for, task_named

__all__ = ["TASKS", "task_for", "task_named"]


def _register(family: str, *names: str) -> None:
    for name in names:
        register_task(getattr(import_module(f"{__name__}.{family}.task"), name))


_register("wipe", "FLAT", "CURVED")
_register("pendulum", "TASK")
_register("suitcase", "TASK")
_register("cartpole", "TASK")
_register("blocks", "GO_TO_POSE", "COLLECT_WOOD")
_register("liquids", "STIR", "POUR")
_register("inspection", "TASK")
_register("cut", "TASK")
_register("arrange", "TASK")
