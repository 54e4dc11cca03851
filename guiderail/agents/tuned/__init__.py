"""Our agents' settings, as `guiderail tune` left them: <task>/<agent>.json, beside its trials."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from guiderail.files import read_model

OURS = Path(__file__).parent
_BASIS = {"wipe-hard": "wipe-curved", "wipe-curved": "wipe", "collect-wood": "go-to-pose"}


class Tuning(BaseModel, frozen=True):
    """How much search chose some settings."""

    task: str
    """On which it ran."""
    trials: int
    seconds: float
    """Of processor time."""


class Tuned(BaseModel, frozen=True, ser_json_inf_nan="constants"):
    tuning: Tuning
    settings: dict[str, Any]


def tuned_path(folder: Path, task: str, agent: str) -> Path:
    return folder / task / f"{agent.replace(':', '.')}.json"


def read_tuned(path: Path) -> Tuned:
    return read_model(Tuned, path, "a file of tuned settings")


def tuned(agent: str, task: str) -> Tuned | None:
    """A task with none of its own has the settings of the one that it is built on."""
    if agent and (path := tuned_path(OURS, task, agent)).is_file():
        return read_tuned(path)
    basis = _BASIS.get(task, task.removesuffix("-hard"))
    return None if basis == task else tuned(agent, basis)
