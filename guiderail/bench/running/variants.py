"""An agent's settings, as the command line's `--setting` and `--tuned` change them."""

import json
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.problem import problem_for
from guiderail.agents.core.registry import agent_class
from guiderail.agents.core.settings import Settings, same_settings, stored_form
from guiderail.agents.tuned import Tuning, read_tuned, tuned, tuned_path
from guiderail.bench.running.changes import parsed
from guiderail.choices import check_choice
from guiderail.sources import is_outside
from guiderail.tasks.core.task import Task


@dataclass(frozen=True)
class Variant:
    """Plain data, to send to a worker."""

    name: str = ""
    """For its row; empty for the agent's defaults."""
    settings: str | None = None
    """All of them as JSON, unless they are the defaults."""
    tuning: Tuning | None = None

    def of(self, kind: type[Agent], task: Task) -> Settings:
        defaults = kind.default_settings(task.name)
        return defaults if self.settings is None else validated(defaults, json.loads(self.settings))


def variant_of(
    agent: str, task: Task, assignments: Iterable[str] | None = None, folder: Path | None = None
) -> Variant:
    """From NAME=VALUE, after the settings that `tune` left in `folder`."""
    kind, names = agent_class(agent, task), []
    settings = kind.default_settings(task.name)
    if folder:
        if not (path := tuned_path(folder, task.name, agent)).is_file():
            raise ValueError(f"there is no {path}; `guiderail tune` writes it")
        found = read_tuned(path)
        settings, tuning, names = validated(settings, found.settings), found.tuning, ["tuned"]
    elif is_outside(agent):
        tuning = None  # its author may have tuned it by any means
    else:
        ours = tuned(kind.TUNED_AS, task.name)
        tuning = ours.tuning if ours else Tuning(task=task.name, trials=0, seconds=0)
    if not (folder or assignments):
        return Variant(tuning=tuning)
    before, changes = stored_form(settings), assigned(assignments or ())
    settings = validated(settings, with_entries(before, changes))
    kind(problem_for(task, 0), settings)  # it may refuse them, and should before any run
    after = stored_form(settings)
    # A whole setting names whatever else changed within it.
    for name in sorted(n for n in changes if not any(n.startswith(f"{k}.") for k in changes)):
        if not same_settings({name: entry(before, name)}, {name: (value := entry(after, name))}):
            text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
            names.append(f"{name}={text}")
    return Variant(", ".join(names), json.dumps(after), tuning)


def assigned(assignments: Iterable[str]) -> dict[str, Any]:
    """From NAME=VALUE, where a value is JSON or a word."""
    changes = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(f"--setting takes a setting as NAME=VALUE, got {assignment!r}")
        changes[name.strip()] = parsed(text)
    return changes


def validated(like: Settings, values: Mapping[str, Any]) -> Settings:
    try:
        return type(like).model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        which = (
            f"the setting {first['loc'][0]} cannot be {first['input']!r}: " if first["loc"] else ""
        )
        raise ValueError(which + first["msg"].removeprefix("Value error, ")) from None


def entry(settings: dict[str, Any], name: str) -> Any:
    """Of a stored form. A name with dots is of an entry within a setting."""
    inner, key = _place(settings, name)
    return inner[key]


def with_entries(settings: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    changed = deepcopy(settings)
    for name, value in changes.items():
        inner, key = _place(changed, name)
        inner[key] = value
    return changed


def _place(settings: dict[str, Any], name: str) -> tuple[Any, Any]:
    inner: Any = {None: settings}
    key: Any = None
    for part in name.split("."):
        if not (isinstance(inner := inner[key], dict | list) and inner):
            whose = "the agent has no settings" if key is None else f"{key} has no entries"
            raise ValueError(f"unknown setting {name!r}: {whose}")
        keys = {
            str(each): each for each in (inner if isinstance(inner, dict) else range(len(inner)))
        }
        key = keys[check_choice("setting" if key is None else f"entry of {key},", part, keys)]
    return inner, key
