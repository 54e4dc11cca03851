"""The tasks by name: ours, and those that users register."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any, cast

import gymnasium as gym

from guiderail.choices import check_choice
from guiderail.envs.core import scene_files
from guiderail.sources import canonical, import_pinned, is_outside, source_digest
from guiderail.stl import Formula
from guiderail.tasks.core.declarations import check_declarations
from guiderail.tasks.core.demonstrator import QUALITIES
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.skill import SKILL
from guiderail.tasks.core.specification import formula_of
from guiderail.tasks.core.task import Budget, Task

TASKS: dict[str, Task] = {}
GROUPS = ("basic", "hard", "all")
_REFERENCES: dict[str, str] = {}
"""By name, the module:NAME under which a user's task was found."""


def register_task(task: Task) -> Task:
    """Offer a task to `evaluate` and the like under its name, and return it."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", task.name):
        raise ValueError(
            f"a task's name is up to 64 letters, digits, - and _, as it names a folder; "
            f"got {task.name!r}"
        )
    # Letter case is nothing to some file systems.
    taken = {*GROUPS, *(name.lower() for name, other in TASKS.items() if other is not task)}
    if task.name.lower() in taken:
        raise ValueError(f"the name {task.name!r} is taken; give the task another")
    if not isinstance(task.budget, Budget):
        raise ValueError(f"the budget of {task.name} must be a Budget(steps=...)")
    if not isinstance(task.expert, Expert | None):
        raise ValueError(f"the expert of {task.name} must be an Expert(function)")
    if task.skill:
        check_choice(f"score for the skill of {task.name},", task.skill.score, task.structure)
    check_choice("quality", task.quality, QUALITIES)
    check_choice("ranks_on", task.ranks_on, ["safe_success", *[SKILL] * bool(task.skill)])
    if task.env_id not in _simulated():
        raise ValueError(
            f"{task.name} needs an environment from guiderail.envs.register, by its whole id, and "
            f"{task.env_id!r} is none"
        )
    TASKS[task.name] = task
    return task


def task_named(name: str) -> Task:
    """A registered one by its name, or a user's as module:NAME."""
    if not is_outside(name):
        if name not in TASKS:
            raise ValueError(
                f"unknown task {name!r}; choose from {', '.join(TASKS)}, or your module:NAME"
            )
        return TASKS[name]
    module_name, attribute = canonical(name).split(":")
    module = import_pinned(module_name)
    task = getattr(module, attribute, None)
    if not isinstance(task, Task):
        found = [key for key, value in vars(module).items() if isinstance(value, Task)]
        raise ValueError(
            f"{attribute} is no Task in {module.__file__}, which has {', '.join(found) or 'none'}"
        )
    if register_task(task).name not in _REFERENCES:
        check_declarations(task)
        _REFERENCES[task.name] = f"{module_name}:{attribute}"
    return task


def tasks_named(name: str) -> list[Task]:
    """One task, or all of a group."""
    if name not in GROUPS:
        return [task_named(name)]
    return [task for task in TASKS.values() if name in ("all", task.level)]


def reference_to(task: Task) -> str:
    """The name by which another process finds it."""
    return _REFERENCES.get(task.name, task.name)


def task_files(task: Task) -> list[Path]:
    """A user's scenes, with what they include and their meshes."""
    if task.name not in _REFERENCES:
        return []
    with scene_files.watching() as files:
        gym.make(task.env_id, **task.for_run(0).env_options).close()
    return files


def task_digest(task: Task) -> str | None:
    """Of a user's task's code and scenes, so that an edited one is not taken for what ran."""
    if (code := source_digest(reference_to(task))) is None:
        return None
    scenes = (path.read_bytes().replace(b"\r\n", b"\n") for path in task_files(task))
    return sha256(b"".join([code.encode(), *scenes])).hexdigest()[:16]


def stored_task(name: str) -> Task:
    """The task that a file names. That imports nothing: a file may not choose what code runs."""
    if name not in TASKS:
        raise ValueError(
            f"{name!r} is no task of ours, and a file may not choose what code runs; if you "
            "trust it, name it with --task module:NAME"
        )
    return TASKS[name]


@contextmanager
def temporary_registrations() -> Iterator[None]:
    """Forget what this block registers, so that a later command can import it afresh."""
    tasks, env_ids = set(TASKS), set(gym.registry)
    try:
        yield
    finally:
        for name in TASKS.keys() - tasks:
            del TASKS[name]
            _REFERENCES.pop(name, None)
        for env_id in set(_simulated()) - env_ids:
            del gym.registry[env_id]


def task_for(env_id: str) -> Task:
    """The first task that was registered for the environment, or else one that asks nothing."""
    check_choice("environment", env_id, _simulated())
    bare = Task(name=env_id, summary="", env_id=env_id, budget=Budget(steps=0))
    return next((task for task in TASKS.values() if task.env_id == env_id), bare)


def resolve(name: Task | str, seed: int = 0, /, **options: Any) -> Task:
    """What a task, its name, or any id that `gym.make` takes, stands for, with these options too.

    A task brings the options and the episodes of the leaderboard's run number `seed`. An id has
    its own defaults, and 100 episodes.
    """
    if isinstance(name, Task):
        return name.for_run(seed).with_options(**options)
    if not isinstance(name, str):
        raise ValueError(f"expected a task's name or an environment's id, got {name!r}")
    module, _, last = name.rpartition(":")
    if module and not last.isidentifier():
        import_module(module)
    spellings = {re.sub(r"-v\d+$", "", each): each for each in _simulated()}
    env_id = spellings.get(last, last)
    if name not in TASKS and env_id in _simulated():
        return replace(task_for(env_id), env_options=options, per_run=None, episodes=100)
    if not (module and last.isidentifier()):
        check_choice("task or environment", name, [*TASKS, *_simulated()])
    return resolve(task_named(name), seed, **options)


def _simulated() -> list[str]:
    """The ids that `guiderail.envs.register` made, each name's latest version last."""
    specs = sorted(gym.registry.values(), key=lambda spec: spec.version or 0)
    return [spec.id for spec in specs if spec.vector_entry_point == "guiderail.envs:VectorEnv"]


def specification(env_id: Task | str | gym.Env | gym.vector.VectorEnv, **options: Any) -> Formula:
    """What a task, or an environment's task, asks, in temporal logic.

    It follows the option `limits`, which is given here or was given to the environment.
    """
    if spec := getattr(getattr(env_id, "unwrapped", None), "spec", None):
        env_id, options = spec.id, spec.kwargs | options
    task = resolve(cast(Task | str, env_id), **options)
    task.required("specification", "specification()")
    return formula_of(task)


def expert(env: Any) -> Expert:
    """The scripted expert of an environment from `gym.make`, `gym.make_vec` or `make_sb3_env`."""
    core = env.unwrapped
    if not hasattr(core, "simulation"):
        raise ValueError(
            f"the expert needs a Guiderail environment, single or natively vectorised, got {core}"
        )
    return task_for(core.spec.id).required("expert", "expert()").watching(core.simulation)
