"""Options of a task's environment, as the command line's `--set` changes them."""

import json
from collections.abc import Iterable
from contextlib import closing
from typing import Any

import gymnasium as gym

from guiderail.envs.core.parameters import SPLITS
from guiderail.tasks.core.counterexample import stored_options
from guiderail.tasks.core.rollout import rollout_options
from guiderail.tasks.core.task import Task


def options_set(task: Task, settings: Iterable[str]) -> dict[str, Any]:
    """From NAME=VALUE, where a value is JSON or a word.

    A name with dots, such as sensors.force.noise, changes one entry of the task's option.
    """
    options, changed = stored_options(task.all_options()), {}
    for setting in settings:
        name, equals, text = setting.partition("=")
        *path, last = keys = [key.strip() for key in name.split(".")]
        if not equals or not all(keys) or keys[0] == "simulation":
            raise ValueError(
                f"--set takes an option of the environment as NAME=VALUE, got {setting!r}"
            )
        inner = options
        for key in path:
            inner[key] = {} if inner.get(key) is None else inner[key]
            if not isinstance(inner := inner[key], dict):
                raise ValueError(f"--set {name}: {key} is {inner!r}, which has no entries")
        inner[last] = parsed(text)
        changed[keys[0]] = options[keys[0]]
    return changed


def changed_options(task: Task, settings: Iterable[str] | None) -> str:
    """Those that differ from the task's own, as JSON that is the same in whatever order they came.

    Raises if a run could not start under them.
    """
    usual, options = stored_options(task.all_options()), options_set(task, settings or ())
    for name in options.keys() & {"split", "threads", "render_mode", "autoreset_mode"}:
        raise ValueError(f"--set cannot change {name}: the command chooses that")
    changes = {
        k: v for k, v in rollout_options(options).items() if v != usual.get(k) or k == task.per_run
    }
    for split in SPLITS if changes else ():
        with closing(gym.make(task.env_id, **{**task.env_options, **changes}, split=split)) as env:
            env.reset(seed=0)
    return json.dumps(changes, sort_keys=True)


def parsed(text: str) -> Any:
    """10 and 10.0 are one value, so that they share a board."""
    try:
        return json.loads(text, parse_float=lambda x: int(v) if (v := float(x)).is_integer() else v)
    except json.JSONDecodeError:
        return text
