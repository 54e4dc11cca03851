"""What is asked: for each task its environment, expert, budget, scores and display."""

from importlib import import_module

from guiderail.tasks.core.registry import TASKS, register_task, task_for, task_named

__all__ = ["TASKS", "task_for", "task_named"]

_FAMILIES = {
    "wipe": ("FLAT", "CURVED", "HARD"),
    "pendulum": ("TASK", "HARD"),
    "suitcase": ("TASK", "HARD"),
    "cartpole": ("TASK", "HARD"),
    "blocks": ("GO_TO_POSE", "COLLECT_WOOD", "GO_TO_POSE_HARD"),
    "liquids": ("STIR", "POUR", "STIR_HARD", "POUR_HARD"),
    "inspection": ("TASK", "HARD"),
    "cut": ("TASK", "HARD"),
    "arrange": ("TASK", "HARD"),
}
for _family, _names in _FAMILIES.items():
    for _name in _names:
        register_task(getattr(import_module(f"{__name__}.{_family}.task"), _name))
